//! Statements cut into pieces, and given new loops.
//!
//! Blocks, time tiles, wavefronts, splits and expansions all take this one step. Each piece is a
//! statement of a new SCoP, whose domain ties the new counters to the old ones. So the planner and
//! the lowering treat pieces as they treat any statement, and the checker can follow the source's own
//! conflicts into them.

use std::collections::BTreeMap;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::dependences::{Conflict, SINK, SOURCE};
use super::expansion::Expansion;
use super::tree::Schedule;
use crate::math::{Atom, Cond, Counter, Poly, Range, SetExt, range};
use crate::model::{Cell, Scalar, Scop, Stmt};
use crate::refusal::{Refusal, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Technique {
    Blocks,
    TimeTiles,
    Wavefront,
    Split,
    Expansion,
}

pub struct Recast {
    pub technique: Technique,
    /// The outer SCoP with pieces in place of their sources. A first piece has its source's number.
    pub scop: Scop,
    /// The new loops around all pieces, outermost first.
    pub loops: Vec<Counter>,
    /// In program order.
    pub pieces: Vec<Piece>,
    /// Pieces between which no value of a scalar flows get copies of it. This gives their originals.
    pub twins: BTreeMap<Scalar, Scalar>,
    pub expansion: Option<Expansion>,
}

pub struct Piece {
    pub id: Stmt,
    pub source: Stmt,
    /// Over the source's counters and the new ones: which instances the piece has, and where.
    pub relation: Cond,
}

impl Recast {
    /// Puts `loops` at `depth` around the instances that each cut selects. Cuts are in program order.
    pub fn new(
        technique: Technique,
        outer: &Scop,
        depth: usize,
        loops: Vec<Counter>,
        cuts: Vec<(Stmt, Cond)>,
    ) -> Result<Self> {
        let mut scop = outer.clone();
        let mut pieces: Vec<Piece> = Vec::new();
        for (source, relation) in cuts {
            let mut statement = outer.statements[source].clone();
            let instances = statement.domain.and(&relation).intersect(&outer.context).simplify();
            if instances.is_empty()? {
                continue;
            }
            statement.domain = instances.gist(&outer.context).simplify();
            statement.loops.splice(depth..depth, loops.iter().copied());
            let id = if pieces.iter().any(|piece| piece.source == source) {
                scop.statements.push(statement)
            } else {
                scop.statements[source] = statement;
                source
            };
            pieces.push(Piece { id, source, relation });
        }
        let group = pieces.iter().map(|piece| piece.source).collect_vec();
        for scalar in outer.locals(&group, depth) {
            scop.scopes[scalar].splice(depth..depth, loops.iter().copied());
        }
        Ok(Recast { technique, scop, loops, pieces, twins: BTreeMap::new(), expansion: None })
    }

    /// Lets the loop over `old` count in `new`, where `old = value`.
    pub fn recount(mut self, old: Counter, new: Counter, value: &Poly) -> Self {
        let rename =
            |loops: &mut Vec<Counter>| loops.iter_mut().filter(|c| **c == old).for_each(|c| *c = new);
        for piece in &mut self.pieces {
            let statement = &mut self.scop.statements[piece.id];
            if statement.loops.contains(&old) {
                let tie = Cond::equal(old, value);
                *statement = statement.with(old, value);
                statement.domain =
                    statement.domain.and(&tie).exists(|v| v.as_counter() == Some(old)).simplify();
                rename(&mut statement.loops);
                piece.relation = Cond::all([piece.relation.clone(), tie]);
            }
        }
        self.scop.scopes.values_mut().for_each(rename);
        self
    }

    pub fn group(&self) -> Vec<Stmt> {
        self.pieces.iter().map(|piece| piece.id).collect()
    }

    /// The conflicts between pieces that come from `open`, among the pairs that satisfy `within`.
    pub fn conflicts(&self, open: &[Conflict], within: &Cond) -> Result<Vec<Conflict>> {
        let of = |statement: Stmt| self.pieces.iter().filter(move |piece| piece.source == statement);
        let mut conflicts = Vec::new();
        for conflict in open {
            for (source, sink) in of(conflict.source).cartesian_product(of(conflict.sink)) {
                let still_meet =
                    match self.expansion.as_ref().filter(|each| Some(each.array) == conflict.array) {
                        Some(Expansion { pieces, row, .. }) => {
                            match [source, sink].map(|end| pieces.contains(&end.id)) {
                                [true, true] => Cond::equal(row.in_copy(SOURCE), row.in_copy(SINK)),
                                ends => (ends == [false, false]).into(),
                            }
                        }
                        None => Cond::TRUE,
                    };
                let ends = [
                    source.relation.in_copy(SOURCE),
                    sink.relation.in_copy(SINK),
                    still_meet,
                    within.clone(),
                ];
                let pairs = conflict.pairs.and(&Cond::all(ends));
                if !pairs.is_empty()? {
                    conflicts.push(Conflict { source: source.id, sink: sink.id, pairs, ..conflict.clone() });
                }
            }
        }
        Ok(conflicts)
    }

    /// Gives a copy of each local scalar to each set of pieces that `conflicts` connect through it.
    /// One iteration of its scope then lies in one such set, and the sets can be scheduled apart.
    pub fn separate_scalars(&mut self, depth: usize, conflicts: &[Conflict]) {
        for scalar in self.scop.locals(&self.group(), depth) {
            let mut sets = UnionFind::<u32>::new(self.scop.statements.len());
            for conflict in conflicts.iter().filter(|conflict| conflict.scalar == Some(scalar)) {
                sets.union(conflict.source.as_u32(), conflict.sink.as_u32());
            }
            let users = self.scop.users(scalar);
            for root in users.iter().map(|user| sets.find(user.as_u32())).unique().skip(1) {
                let twin = self.scop.scalars.push(self.scop.scalars[scalar].clone());
                self.scop.scopes.push(self.scop.scopes[scalar].clone());
                self.twins.insert(twin, scalar);
                let rename = |cell: &Cell| {
                    if *cell == Cell::Scalar(scalar) { Cell::Scalar(twin) } else { cell.clone() }
                };
                for &user in users.iter().filter(|user| sets.find(user.as_u32()) == root) {
                    self.scop.statements[user] = self.scop.statements[user].map_cells(rename);
                }
            }
        }
    }
}

/// That `phase` lies in tile number `tile`.
pub fn in_tile(phase: &Poly, tile: Counter, size: i128) -> Cond {
    Cond::between(0, phase - Poly::from(tile) * size, size - 1)
}

/// For each new loop of a schedule's recasts, an invariant that its counter is no further from zero than.
pub fn tile_numbers(schedule: &Schedule) -> Result<Vec<(Counter, Poly)>> {
    let mut bounds = Vec::new();
    for node in schedule.walk() {
        let Schedule::Recast(recast, _) = node else { continue };
        for &counter in &recast.loops {
            // A term of its own keeps the bounds of two counters from cancelling.
            let mut reach = Poly::from(Atom::Unknown(counter.as_u32())).quotient(1 << 50);
            for piece in &recast.pieces {
                let domain = recast.scop.statements[piece.id].domain.intersect(&recast.scop.context);
                let Range { low, high, .. } =
                    range(&counter.into(), &domain)?.ok_or_else(Refusal::unbounded)?;
                reach = reach.greatest(high).greatest(-low);
            }
            bounds.push((counter, reach));
        }
    }
    Ok(bounds)
}
