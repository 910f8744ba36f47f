//! Blocks for nests that feed on their own results: factorisations, solves and their kin.
//!
//! Such a nest has no register tile as it stands, since its operands are also its outputs. But give
//! each instance a *phase*, such that no dependence goes back, and take a block of phases at a time.
//! Then cut each statement where its other loops get clear of the block. The far pieces read only
//! what is final, so they are plain products, and they hold nearly all the work.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Setting;
use super::cost::{self, Stride};
use super::dependences::{Conflict, Link, SINK, SOURCE};
use super::recast::{Recast, Technique, in_tile};
use crate::math::{Cond, Counter, Extreme, Poly, SetExt, extreme};
use crate::model::{Element, Scalar, Scop, Statement, Stmt};
use crate::refusal::Result;

/// Deep enough for a kernel to repay its outputs' traffic, and short enough to keep the panels cheap.
const PRODUCT_BLOCK: i128 = 96;
/// For far pieces that only stream.
const STREAM_BLOCK: i128 = 32;
/// A loop that starts further than this from the phase is not tied to it.
const MAX_GAP: i128 = 4;
/// The search for phases gives up after so many guesses.
const MAX_GUESSES: usize = 64;

type Phases = BTreeMap<Stmt, Poly>;

/// A group that shares `depth` loops in blocks, with the loop that the phases follow and the size.
pub fn find(
    scop: &Scop,
    setting: &Setting,
    group: &[Stmt],
    depth: usize,
    open: &[Conflict],
) -> Result<Option<(Recast, Counter, i128)>> {
    let levels = |id: Stmt| scop.statements[id].loops.len() - depth;
    let deepest = group.iter().copied().max_set_by_key(|&id| levels(id));
    if levels(deepest[0]) < 2 || open.iter().all(|conflict| conflict.link == Link::Update) {
        return Ok(None);
    }
    let search = Search { scop, group, open, locals: scop.locals(group, depth) };
    let mut seeds = Vec::new();
    for &id in &deepest {
        let statement = &scop.statements[id];
        let (Some(target), true) = (statement.target.as_element(), statement.reads(&statement.target)) else {
            continue;
        };
        // With one output loop the operand is read once, so its rows should stay whole.
        let walks_rows = |counter| {
            levels(id) == 2 && cost::elements(statement).all(|e| Stride::of(e, counter) <= Stride::Unit)
        };
        let reductions = statement.loops[depth..].iter().filter(|&&counter| !target.offset.mentions(counter));
        seeds.extend(reductions.filter(|&&counter| !walks_rows(counter)).map(|&counter| (id, counter)));
    }
    seeds.push((deepest[0], scop.statements[deepest[0]].loops[depth]));

    for (seed, counter) in seeds.into_iter().unique() {
        if sides(&scop.statements[seed], depth, &counter.into())?.is_empty() {
            continue;
        }
        let Some(phases) = search.from(seed, counter)? else { continue };
        let is_product = levels(seed) > 2
            && deepest
                .iter()
                .all(|&id| scop.statements[id].target.shares_storage(&scop.statements[seed].target));
        let size = setting.size(if is_product { PRODUCT_BLOCK } else { STREAM_BLOCK }, 5);
        let block = setting.new_counter();
        let (first, mut cuts) = (Poly::from(block) * size, Vec::new());
        for &id in group {
            let mut pieces = vec![in_tile(&phases[&id], block, size)];
            for (other, side) in sides(&scop.statements[id], depth, &phases[&id])? {
                let is_far = match side {
                    Extreme::Least => Cond::le(&first + size, other),
                    Extreme::Greatest => Cond::lt(other, &first),
                };
                let halves = pieces.iter().cartesian_product([!&is_far, is_far]);
                pieces = halves.map(|(piece, half)| Cond::all([piece.clone(), half])).collect();
            }
            cuts.extend(pieces.into_iter().map(|piece| (id, piece)));
        }
        return Ok(Some((Recast::new(Technique::Blocks, scop, depth, vec![block], cuts)?, counter, size)));
    }
    Ok(None)
}

/// The loops that the phase bounds on one side, each with that side.
fn sides(statement: &Statement, depth: usize, phase: &Poly) -> Result<Vec<(Counter, Extreme)>> {
    let mut found = Vec::new();
    for &other in statement.loops[depth..].iter().filter(|&&other| !phase.mentions(other)) {
        let mut sides = Vec::new();
        for side in [Extreme::Least, Extreme::Greatest] {
            let gap = extreme(&(Poly::from(other) - phase), &statement.domain, side)?;
            let is_tied = gap.and_then(|gap| gap.as_constant()).is_some_and(|gap| gap.abs() <= MAX_GAP);
            sides.extend(is_tied.then_some((other, side)));
        }
        found.extend(sides.into_iter().exactly_one());
    }
    Ok(found)
}

struct Search<'a> {
    scop: &'a Scop,
    group: &'a [Stmt],
    open: &'a [Conflict],
    locals: Vec<Scalar>,
}

impl Search<'_> {
    /// Phases for the group in which `seed` follows `counter`, by a depth-first search.
    fn from(&self, seed: Stmt, counter: Counter) -> Result<Option<Phases>> {
        let mut pending = vec![(Phases::new(), seed, Poly::from(counter))];
        for _ in 0..MAX_GUESSES {
            let Some((mut phases, id, phase)) = pending.pop() else { break };
            phases.insert(id, phase);
            if !self.is_legal(&phases, id)? {
                continue;
            }
            let Some(&next) = self.group.iter().find(|id| !phases.contains_key(id)) else {
                return Ok(Some(phases));
            };
            let guesses = guesses(&self.scop.statements[next], &self.scop.statements[seed], counter);
            pending.extend(guesses.into_iter().rev().map(|guess| (phases.clone(), next, guess)));
        }
        Ok(None)
    }

    /// Whether the conflicts of `new` with the others go forward, and leave no scalar live across phases.
    fn is_legal(&self, phases: &Phases, new: Stmt) -> Result<bool> {
        for conflict in self.open.iter().filter(|conflict| [conflict.source, conflict.sink].contains(&new)) {
            let Some((source, sink)) = phases.get(&conflict.source).zip(phases.get(&conflict.sink)) else {
                continue;
            };
            let (source, sink) = (source.in_copy(SOURCE), sink.in_copy(SINK));
            let demand = match conflict.scalar {
                Some(scalar) if self.locals.contains(&scalar) => Cond::equal(source, sink),
                _ if conflict.commutes => continue,
                _ => Cond::le(source, sink),
            };
            if !conflict.pairs.implies(&demand)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Likely phases for a statement: the seed's own loop, its own reductions, or the step at which the
/// seed reads one of its elements.
fn guesses(statement: &Statement, seed: &Statement, counter: Counter) -> Vec<Poly> {
    let is_reduction =
        |other: &Counter| statement.target.as_element().is_some_and(|target| !target.offset.mentions(*other));
    let shared = statement.loops.iter().copied().filter(|&other| other == counter);
    let reductions = statement.loops.iter().rev().copied().filter(is_reduction).take(1);
    let step = |(own, operand): (&Element, &Element)| {
        let solve = |(own, read): (&Poly, &Poly)| {
            let sign = read.stride(counter)?.as_constant().filter(|sign| sign.abs() == 1)?;
            let rest = read.with(counter, &Poly::default());
            rest.is_invariant().then(|| (own - rest) * sign)
        };
        let is_same_array = own.base == operand.base;
        own.subscripts
            .iter()
            .zip(&operand.subscripts)
            .filter(|_| is_same_array)
            .filter_map(solve)
            .collect_vec()
    };
    let steps =
        cost::elements(statement).cartesian_product(cost::elements(seed).collect_vec()).flat_map(step);
    shared.chain(reductions).map(Poly::from).chain(steps).unique().collect()
}
