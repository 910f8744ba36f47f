//! An independent test of a schedule against the dependences.
//!
//! The planner reasons with direction vectors, phases and slopes. The checker shares none of them: it
//! takes the source's exact conflicts and follows them down the tree. At each node it demands that no
//! remaining pair is put in the wrong order, and sets aside the pairs that the node puts in the right
//! one. None may be left at a leaf.
//!
//! A scalar counts as one cell for each iteration of its scope. That holds because the lowering gives
//! it an array unless those iterations run one after the other.

use itertools::Itertools;

use super::dependences::{Conflict, Link, SINK, SOURCE, distance, level};
use super::recast::Recast;
use super::threads::is_independent;
use super::tree::{Kernel, Schedule};
use crate::math::{Cond, Counter, Set, SetExt};
use crate::model::{Scop, Stmt, same_iteration};
use crate::refusal::{Refusal, Result};

pub fn check(scop: &Scop, schedule: &Schedule, conflicts: &[Conflict]) -> Result<()> {
    runs_each_once(schedule, scop.statements.keys())?;
    follow(scop, schedule, conflicts, &[])
}

fn demand(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Refusal::Internal(format!("the schedule {fault}"))) }
}

fn runs_each_once(schedule: &Schedule, statements: impl Iterator<Item = Stmt>) -> Result<()> {
    demand(
        schedule.statements().into_iter().sorted().eq(statements.sorted()),
        "does not run each statement once",
    )
}

fn follow(scop: &Scop, schedule: &Schedule, open: &[Conflict], outer: &[Counter]) -> Result<()> {
    let covers = |statement: Stmt, inner: &[Counter]| {
        let loops = outer.iter().chain(inner).sorted();
        demand(
            loops.eq(scop.statements[statement].loops.iter().sorted()),
            "does not match a statement's loops",
        )
    };
    match schedule {
        Schedule::Sequence(parts) => {
            let members = parts.iter().map(Schedule::statements).collect_vec();
            let part_of = |statement| members.iter().position(|part| part.contains(&statement));
            let is_in_order = |c: &Conflict| c.commutes || part_of(c.source) <= part_of(c.sink);
            demand(open.iter().all(is_in_order), "runs a statement too early")?;
            parts.iter().enumerate().try_for_each(|(index, part)| {
                let is_inside = |c: &&Conflict| [c.source, c.sink].map(part_of) == [Some(index); 2];
                follow(scop, part, &open.iter().filter(is_inside).cloned().collect_vec(), outer)
            })
        }
        Schedule::Loop(counter, body) => {
            goes_forward(open, *counter)?;
            follow(scop, body, &level(open, *counter)?, &[outer, &[*counter]].concat())
        }
        // A pair in one tile stays open, and where the tiles start is not known here.
        Schedule::Tile(counter, _, body) => {
            goes_forward(open, *counter)?;
            follow(scop, body, open, outer)
        }
        Schedule::Threads(counter, body) => {
            demand(is_independent(scop, body, *counter, open)?, "gives dependent instances to two threads")?;
            follow(scop, body, open, outer)
        }
        Schedule::Statement(statement) => {
            covers(*statement, &[])?;
            demand(open.is_empty(), "runs dependent instances at once")
        }
        Schedule::Kernel(Kernel { statement, rows, lanes, reduction, in_place, .. }) => {
            covers(*statement, &[*rows, *lanes, *reduction])?;
            // Any other read may be packed long before, and misses what registers hold.
            demand(
                open.iter().all(|c| c.link == Link::Update),
                "reads an operand that its register tile writes",
            )?;
            stays_level(open, &[*rows, *lanes], "puts dependent instances side by side")?;
            goes_forward(open, *reduction)?;
            demand(level(open, *reduction)?.is_empty(), "runs dependent instances at once")?;
            in_place.iter().try_for_each(|other| follow(scop, other, open, outer))
        }
        // Pairs in different lanes stay open, so a loop or a sequence of the body must order them.
        Schedule::Lanes(lanes) => {
            let rows = lanes.rows.iter().map(|&(rows, _)| rows).collect_vec();
            stays_level(open, &rows, "puts dependent instances side by side")?;
            goes_forward(open, lanes.lanes)?;
            follow(scop, &lanes.body, open, &[outer, &lanes.axes()].concat())
        }
        Schedule::Recast(recast, body) => {
            runs_each_once(body, recast.group().into_iter())?;
            keeps_instances(scop, recast)?;
            let open = recast.conflicts(open, &Cond::TRUE)?;
            let is_local =
                |c: &&Conflict| c.scalar.is_some_and(|s| recast.scop.scopes[s].len() > scop.scopes[s].len());
            let local = open.iter().filter(is_local).cloned().collect_vec();
            stays_level(&local, &recast.loops, "keeps a scalar alive across blocks")?;
            follow(&recast.scop, body, &open, outer)
        }
    }
}

fn goes_forward(open: &[Conflict], counter: Counter) -> Result<()> {
    let mut ordered = open.iter().filter(|conflict| !conflict.commutes);
    ordered.try_for_each(|conflict| {
        demand(conflict.pairs.implies(&Cond::le(0, distance(counter)))?, "reverses a dependence")
    })
}

fn stays_level(open: &[Conflict], loops: &[Counter], fault: &str) -> Result<()> {
    let is_level = same_iteration(loops, SOURCE, SINK);
    open.iter()
        .filter(|_| !loops.is_empty())
        .try_for_each(|conflict| demand(conflict.pairs.implies(&is_level)?, fault))
}

/// That each instance of a source is one instance of one piece.
fn keeps_instances(scop: &Scop, recast: &Recast) -> Result<()> {
    for (source, pieces) in recast
        .pieces
        .iter()
        .into_group_map_by(|piece| piece.source)
        .into_iter()
        .sorted_by_key(|entry| entry.0)
    {
        let statement = &scop.statements[source];
        let instances = statement.domain.intersect(&scop.context);
        // [params] -> { [the source's counters, the piece's counters] }
        let images = pieces
            .iter()
            .map(|piece| instances.and(&piece.relation).intersect(&recast.scop.statements[piece.id].domain))
            .collect_vec();
        let covered = images.iter().fold(Set::empty(scop.context.context()), |all, image| {
            all.union(&image.project_onto(&statement.loops))
        });
        demand(instances.is_subset(&covered)?, "loses instances of a statement")?;
        for (a, b) in (0..pieces.len()).tuple_combinations().chain((0..pieces.len()).map(|a| (a, a))) {
            let same_source = same_iteration(&statement.loops, SOURCE, SINK);
            let twice = images[a].in_copy(SOURCE).intersect(&images[b].in_copy(SINK)).and(&same_source);
            let is_one = Cond::all([
                (a == b).into(),
                same_iteration(&recast.scop.statements[pieces[a].id].loops, SOURCE, SINK),
            ]);
            demand(twice.implies(&is_one)?, "runs an instance twice")?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use cranelift_entity::{EntityRef, PrimaryMap};
    use isl_bindings::Context;

    use super::*;
    use crate::ir::{Function, Type, Value};
    use crate::math::{Param, Poly, Set};
    use crate::model::{Cell, Element, Expr, Statement};
    use crate::schedule::dependences::conflicts;
    use crate::schedule::recast::{Technique, in_tile};
    use crate::schedule::tree::Lanes;

    /// The verdict on a schedule of `a[i][j] = a[i - 1][j + shift]`, given its loops and statement.
    fn verdict(shift: i128, schedule: impl Fn(&Scop, [Counter; 2], Schedule) -> Schedule) -> String {
        let isl = Context::new(1_000_000);
        let [i, j] = [0, 1].map(Counter::new);
        let cell = |row: Poly, column: Poly| {
            let offset = &row * 8000 + &column * 8;
            Cell::Element(Element {
                base: Param::new(0),
                offset,
                subscripts: vec![row, column],
                ty: Type::F64,
                align: 8,
            })
        };
        let statement = Statement {
            loops: vec![i, j],
            order: 0,
            domain: Set::of(&isl, &Cond::all([i, j].map(|counter| Cond::between(1, counter, 100)))),
            target: cell(i.into(), j.into()),
            value: Expr::read(cell(Poly::from(i) - 1, Poly::from(j) + shift)),
            when: Vec::new(),
            effect: None,
            origin: Value::new(0),
        };
        let scop = Scop::new(vec![statement], PrimaryMap::new(), Vec::new(), Set::universe(&isl));
        let function = Function { name: String::new(), blocks: PrimaryMap::new(), values: PrimaryMap::new() };
        let schedule = schedule(&scop, [i, j], Schedule::Statement(Stmt::new(0)));
        check(&scop, &schedule, &conflicts(&scop, &function).unwrap())
            .map_or_else(|refusal| refusal.to_string(), |()| "legal".into())
    }

    #[test]
    fn interchange_depends_on_the_distance() {
        let interchange = |_: &Scop, [i, j]: [Counter; 2], body| Schedule::nest(&[j, i], body);
        insta::assert_snapshot!(verdict(-1, interchange), @"legal");
        insta::assert_snapshot!(verdict(1, interchange), @"internal error: the schedule reverses a dependence");
    }

    #[test]
    fn tiles_need_forward_distances() {
        let tiled = |_: &Scop, [i, j]: [Counter; 2], body| {
            Schedule::Tile(j, 8, Box::new(Schedule::nest(&[i, j], body)))
        };
        insta::assert_snapshot!(verdict(0, tiled), @"legal");
        insta::assert_snapshot!(verdict(1, tiled), @"internal error: the schedule reverses a dependence");
    }

    #[test]
    fn lanes_must_not_hold_dependent_instances() {
        let lanes = |lanes, body| {
            Schedule::Lanes(Lanes { rows: None, lanes, width: 4, vectors: 1, body: Box::new(body) })
        };
        let along_rows = |_: &Scop, [i, j]: [Counter; 2], body| Schedule::nest(&[i], lanes(j, body));
        let down_columns = |_: &Scop, [i, j]: [Counter; 2], body| lanes(i, Schedule::nest(&[j], body));
        insta::assert_snapshot!(verdict(0, along_rows), @"legal");
        insta::assert_snapshot!(verdict(-1, down_columns), @"legal");
        insta::assert_snapshot!(verdict(0, down_columns), @"internal error: the schedule runs dependent instances at once");
    }

    #[test]
    fn threads_need_independent_iterations() {
        let shared = |_: &Scop, [i, j]: [Counter; 2], body| {
            Schedule::Threads(j, Box::new(Schedule::nest(&[i, j], body)))
        };
        insta::assert_snapshot!(verdict(0, shared), @"legal");
        insta::assert_snapshot!(verdict(-1, shared), @"internal error: the schedule gives dependent instances to two threads");
    }

    #[test]
    fn pieces_must_partition_their_source_and_keep_its_order() {
        // Blocks of the phase `j + slope × i`, in two pieces: `i <= 50` and `second <= i`.
        let blocks = |slope: i128, second: i128| {
            move |scop: &Scop, [i, j]: [Counter; 2], _| {
                let block = Counter::new(2);
                let piece =
                    |part| (Stmt::new(0), Cond::all([in_tile(&(Poly::from(i) * slope + j), block, 8), part]));
                let cuts = vec![piece(Cond::le(i, 50)), piece(Cond::le(second, i))];
                let recast = Recast::new(Technique::Blocks, scop, 0, vec![block], cuts).unwrap();
                let pieces = Schedule::sequence(recast.group().into_iter().map(Schedule::Statement));
                Schedule::Recast(recast.into(), Box::new(Schedule::nest(&[block, i, j], pieces)))
            }
        };
        insta::assert_snapshot!(verdict(1, blocks(1, 51)), @"legal");
        insta::assert_snapshot!(verdict(1, blocks(0, 51)), @"internal error: the schedule reverses a dependence");
        insta::assert_snapshot!(verdict(1, blocks(1, 52)), @"internal error: the schedule loses instances of a statement");
        insta::assert_snapshot!(verdict(1, blocks(1, 50)), @"internal error: the schedule runs an instance twice");
    }

    #[test]
    fn a_lost_loop_or_statement_is_noticed() {
        insta::assert_snapshot!(verdict(0, |_, [i, _], body| Schedule::nest(&[i], body)), @"internal error: the schedule does not match a statement's loops");
        insta::assert_snapshot!(verdict(0, |_, _, _| Schedule::Sequence(Vec::new())), @"internal error: the schedule does not run each statement once");
    }
}
