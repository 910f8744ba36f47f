//! Where each loop, block and edge of a region runs.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::PrimaryMap;
use isl_bindings::Context;

use crate::ir::{Block, Edge, Value};
use crate::math::{Cond, Counter, Poly, Set, SetExt};
use crate::refusal::{Refusal, Result};
use crate::region::Loop;

#[derive(Clone)]
pub struct CounterData {
    pub header: Block,
    /// The induction that the counter follows, if any. It lends its name.
    pub phi: Option<Value>,
    /// The value in the first iteration, in terms of outer counters.
    pub start: Poly,
    /// The value in the last iteration, where that has a closed form.
    pub last: Option<Poly>,
}

/// Each domain is `[params] -> { [enclosing counters] }`, and means something only in `context`.
#[derive(Clone)]
pub struct Domains {
    /// `[params] -> { : }`: the ordinary case, which the guard tests. Loops end, and are not skipped
    /// for all iterations of the loops around them.
    pub context: Set,
    pub counters: PrimaryMap<Counter, CounterData>,
    pub counter_of: BTreeMap<Loop, Counter>,
    /// The values that each counter takes.
    pub iterations: BTreeMap<Counter, Set>,
    /// A block or edge that the walk has passed and that is missing here never runs.
    pub blocks: BTreeMap<Block, Set>,
    /// An edge out of a loop is in the space of the loop around that one.
    pub edges: BTreeMap<Edge, Set>,
    /// The blocks that run at every point of their domains. Past a branch on data, a domain is only
    /// an upper bound.
    pub exact: BTreeSet<Block>,
    /// The blocks whose outgoing edges are all decided.
    pub walked: BTreeSet<Block>,
}

impl Domains {
    pub fn new(isl: &Context) -> Self {
        let (counters, counter_of, iterations, blocks, edges, exact, walked) = Default::default();
        Self { context: Set::universe(isl), counters, counter_of, iterations, blocks, edges, exact, walked }
    }

    /// `set` in its simplest form, or `None` if it is empty, both within the context.
    pub fn inhabited(&self, set: &Set) -> Result<Option<Set>> {
        let within = set.intersect(&self.context).simplify();
        Ok(if within.is_empty()? { None } else { Some(within.gist(&self.context).simplify()) })
    }

    /// Narrows the context.
    pub fn assume(&mut self, cond: &Cond) -> Result<()> {
        self.context = natural(&self.context.and(cond))?.ok_or(Refusal::NeverPasses)?;
        Ok(())
    }
}

/// The cases of a parameter set that need no negative parameter, or all if each does.
///
/// It reads `n != 0` as `n > 0`, which keeps sets convex. `None` if the set is empty.
pub fn natural(set: &Set) -> Result<Option<Set>> {
    let set = set.simplify();
    if set.is_empty()? {
        return Ok(None);
    }
    if set.disjunct_count()? == 1 {
        return Ok(Some(set));
    }
    let signs = Cond::all(set.variables().iter().map(|variable| Cond::le(0, variable.clone())));
    let mut kept = Vec::new();
    for piece in set.pieces()? {
        if !piece.and(&signs).is_empty()? {
            kept.push(piece);
        }
    }
    Ok(Some(kept.into_iter().reduce(|a, b| a.union(&b)).unwrap_or(set)))
}
