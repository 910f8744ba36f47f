//! From a region to its polyhedral model, and the premises that the model rests on.
//!
//! The model has two layers. [`Control`] knows the iteration domains and which dead ends can be
//! ruled out; that is enough to remove checks. A [`Scop`] adds the statements; that is needed to
//! reorder them.

mod accesses;
mod conditions;
mod control;
mod domains;
mod integers;
mod invariants;
mod params;
mod phis;
mod rows;
mod scalars;
mod scop;
mod shapes;
mod statements;
mod steps;
mod symbols;
mod trips;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

pub use control::Control;
use cranelift_entity::PrimaryMap;
pub use domains::{CounterData, natural};
use itertools::Itertools;
pub use params::{HoistedLoad, Params, Ratio, RowRange};
pub use rows::Rows;
pub use scop::{
    Cell, Effect, Element, Expr, Node, Scalar, ScalarData, Scop, Statement, Stmt, same_iteration,
};
pub use shapes::{Strides, degree};
pub use steps::Chunks;
use symbols::{Need, Needs};

use crate::ir::{CallKind, Def, Edge, Type, Value};
use crate::limits::Limit;
use crate::math::{Cond, Counter, Param, Set, SetExt};
use crate::refusal::{Refusal, Result};
use crate::region::Place;

/// What an assumption is for. The guard tests them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// The loops run, and long enough to repay the guard.
    Work,
    /// No dead end is reached.
    Bounds,
    /// Machine integers behave as exact ones.
    Wrap,
    /// The rows of a written array do not run into each other.
    Shape,
    /// What is written through one pointer is not accessed through another.
    Overlap,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// That `cond` holds all over `domain`, which is `[params] -> { [counters] }`.
pub struct Assumption {
    pub kind: Kind,
    pub place: Place,
    pub domain: Set,
    pub cond: Cond,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Write,
    Read,
    /// A load that the guard performs in the nest's stead.
    Hoisted,
}

/// An access at each point of `domain`.
pub struct Footprint {
    pub element: Element,
    pub role: Role,
    pub place: Place,
    pub domain: Set,
}

/// All that the guard must establish.
pub struct Premises {
    pub params: Params,
    pub counters: PrimaryMap<Counter, CounterData>,
    /// `[params] -> { [counters] }`: the iterations of each counter's loop.
    pub iterations: BTreeMap<Counter, Set>,
    /// `[params] -> { : }`
    pub context: Set,
    pub assumptions: Vec<Assumption>,
    pub footprints: Vec<Footprint>,
    /// The loads that the guard performs, and that the nest provably does not change.
    pub hoisted: BTreeSet<Value>,
    /// The parameters that every row of a table must agree on, each with the end of the loop over
    /// those rows, in the order in which the nest meets them.
    pub uniform: Vec<(Place, Param)>,
    /// Those of `uniform` that only checks depend on. Rows may differ in them, if each passes its checks.
    pub limits: BTreeSet<Param>,
    /// A call in the nest may write `errno`.
    pub sets_errno: bool,
    /// The written arrays. Empty if the fast path keeps the original order of its accesses.
    pub shapes: BTreeMap<Param, Strides>,
    /// What the branches on the way to the nest have established.
    pub facts: Vec<Cond>,
}

impl Control<'_> {
    /// The premises of a copy of the nest that merely lacks the removed checks.
    pub fn into_premises(mut self) -> Result<Premises> {
        let (function, region) = (self.symbols.function, self.symbols.region);
        let mut footprints = Vec::new();
        let may_change = |&load: &Value| !matches!(function[load].def, Def::Load { invariant: true, .. });
        if self.hoisted.iter().any(may_change) {
            for write in region.instructions(function).filter(|&value| function[value].def.is_write()) {
                let block = function[write].block.expect("a write is an instruction");
                let Some(domain) = self.symbols.domains.blocks.get(&block).cloned() else { continue };
                let written = match function[write].def {
                    Def::Store { .. } => self.element(write).map(|element| (element, domain)),
                    _ => self.sweep(write, Type::Int(8)).map(|sweep| (sweep.target, sweep.domain)),
                };
                let (element, domain) = written.map_err(|refusal| match refusal {
                    Refusal::Subscript(_) | Refusal::UnsupportedType(_) | Refusal::Opaque(_) => {
                        Refusal::Clobber(write)
                    }
                    other => other,
                })?;
                footprints.push(Footprint { element, role: Role::Write, place: region.place(write), domain });
            }
        }
        self.finish(footprints, BTreeMap::new())
    }

    /// The statements of the nest, and the premises of running them in any order that respects
    /// their dependences.
    pub fn into_scop(mut self) -> Result<(Scop, Premises)> {
        if let Some(branch) = self.obstacle {
            return Err(Refusal::DataDependent(branch));
        }
        let region = self.symbols.region;
        let statements::Translation { statements: translated, scalars, results } =
            statements::translate(&mut self)?;
        let context = self.symbols.domains.context.clone();
        let mut statements = Vec::new();
        for statement in translated {
            let domain = self.symbols.domains.inhabited(&statement.domain)?;
            statements.extend(domain.map(|domain| Statement { domain, ..statement }));
        }
        let shapes = shapes::recover(&mut statements, &context)?;

        // Taken before scalars go, while each access is still at the place of its instruction.
        let mut footprints = Vec::new();
        for statement in &statements {
            let roles = std::iter::once(Role::Write).chain(std::iter::repeat(Role::Read));
            for (element, role) in
                statement.cells().zip(roles).filter_map(|(cell, role)| Some((cell.as_element()?, role)))
            {
                let (place, domain) = (region.place(statement.origin), statement.domain.clone());
                footprints.push(Footprint { element: element.clone(), role, place, domain });
            }
        }
        let statements = scalars::simplify(statements, &scalars, &results, &context)?;
        Limit::Statements.check(statements.len())?;
        let scop = Scop::new(statements, scalars, results, context);
        Ok((scop, self.finish(footprints, shapes)?))
    }

    fn finish(
        mut self,
        mut footprints: Vec<Footprint>,
        shapes: BTreeMap<Param, Strides>,
    ) -> Result<Premises> {
        let (function, region) = (self.symbols.function, self.symbols.region);
        let facts = self.facts();
        let Control { symbols: symbols::Symbols { params, domains, .. }, claims, hoisted, uniform, .. } =
            self;
        for load in hoisted
            .iter()
            .copied()
            .filter(|&load| !matches!(function[load].def, Def::Load { invariant: true, .. }))
        {
            let params::HoistedLoad { base, offset, rows, .. } = params.loads[&load].clone();
            let element = Element { base, offset, subscripts: Vec::new(), ty: function[load].ty, align: 1 };
            let visited = rows.map_or(Cond::TRUE, |rows| Cond::between(rows.first, rows.counter, rows.last));
            let domain = Set::of(domains.context.context(), &visited);
            footprints.push(Footprint { element, role: Role::Hoisted, place: region.place(load), domain });
        }
        // The context may have narrowed since a domain was found to be inhabited.
        let runs: Vec<bool> =
            footprints.iter().map(|footprint| footprint.domain.meets(&domains.context)).try_collect()?;
        let footprints = footprints
            .into_iter()
            .zip(runs)
            .filter_map(|(footprint, runs)| runs.then_some(footprint))
            .collect();
        let limits = uniform
            .iter()
            .copied()
            .filter(|&param| region.feeds_only_checks(function, params.data[param].value))
            .collect();
        let loop_end = |param: Param| {
            let header =
                domains.counters[params.rows(param).expect("a uniform value has rows").counter].header;
            let latch = self.symbols.cfg.loops
                [self.symbols.cfg.innermost(header).expect("a header is in its loop")]
            .latches[0];
            region.place(function.terminator(latch))
        };
        let uniform = uniform
            .into_iter()
            .map(|param| (loop_end(param), param))
            .sorted_by_key(|&(end, param)| (end, params.available_from(param)))
            .collect();
        let sets_errno =
            region.instructions(function).any(|value| function[value].def.is_kind(CallKind::Math));
        let assumptions = claims.into_iter().filter_map(|claim| {
            let place = region.place(function.terminator(claim.block));
            Some(Assumption {
                kind: claim.kind,
                place,
                domain: domains.blocks.get(&claim.block)?.clone(),
                cond: claim.cond,
            })
        });
        let assumptions = assumptions.sorted_by_key(|assumption| assumption.place).collect();
        Ok(Premises {
            params,
            counters: domains.counters,
            iterations: domains.iterations,
            uniform,
            limits,
            sets_errno,
            context: domains.context,
            assumptions,
            footprints,
            hoisted,
            shapes,
            facts,
        })
    }

    /// The conditions of the nearest branches that every way to the nest goes through.
    fn facts(&mut self) -> Vec<Cond> {
        const MAX_BRANCHES: usize = 12;
        let symbols::Symbols { function, cfg, region, .. } = self.symbols;
        let header = region.root.header;
        let is_only_way_in = |edge: &Edge| {
            let others = function[edge.to].predecessors.iter().filter(|&&from| from != edge.from);
            cfg.dominates(edge.to, header) && others.into_iter().all(|&from| cfg.dominates(edge.to, from))
        };
        let edges = cfg.dominators(header).take(MAX_BRANCHES).flat_map(|block| function.edges_from(block));
        let facts = edges.filter(is_only_way_in).filter_map(|edge| {
            let mut needs = Needs::new();
            let cond = self.taken(edge, &mut needs)?;
            // The condition means what it says only where its needs are met.
            let unmet =
                needs.iter().map(|need| if let Need::Holds(holds) = need { Some(!holds) } else { None });
            Some(Cond::any(unmet.chain([Some(cond)]).collect::<Option<Vec<_>>>()?))
        });
        facts.collect()
    }
}
