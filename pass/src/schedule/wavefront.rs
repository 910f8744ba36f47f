//! Lanes for a table in which each entry depends on its neighbours in both directions.
//!
//! Neither loop has independent iterations. But if each row lags some columns behind the row above,
//! then all that an entry needs is done a step earlier, and the rows can go in lanes.

use itertools::Itertools;

use super::Setting;
use super::dependences::{Conflict, distance};
use super::recast::{Recast, Technique};
use crate::math::{Cond, Counter, Poly, SetExt};
use crate::model::{Scop, Stmt};
use crate::refusal::Result;

const MAX_LAG: i128 = 4;

/// A group of one loop at `depth` around one other, with the inner loop counting steps of the front.
pub fn find(
    scop: &Scop,
    setting: &Setting,
    group: &[Stmt],
    depth: usize,
    open: &[Conflict],
) -> Result<Option<Recast>> {
    let inner = |id: Stmt| &scop.statements[id].loops[depth + 1..];
    let Ok(&[column]) = group.iter().map(|&id| inner(id)).filter(|loops| !loops.is_empty()).all_equal_value()
    else {
        return Ok(None);
    };
    let row = scop.statements[group[0]].loops[depth];
    let across = open.iter().filter(|conflict| conflict.depth == depth).collect_vec();
    let is_inside =
        |conflict: &&Conflict| !inner(conflict.source).is_empty() && !inner(conflict.sink).is_empty();
    let (inside, around): (Vec<&Conflict>, Vec<&Conflict>) = across.into_iter().partition(is_inside);
    let order = |id: Stmt| scop.statements[id].order;
    let locals = scop.locals(group, depth);
    // Each lane needs a scalar of its own, and an expanded one is laid out by the old counter.
    let is_shared = |&id: &Stmt| {
        let statement = &scop.statements[id];
        statement.cells().filter_map(|cell| cell.as_scalar()).any(|scalar| {
            !locals.contains(&scalar)
                && (statement.target.as_scalar() == Some(scalar) || scop.scopes[scalar].contains(&column))
        })
    };
    if inside.is_empty()
        || group.iter().any(is_shared)
        || around.iter().any(|c| order(c.source) >= order(c.sink))
    {
        return Ok(None);
    }

    let Some(lag) = least_lag(&inside, row, column)? else { return Ok(None) };
    let step = setting.new_counter();
    let cuts = group.iter().map(|&id| (id, Cond::TRUE)).collect();
    let recast = Recast::new(Technique::Wavefront, scop, depth, Vec::new(), cuts)?;
    Ok(Some(recast.recount(column, step, &(Poly::from(step) - Poly::from(row) * lag))))
}

fn least_lag(conflicts: &[&Conflict], row: Counter, column: Counter) -> Result<Option<i128>> {
    let mut lag = 1;
    for conflict in conflicts {
        while !conflict.pairs.implies(&Cond::lt(0, distance(column) + distance(row) * lag))? {
            lag += 1;
            if lag > MAX_LAG {
                return Ok(None);
            }
        }
    }
    Ok(Some(lag))
}
