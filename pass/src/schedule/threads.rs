//! Choosing the loops that threads share.
//!
//! The outermost loop with independent iterations wins. Each output is still computed by one thread
//! in its own order, so the bits do not depend on the number of threads.

use itertools::Itertools;

use super::dependences::{Conflict, distance, level};
use super::scan::Position;
use super::tree::{Kernel, Lanes, Schedule};
use crate::math::{Atom, Cond, Counter, Extreme, Set, SetExt, counters};
use crate::model::{Effect, Scop};
use crate::refusal::Result;

/// `schedule` with threads in it, given the conflicts that the loops around it do not carry.
pub fn share(scop: &Scop, schedule: &Schedule, open: &[Conflict]) -> Result<Schedule> {
    let statements = schedule.statements();
    let is_inside =
        |conflict: &&Conflict| [conflict.source, conflict.sink].iter().all(|end| statements.contains(end));
    let open = &open.iter().filter(is_inside).cloned().collect_vec();
    // The counters that this node loops over for all its statements, outermost first.
    let is_common =
        |counter: &Counter| statements.iter().all(|&id| scop.statements[id].loops.contains(counter));
    let candidates = schedule.walk().into_iter().flat_map(|node| match node {
        Schedule::Loop(counter, _) | Schedule::Tile(counter, ..) => vec![*counter],
        Schedule::Kernel(kernel) => vec![kernel.lanes, kernel.rows],
        Schedule::Lanes(lanes) => lanes.axes(),
        _ => Vec::new(),
    });
    // The parts of a sequence each have their own best loop.
    let candidates =
        candidates.filter(is_common).unique().filter(|_| !matches!(schedule, Schedule::Sequence(_)));
    // A single loop has too little work to repay the threads each time that it runs.
    let has_inner_loops = match schedule {
        Schedule::Lanes(lanes) => lanes.rows.is_some() || !lanes.body.loops().is_empty(),
        Schedule::Loop(_, body) => !body.is_straight(),
        Schedule::Statement(_) => false,
        _ => true,
    };
    for counter in candidates.filter(|_| has_inner_loops) {
        if is_independent(scop, schedule, counter, open)? {
            return Ok(Schedule::Threads(counter, Box::new(schedule.clone())));
        }
    }
    let inside = |scop, body: &Schedule, open: &[Conflict]| share(scop, body, open).map(Box::new);
    Ok(match schedule {
        Schedule::Sequence(parts) => {
            Schedule::Sequence(parts.iter().map(|part| share(scop, part, open)).try_collect()?)
        }
        Schedule::Loop(counter, body) => {
            Schedule::Loop(*counter, inside(scop, body, &level(open, *counter)?)?)
        }
        Schedule::Tile(counter, size, body) => Schedule::Tile(*counter, *size, inside(scop, body, open)?),
        Schedule::Recast(recast, body) => Schedule::Recast(
            recast.clone(),
            inside(&recast.scop, body, &recast.conflicts(open, &Cond::TRUE)?)?,
        ),
        leaf => leaf.clone(),
    })
}

pub fn is_independent(scop: &Scop, schedule: &Schedule, counter: Counter, open: &[Conflict]) -> Result<bool> {
    let statements = schedule.statements();
    // A scalar is a register of the thread that writes it, and a call sets that thread's `errno`.
    // Only the errors of square roots are merged after the join.
    let stays_private = statements.iter().map(|&id| &scop.statements[id]).all(|statement| {
        statement.target.as_scalar().is_none_or(|scalar| scop.scopes[scalar].contains(&counter))
            && statement.effect != Some(Effect::Ordered)
    });
    let same_iteration = Cond::equal(distance(counter), 0);
    let mut verdicts = open.iter().map(|conflict| conflict.pairs.implies(&same_iteration));
    Ok(stays_private && verdicts.try_fold(true, |all, each| each.map(|each| all && each))?)
}

/// What a thread's run of `counter` is best a multiple of, and how long it should be at least.
pub fn task_sizes(body: &Schedule, counter: Counter) -> [i128; 2] {
    // A kernel packs its other operand anew for each block of lanes anyway.
    let cut = |node: &Schedule| match node {
        Schedule::Lanes(lanes) if lanes.lanes == counter => {
            Some([i128::from(lanes.vectors * lanes.width); 2])
        }
        Schedule::Lanes(Lanes { rows: Some((rows, length)), .. }) if *rows == counter => {
            Some([i128::from(*length); 2])
        }
        Schedule::Kernel(each @ Kernel { shape, .. }) => {
            let along_lanes = (each.lanes == counter).then_some([shape.lanes().into(), shape.lane_block]);
            along_lanes.or((each.rows == counter).then_some([shape.rows.into(), 8 * shape.row_block]))
        }
        _ => None,
    };

    body.walk().into_iter().filter_map(cut).max_by_key(|&[_, task]| task).unwrap_or([1, 1])
}

/// The end of a loop that has more work, if the counter bounds another loop.
pub fn heavy_end(domains: &[&Set], counter: Counter, at: &Position) -> Result<Option<Extreme>> {
    let mut heavy_end = None;
    for domain in domains {
        for cond in domain.to_cond()?.into_conjuncts() {
            let free = counters(&cond).into_iter().filter(|c| !at.bound.contains(c)).collect_vec();
            if let (Cond::NonNegative(poly), true) = (&cond, free.contains(&counter) && free.len() > 1) {
                let rises = poly.coefficient(&Atom::Counter(counter).into()) > 0;
                heavy_end = Some(if rises { Extreme::Greatest } else { Extreme::Least });
            }
        }
    }
    Ok(heavy_end)
}
