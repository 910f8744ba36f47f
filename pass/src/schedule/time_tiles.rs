//! Tiles across the steps of a time loop.
//!
//! A stencil sweeps all its data in each step. Here a tile takes several steps on data that fits the
//! cache. Along each dimension of the written arrays, an instance has the phase
//! `subscript + slope × step + shift`. The slope and each statement's shift are the least for which
//! no dependence goes back. Inside a tile the order stays as it was.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::dependences::{Conflict, SINK, SOURCE};
use super::recast::{Recast, Technique, in_tile};
use super::{Setting, cost};
use crate::math::{Cond, Extreme, Poly, extreme};
use crate::model::{Scop, Statement, Stmt};
use crate::refusal::Result;

const MAX_SLOPE: i128 = 8;

/// The steps of a tile, and then its extent in each dimension. Rows stay long, for the vectors' sake.
fn sizes(rank: usize) -> Option<&'static [i128]> {
    Some(match rank {
        1 => &[32, 2048],
        2 => &[16, 16, 2048],
        3 => &[8, 16, 16, 256],
        _ => return None,
    })
}

/// A group in time tiles, if its loop at `depth` comes back to the same data in each step.
pub fn find(
    scop: &Scop,
    setting: &Setting,
    group: &[Stmt],
    depth: usize,
    open: &[Conflict],
) -> Result<Option<Recast>> {
    let statements = || group.iter().map(|&id| &scop.statements[id]);
    let time = scop.statements[group[0]].loops[depth];
    let returns = |statement: &Statement| {
        let is_swept = |offset: &Poly| statement.loops[depth + 1..].iter().any(|&c| offset.mentions(c));
        statement.loops.len() > depth + 1
            && cost::elements(statement).all(|e| !(e.offset.mentions(time) && is_swept(&e.offset)))
    };
    // A statement that writes a scalar goes where the next store of its iteration goes.
    let place = |(index, id): (usize, &Stmt)| {
        let peers = statements().skip(index).filter(|peer| peer.loops == scop.statements[*id].loops);
        Some((*id, &peers.into_iter().find_map(|peer| peer.target.as_element())?.subscripts))
    };
    let places: Option<BTreeMap<Stmt, &Vec<Poly>>> = group.iter().enumerate().map(place).collect();
    let Some(places) = places.filter(|_| statements().all(returns)) else { return Ok(None) };
    let Some(sizes) = places.values().map(|place| place.len()).all_equal_value().ok().and_then(sizes) else {
        return Ok(None);
    };

    let locals = scop.locals(group, depth);
    let mut phases = vec![group.iter().map(|&id| (id, Poly::from(time))).collect::<BTreeMap<_, _>>()];
    for dimension in 0..sizes.len() - 1 {
        let place = |id: Stmt| places[&id].get(dimension).expect("all places have one rank");
        // Each is `shift[to] >= shift[from] + need`, less the slope if the conflict spans steps.
        let mut needs = Vec::new();
        for conflict in open {
            let (source, sink) = (conflict.source, conflict.sink);
            let distance = place(sink).in_copy(SINK) - place(source).in_copy(SOURCE);
            let is_local = conflict.scalar.is_some_and(|scalar| locals.contains(&scalar));
            for (side, from, to, sign) in
                [(Extreme::Least, source, sink, -1), (Extreme::Greatest, sink, source, 1)]
                    .into_iter()
                    .take(1 + usize::from(is_local))
            {
                let Some(bound) = extreme(&distance, &conflict.pairs, side)?.and_then(|b| b.as_constant())
                else {
                    return Ok(None);
                };
                needs.push((from, to, bound * sign, conflict.depth == depth));
            }
        }
        let Some((slope, shifts)) =
            (0..=MAX_SLOPE).find_map(|slope| Some((slope, shifts(group, &needs, slope)?)))
        else {
            return Ok(None);
        };
        let phase = |&id: &Stmt| (id, place(id) + Poly::from(time) * slope + shifts[&id]);
        phases.push(group.iter().map(phase).collect());
    }

    let tiles = sizes.iter().map(|_| setting.new_counter()).collect_vec();
    // Tiles whose first two numbers have the same sum are independent, and threads can share them.
    let front = (setting.options.threads && sizes.len() > 2).then(|| setting.new_counter());
    let in_front = Cond::all(front.map(|front| Cond::equal(front, Poly::from(tiles[0]) + tiles[1])));
    let cut = |&id: &Stmt| {
        let dimensions = itertools::izip!(&phases, &tiles, sizes);
        (
            id,
            Cond::all(
                dimensions
                    .map(|(phases, &tile, &size)| {
                        in_tile(&phases[&id], tile, setting.size(size, 3 + size % 7))
                    })
                    .chain([in_front.clone()]),
            ),
        )
    };
    let cuts = group.iter().map(cut).collect();
    Ok(Some(Recast::new(Technique::TimeTiles, scop, depth, front.into_iter().chain(tiles).collect(), cuts)?))
}

/// The least shifts that meet all needs, by Bellman and Ford.
fn shifts(group: &[Stmt], needs: &[(Stmt, Stmt, i128, bool)], slope: i128) -> Option<BTreeMap<Stmt, i128>> {
    let mut shifts: BTreeMap<Stmt, i128> = group.iter().map(|&id| (id, 0)).collect();
    for _ in 0..=group.len() {
        let before = shifts.clone();
        for &(from, to, need, spans_steps) in needs {
            let least = shifts[&from] + need - if spans_steps { slope } else { 0 };
            shifts.insert(to, least.max(shifts[&to]));
        }
        if shifts == before {
            return Some(shifts);
        }
    }
    None
}
