//! The iterations of one loop, from its exit conditions.

use std::collections::BTreeSet;

use super::control::Control;
use super::symbols::{Needs, Symbols};
use crate::ir::{Block, Edge, Function, Value};
use crate::math::{Atom, Cond, Counter, Extreme, Poly, Set, SetExt, bounds, for_all};
use crate::refusal::{Refusal, Result};
use crate::region::RegionLoop;

pub struct Trips {
    pub counter: Counter,
    /// `[params] -> { [outer counters] }`: where the loop is entered.
    pub entry: Set,
    /// `[params] -> { [outer counters, counter] }`: where its header runs.
    pub iterations: Set,
    /// The exits that `iterations` accounts for. Any other may end the loop sooner.
    pub counted_exits: Vec<Edge>,
    pub last: Option<Poly>,
}

/// Assumes that the loop ends, and finds the iterations up to the first that takes an exit.
pub fn count(control: &mut Control, this: &RegionLoop, counter: Counter, entry: &Set) -> Result<Trips> {
    let start = control.symbols.domains.counters[counter].start.clone();
    // A bound that is loaded at the top of the header is read as soon as the loop is entered.
    let function = control.symbols.function;
    if !function[this.header].instructions.iter().any(|&value| function[value].def.is_write()) {
        control.symbols.domains.blocks.insert(this.header, entry.clone());
        let is_exact = control.is_exact(this.header);
        control.symbols.domains.exact.extend(is_exact.then_some(this.header));
    }
    let (mut counted_exits, mut leaves) = (Vec::new(), Cond::FALSE);
    for &exit in &this.exits {
        // The walk comes back for the needs, once it knows the domain that they must hold on.
        if control.symbols.cfg.dominates(exit.from, this.latch)
            && let Some(cond) = control.taken(exit, &mut Needs::new()).filter(Cond::is_affine)
        {
            counted_exits.push(exit);
            leaves = Cond::any([leaves, cond]);
        }
    }
    let domains = &mut control.symbols.domains;

    if !leaves.polys().iter().any(|poly| poly.mentions(counter)) {
        return Err(Refusal::UnknownTripCount(this.header));
    }

    let started = entry.and(&Cond::le(&start, counter));
    let leaving = started.and(&leaves).simplify();
    let is_counter = |variable: &crate::math::Monomial| variable.as_counter() == Some(counter);
    // [params] -> { : some run of the loop takes no exit }
    let endless = entry.intersect(&domains.context).subtract(&leaving.exists(is_counter)).params();
    if !endless.is_empty()? {
        let ends = !&endless.gist(&domains.context).to_cond()?;
        domains.assume(&ends).map_err(|refusal| match refusal {
            Refusal::NeverPasses => Refusal::UnknownTripCount(this.header),
            other => other,
        })?;
    }
    // [params] -> { [outer counters, counter] : an earlier iteration takes an exit }
    let earlier = Atom::Unknown(0);
    let after = leaving
        .rename(|variable| if is_counter(variable) { earlier.clone().into() } else { variable.clone() })
        .and(&Cond::lt(earlier.clone(), counter))
        .exists(|variable| variable.varying == Some(earlier.clone()));
    let exact = started.intersect(&domains.context).subtract(&after);
    let mut iterations = domains.inhabited(&exact)?.ok_or(Refusal::NeverPasses)?;

    // A rotated loop runs once whatever its bound. Assume the test that stood before the rotation.
    if iterations.disjunct_count()? > entry.disjunct_count()? {
        let is_first_in_bounds = !&leaves.map(&|poly| poly.with(counter, &(&start - 1)));
        let upper =
            Cond::all(is_first_in_bounds.into_conjuncts().into_iter().filter(|c| c.as_constant().is_none()));
        let mut narrowed = domains.clone();
        if narrowed.assume(&for_all(&upper, entry, &domains.context)?).is_ok()
            && let Some(simpler) = narrowed.inhabited(&iterations)?
            && simpler.disjunct_count()? < iterations.disjunct_count()?
        {
            (*domains, iterations) = (narrowed, simpler);
        }
    }

    let last = match bounds(&iterations, &Atom::Counter(counter).into(), Extreme::Greatest)? {
        Some(bound) if counted_exits == this.exits => {
            let is_attained = iterations.to_cond()?.map(&|poly| poly.with(counter, &bound));
            entry.intersect(&domains.context).implies(&is_attained)?.then_some(bound)
        }
        _ => None,
    };
    domains.iterations.insert(counter, iterations.clone());
    Ok(Trips { counter, entry: entry.clone(), iterations, counted_exits, last })
}

/// Whether `edge` leads to the deeper loops of a branch on a size that bounds those loops.
///
/// Such a branch skips empty loops. An ordinary run takes this edge, and the guard can ask for it.
pub fn is_size_test(symbols: &Symbols, this: &RegionLoop, edge: Edge) -> bool {
    let function = symbols.function;
    let Some((cond, _)) = function.edge_condition(edge) else { return false };
    let Some(other) = function.edges_from(edge.from).find(|&other| other != edge) else { return false };
    let (here, there) = (downstream(symbols, this, edge.to), downstream(symbols, this, other.to));
    let only = |near: &BTreeSet<Block>, far: &BTreeSet<Block>| -> Vec<_> {
        let loops =
            this.inner_loops().filter(|inner| near.contains(&inner.header) && !far.contains(&inner.header));
        loops.map(|inner| inner.id).collect()
    };
    let weight = |loops: &[_]| {
        let sizes = loops.iter().map(|&each| symbols.cfg.loops[each].size);
        (sizes.clone().map(|size| size.depth).max(), sizes.map(|size| size.loops).sum::<usize>())
    };
    let gained = only(&here, &there);
    let exits = gained
        .iter()
        .flat_map(|&outer| symbols.cfg.nest(outer))
        .flat_map(|each| symbols.cfg.exits(function, each));
    let bounds = exits
        .filter(|exit| !symbols.region.dead_ends.contains(exit))
        .filter_map(|exit| function.edge_condition(exit));
    weight(&gained) > weight(&only(&there, &here))
        && !sources(function, vec![cond])
            .is_disjoint(&sources(function, bounds.map(|(cond, _)| cond).collect()))
}

/// The blocks of a loop that can follow `start` within one iteration.
fn downstream(symbols: &Symbols, this: &RegionLoop, start: Block) -> BTreeSet<Block> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(block) = pending.pop() {
        if block != this.header && symbols.cfg.contains(this.id, block) && seen.insert(block) {
            pending.extend(&symbols.function[block].successors);
        }
    }
    seen
}

/// The values that `roots` are computed from, constants aside, as far as a short search finds them.
fn sources(function: &Function, roots: Vec<Value>) -> BTreeSet<Value> {
    const MAX_VALUES: usize = 256;
    let (mut seen, mut pending) = (BTreeSet::new(), std::collections::VecDeque::from(roots));
    while let Some(value) = pending.pop_front() {
        if seen.len() < MAX_VALUES && function.int(value).is_none() && seen.insert(value) {
            pending.extend(&function[value].operands);
        }
    }
    seen
}
