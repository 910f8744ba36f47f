//! The walk that gives each block its iteration domain, and turns dead ends into assumptions.
//!
//! # Why the domains can be trusted
//!
//! Each domain is computed as if every assumption met so far holds. Suppose that the guard passes,
//! and take the first moment at which a run breaks an assumption. Up to that moment the model is
//! exact, so the moment lies in the domain recorded with that assumption. But the guard has tested
//! the assumption over that whole domain. So there is no such moment, and no dead end is reached.

use std::collections::BTreeSet;

use isl_bindings::Context;
use itertools::Itertools;

use super::domains::Domains;
use super::rows::Rows;
use super::steps::Chunks;
use super::symbols::{Need, Needs, Symbols};
use super::{Kind, trips};
use crate::ir::{Block, Edge, Function, Value};
use crate::limits::Limit;
use crate::math::{Cond, Param, Set, SetExt};
use crate::refusal::{Refusal, Result};
use crate::region::{Cfg, Item, Region, RegionLoop};

/// That `cond` holds each time `block` runs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    pub block: Block,
    pub kind: Kind,
    pub cond: Cond,
}

/// The control flow of a region, as far as it follows from counters and parameters.
#[derive(Clone)]
pub struct Control<'a> {
    pub(super) symbols: Symbols<'a>,
    pub(super) claims: BTreeSet<Claim>,
    /// The hoisted loads that the model relies on.
    pub(super) hoisted: BTreeSet<Value>,
    /// The dead ends that the assumptions rule out.
    pub removed: Vec<Edge>,
    /// The first check or exit that depends on data.
    pub obstacle: Option<Value>,
    /// The blocks that end in a branch on data, both ways of which stay in the loop.
    pub(super) forks: BTreeSet<Block>,
    /// The blocks that a fork may bypass.
    pub(super) conditional: BTreeSet<Block>,
    /// The parameters that stand for a value that every row of a table must have.
    pub(super) uniform: BTreeSet<Param>,
}

impl<'a> Control<'a> {
    pub fn new(
        function: &'a Function,
        cfg: &'a Cfg,
        region: &'a Region,
        isl: &Context,
        rows: Rows,
        chunks: Chunks,
    ) -> Result<Self> {
        let symbols = Symbols::new(function, cfg, region, Domains::new(isl), rows, chunks);
        let (claims, hoisted, removed, obstacle, forks, conditional, uniform) = Default::default();
        let mut control =
            Control { symbols, claims, hoisted, removed, obstacle, forks, conditional, uniform };
        control.walk_loop(&region.root, &Set::universe(isl))?;
        Ok(control)
    }

    /// The edges that the fast path may take. Each leads out of the region, or to another of them.
    pub fn possible_edges(&self) -> Result<BTreeSet<Edge>> {
        let Symbols { region, ref domains, .. } = self.symbols;
        let mut edges: BTreeSet<Edge> = domains.edges.keys().copied().collect();
        // An assumption may empty a block after the edges into it were found possible.
        for &block in region.blocks.iter().rev() {
            if !edges.iter().any(|edge| edge.from == block) {
                edges.retain(|edge| edge.to != block);
            }
        }
        // If that has emptied a loop's header, the loop's other blocks are out of reach.
        let mut reached = BTreeSet::from([region.root.header]);
        for block in &region.blocks {
            if reached.contains(block) {
                reached.extend(edges.iter().filter(|edge| edge.from == *block).map(|edge| edge.to));
            }
        }
        edges.retain(|edge| reached.contains(&edge.from));
        let goes_on =
            |block: &Block| !reached.contains(block) || edges.iter().any(|edge| edge.from == *block);
        if region.blocks.iter().all(goes_on) { Ok(edges) } else { Err(Refusal::NeverPasses) }
    }

    /// Makes the needs of a result into assumptions, where `block` uses it.
    pub(super) fn rely_on(&mut self, needs: Needs, block: Block) -> Result<()> {
        for need in needs {
            let (block, cond) = match need {
                Need::Holds(cond) | Need::Above(_, cond) => (block, cond),
                Need::HoldsIn(block, cond) => (block, cond),
                Need::Uniform(param) => {
                    self.uniform.insert(param);
                    continue;
                }
                Need::Unchanged(load) => {
                    if let (true, Some((_, reached))) =
                        (self.hoisted.insert(load), &self.symbols.params.loads[&load].reached)
                    {
                        self.symbols.domains.assume(reached)?;
                    }
                    continue;
                }
            };
            self.claims.extend(cond.into_conjuncts().into_iter().map(|cond| Claim {
                block,
                kind: Kind::Wrap,
                cond,
            }));
        }
        Ok(())
    }

    /// When control takes a conditional edge.
    pub(super) fn taken(&mut self, edge: Edge, needs: &mut Needs) -> Option<Cond> {
        let Symbols { function, cfg, region, .. } = self.symbols;
        let (value, truth) = function.edge_condition(edge)?;
        let mut cond = self.symbols.cond_in(value, Some(edge.from), needs)?;
        // A check may stay flat, since it bounds no domain.
        let ways = function.edges_from(edge.from).collect_vec();
        if !cond.is_affine() && !ways.iter().any(|way| region.dead_ends.contains(way)) {
            let is_exit = cfg
                .innermost(edge.from)
                .is_some_and(|this| ways.iter().any(|way| !cfg.contains(this, way.to)));
            let affine =
                self.symbols.attempt(needs, |this, needs| this.without_strides(&cond, value, is_exit, needs));
            cond = affine.unwrap_or(cond);
        }
        Some(if truth { cond } else { !&cond })
    }

    /// Whether a block runs at every point of its domain.
    pub(super) fn is_exact(&self, block: Block) -> bool {
        self.obstacle.is_none() && !self.conditional.contains(&block)
    }

    fn note_if_conditional(&mut self, this: &RegionLoop, block: Block) {
        let is_conditional = if block != this.header && self.symbols.cfg.dominates(block, this.latch) {
            self.conditional.contains(&this.header)
        } else {
            self.symbols
                .edges_into(block)
                .any(|edge| self.forks.contains(&edge.from) || self.conditional.contains(&edge.from))
        };
        self.conditional.extend(is_conditional.then_some(block));
    }

    fn walk_loop(&mut self, this: &RegionLoop, entry: &Set) -> Result<()> {
        self.symbols.forget_failures();
        self.note_if_conditional(this, this.header);
        let counter = self.symbols.enter_loop(this);
        let trips = trips::count(self, this, counter, entry)?;
        for item in &this.body {
            match item {
                Item::Block(block) => {
                    let domain = if *block == this.header {
                        Some(trips.iterations.clone())
                    } else {
                        self.arriving(*block)?
                    };
                    self.note_if_conditional(this, *block);
                    let is_exact = self.is_exact(*block);
                    self.symbols.domains.exact.extend(is_exact.then_some(*block));
                    if let Some(domain) = domain {
                        Limit::Disjuncts.check(domain.disjunct_count()?)?;
                        self.symbols.domains.blocks.insert(*block, domain.clone());
                        self.symbols.forget_failures();
                        self.leave_block(this, &trips, *block, &domain)?;
                    }
                    self.symbols.domains.walked.insert(*block);
                }
                Item::Loop(inner) => match self.arriving(inner.header)? {
                    Some(entry) => self.walk_loop(inner, &entry)?,
                    None => self.symbols.domains.walked.extend(self.symbols.cfg.blocks(inner.id)),
                },
            }
        }
        self.symbols.domains.counters[counter].last = trips.last;
        Ok(())
    }

    /// The union of the edges into a block that the walk has passed.
    fn arriving(&self, to: Block) -> Result<Option<Set>> {
        let domains = &self.symbols.domains;
        let edges = self.symbols.edges_into(to).map(|edge| &domains.edges[&edge]);
        match edges.exactly_one() {
            Ok(only) => Ok(Some(only.clone())),
            Err(several) => {
                several.cloned().reduce(|a, b| a.union(&b)).map_or(Ok(None), |all| domains.inhabited(&all))
            }
        }
    }

    fn leave_block(
        &mut self,
        this: &RegionLoop,
        trips: &trips::Trips,
        block: Block,
        domain: &Set,
    ) -> Result<()> {
        let function = self.symbols.function;
        let edges = function.edges_from(block).collect_vec();
        let mut needs = Needs::new();
        let decided = match edges[..] {
            [only] => Some(vec![(only, domain.clone())]),
            [first, second] => match self.taken(first, &mut needs) {
                Some(cond) => self.branch(this, trips, [(first, cond.clone()), (second, !&cond)], domain)?,
                None => None,
            },
            _ => None,
        };
        let taken = match decided {
            Some(taken) => {
                self.rely_on(needs, block)?;
                taken
            }
            None => {
                let stays = |edge: &Edge| {
                    self.symbols.cfg.contains(this.id, edge.to) && function.edge_condition(*edge).is_some()
                };
                if edges.iter().all(stays) {
                    self.forks.insert(block);
                } else {
                    self.obstacle.get_or_insert(function.terminator(block));
                }
                let bound = |edge| if this.exits.contains(&edge) { &trips.entry } else { domain };
                edges.iter().map(|&edge| (edge, bound(edge).clone())).collect()
            }
        };
        self.symbols.domains.edges.extend(taken);
        Ok(())
    }

    /// The edges of a two-way branch that may be taken, with their domains. `None` if unknown.
    fn branch(
        &mut self,
        this: &RegionLoop,
        trips: &trips::Trips,
        mut ways: [(Edge, Cond); 2],
        domain: &Set,
    ) -> Result<Option<Vec<(Edge, Set)>>> {
        let region = self.symbols.region;
        ways.sort_by_key(|(edge, _)| region.dead_ends.contains(edge) || this.exits.contains(edge));
        let [(onward, passes), (other, _)] = &ways;
        if region.dead_ends.contains(other) {
            let claims = passes.clone().into_conjuncts().into_iter();
            self.claims.extend(claims.map(|cond| Claim { block: other.from, kind: Kind::Bounds, cond }));
            self.removed.push(*other);
            return Ok(Some(vec![(*onward, domain.clone())]));
        }
        let is_exit = this.exits.contains(other);
        if !passes.is_affine() || (is_exit && !trips.counted_exits.contains(other)) {
            return Ok(None);
        }
        if !is_exit
            && passes.is_invariant()
            && let Some((edge, cond)) =
                ways.iter().find(|(edge, _)| trips::is_size_test(&self.symbols, this, *edge))
            && !self.symbols.domains.context.and(cond).is_empty()?
        {
            self.symbols.domains.assume(cond)?;
            return Ok(Some(vec![(*edge, domain.clone())]));
        }
        let mut taken = Vec::new();
        for (edge, cond) in &ways {
            let set = match this.exits.contains(edge) {
                true if this.exits.len() == 1 => Some(trips.entry.clone()),
                true => self
                    .symbols
                    .domains
                    .inhabited(&domain.and(cond).exists(|v| v.as_counter() == Some(trips.counter)))?,
                false if edge.to == this.header => Some(domain.clone()),
                false => self.symbols.domains.inhabited(&domain.and(cond))?,
            };
            taken.extend(set.map(|set| (*edge, set)));
        }
        Ok(Some(taken))
    }
}
