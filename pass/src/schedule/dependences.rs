//! Which statement instances must keep their order.

use itertools::Itertools;

use super::reductions;
use crate::ir::Function;
use crate::math::{Atom, Cond, Counter, Param, Poly, Set, SetExt};
use crate::model::{Cell, Effect, Scalar, Scop, Stmt, same_iteration};
use crate::refusal::Result;

/// The copy of the counters that names the earlier instance of a pair.
pub const SOURCE: u8 = 0;
pub const SINK: u8 = 1;

/// How the two accesses of a conflict relate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// Both name the cell that both statements assign, as in a reduction.
    Update,
    /// One writes what the other reads a constant distance on, in every iteration.
    Neighbour,
    Other,
}

/// Pairs of instances that access one cell, and of which at least one writes it.
#[derive(Clone)]
pub struct Conflict {
    pub source: Stmt,
    pub sink: Stmt,
    /// The depth of the loop in which the pairs lie apart, or the number of common loops if none.
    pub depth: usize,
    pub link: Link,
    /// Both are updates that may come in either order, though not at once.
    pub commutes: bool,
    /// The cell, if it is a scalar. Each iteration of its scope counts as having its own.
    pub scalar: Option<Scalar>,
    pub array: Option<Param>,
    /// `[params] -> { SOURCE[source's loops] -> SINK[sink's loops] }`, the source first in the original.
    pub pairs: Set,
}

/// How far the sink is from the source along a common loop.
pub fn distance(counter: Counter) -> Poly {
    Poly::from(Atom::Copy(SINK, counter)) - Atom::Copy(SOURCE, counter)
}

pub fn conflicts(scop: &Scop, function: &Function) -> Result<Vec<Conflict>> {
    let mut conflicts = Vec::new();
    for ((source, first), (sink, second)) in
        scop.statements.iter().cartesian_product(scop.statements.iter().collect_vec())
    {
        let written_first = second.cells().map(|cell| (&first.target, cell));
        let written_second = first.cells().skip(1).map(|cell| (cell, &second.target));
        let cells =
            written_first.chain(written_second).filter(|(a, b)| a.shares_storage(b)).unique().collect_vec();
        let meet = |(a, b): (&Cell, &Cell)| match a {
            Cell::Scalar(scalar) => same_iteration(&scop.scopes[*scalar], SOURCE, SINK),
            Cell::Element(_) => a.coincides(SOURCE, b, SINK),
        };
        let link = |(a, b): (&Cell, &Cell)| {
            let offsets = a.as_element().zip(b.as_element()).map(|(a, b)| &a.offset - &b.offset);
            match () {
                _ if a == b && first.target == second.target => Link::Update,
                _ if *a == first.target
                    && second.reads(b)
                    && offsets.is_none_or(|gap| gap.is_invariant()) =>
                {
                    Link::Neighbour
                }
                _ => Link::Other,
            }
        };
        let share_errno = [first, second].map(|statement| statement.effect) == [Some(Effect::Ordered); 2];
        let meetings = cells
            .into_iter()
            .map(|pair| (meet(pair), link(pair), Some(pair.0)))
            .chain(share_errno.then_some((Cond::TRUE, Link::Other, None)))
            .collect_vec();
        if meetings.is_empty() {
            continue;
        }
        let instances =
            first.domain.in_copy(SOURCE).intersect(&second.domain.in_copy(SINK)).intersect(&scop.context);
        let [operator, other] = [first, second].map(|statement| reductions::operator(function, statement));
        for (cond, link, cell) in meetings {
            let (scalar, array) =
                (cell.and_then(Cell::as_scalar), cell.and_then(Cell::as_element).map(|e| e.base));
            let commutes = link == Link::Update && operator.is_some() && operator == other;
            let meeting = instances.and(&cond);
            if meeting.is_empty()? {
                continue;
            }
            for (depth, before) in first.ways_before(SOURCE, second, SINK).iter().enumerate() {
                let pairs = meeting.and(before);
                if !pairs.is_empty()? {
                    conflicts.push(Conflict { source, sink, depth, link, commutes, scalar, array, pairs });
                }
            }
        }
    }
    Ok(conflicts)
}

/// The pairs that lie in one iteration of a loop.
pub fn level(conflicts: &[Conflict], counter: Counter) -> Result<Vec<Conflict>> {
    let mut level = Vec::new();
    for conflict in conflicts {
        let pairs = conflict.pairs.and(&Cond::equal(distance(counter), 0));
        if !pairs.is_empty()? {
            level.push(Conflict { pairs, ..conflict.clone() });
        }
    }
    Ok(level)
}

/// The signs that a conflict's distance takes along one loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Direction {
    pub backward: bool,
    pub level: bool,
    pub forward: bool,
}

impl Direction {
    pub const LEVEL: Direction = Direction { backward: false, level: true, forward: false };
    const FORWARD: Direction = Direction { backward: false, level: false, forward: true };
}

/// A conflict as the planner sees it.
#[derive(PartialEq, Eq)]
pub struct Dependence {
    pub source: Stmt,
    pub sink: Stmt,
    pub depth: usize,
    pub link: Link,
    pub commutes: bool,
    /// One for each common loop, outermost first.
    pub directions: Vec<Direction>,
}

pub fn summarise(scop: &Scop, conflicts: &[Conflict]) -> Result<Vec<Dependence>> {
    let mut dependences = Vec::new();
    for &Conflict { source, sink, depth, link, commutes, ref pairs, .. } in conflicts {
        let mut directions = Vec::new();
        for (index, &counter) in
            scop.statements[source].common_loops(&scop.statements[sink]).iter().enumerate()
        {
            let can = |cond: Cond| pairs.and(&cond).is_empty().map(|is_empty| !is_empty);
            directions.push(match index.cmp(&depth) {
                std::cmp::Ordering::Less => Direction::LEVEL,
                std::cmp::Ordering::Equal => Direction::FORWARD,
                std::cmp::Ordering::Greater => Direction {
                    backward: can(Cond::lt(distance(counter), 0))?,
                    level: can(Cond::equal(distance(counter), 0))?,
                    forward: can(Cond::lt(0, distance(counter)))?,
                },
            });
        }
        let dependence = Dependence { source, sink, depth, link, commutes, directions };
        if !dependences.contains(&dependence) {
            dependences.push(dependence);
        }
    }
    Ok(dependences)
}
