//! The stages in order, and the choice of which nests to take.
//!
//! There are two kinds of fast path. A nest with a model and a better order is *rescheduled*. Any
//! other nest may still get a copy from which its checks are *removed*. A nest that gets neither
//! is split into its inner nests, which get their own chance.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use isl_bindings::Context;
use itertools::Itertools;

use crate::guard::{Demands, Guard};
use crate::ir::{Block, Edge, Function};
use crate::limits::Limit;
use crate::math::Cond;
use crate::model::{Chunks, Control, Premises, Rows, Scop};
use crate::options::Options;
use crate::refusal::{Refusal, Result};
use crate::region::{Cfg, Loop, Region, Returning};
use crate::schedule::{self, Scheduled, Setting};
use crate::target::Target;

/// What becomes of one nest.
pub struct Outcome {
    pub header: Block,
    pub result: Result<Rewrite>,
}

pub struct Rewrite {
    pub region: Region,
    pub premises: Premises,
    pub guard: Guard,
    /// The dead ends that the fast path does not have.
    pub removed: Vec<Edge>,
    pub fast_path: FastPath,
}

pub enum FastPath {
    Rescheduled(Box<Rescheduled>),
    /// The original's blocks with only these edges, and why it was not rescheduled.
    Unchecked(BTreeSet<Edge>, Refusal),
}

pub struct Rescheduled {
    pub scop: Scop,
    /// For the function's own target.
    pub scheduled: Scheduled,
    /// The newest first.
    pub versions: Vec<Version>,
}

/// The same statements, planned for a newer CPU.
pub struct Version {
    pub target: Target,
    /// What this plan demands beyond the nest's guard.
    pub guard: Guard,
    pub scheduled: Scheduled,
}

impl Rewrite {
    pub fn is_rescheduled(&self) -> bool {
        matches!(self.fast_path, FastPath::Rescheduled(_))
    }

    /// The dead ends that the fast path still has.
    pub fn kept(&self) -> impl Iterator<Item = &Edge> {
        let is_kept =
            |edge: &&Edge| matches!(&self.fast_path, FastPath::Unchecked(edges, _) if edges.contains(edge));
        self.region.dead_ends.iter().filter(is_kept)
    }
}

/// A copy without checks must run this many iterations to repay its guard.
const UNCHECKED_ITERATIONS: i128 = 32;

/// All that the plans for a function depend on. It holds nothing of LLVM's, so any thread may plan.
pub struct Input {
    pub function: Function,
    pub cfg: Cfg,
    pub returning: Returning,
    pub target: Target,
    /// The CPUs that heavy nests get versions for.
    pub newer_targets: Vec<Target>,
    pub options: Options,
}

/// What becomes of an outermost nest and its parts.
pub struct Planned {
    pub outcomes: Vec<Outcome>,
    /// In isl operations.
    pub spent: u64,
}

impl Input {
    /// Plans the loops of a nest that this pass has not seen before, with so many isl operations at most.
    pub fn plan(&self, nest: Loop, budget: u64) -> Planned {
        let mut pipeline = Pipeline { input: self, function: &self.function, cfg: &self.cfg, budget };
        let outcomes = contain(|| Ok(pipeline.choose(nest))).unwrap_or_else(|fault| {
            vec![Outcome { header: self.cfg.loops[nest].header, result: Err(fault) }]
        });
        Planned { outcomes, spent: budget - pipeline.budget }
    }
}

struct Pipeline<'a> {
    input: &'a Input,
    function: &'a Function,
    cfg: &'a Cfg,
    /// The isl operations that the function has left.
    budget: u64,
}

/// Runs `work`, and turns a panic into a refusal.
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(Refusal::Internal(text.unwrap_or("panic").into()))
    })
}

impl Pipeline<'_> {
    fn choose(&mut self, nest: Loop) -> Vec<Outcome> {
        let cfg = self.cfg;
        let mut outcomes = Vec::new();
        // Nests that are too deep are passed over in a loop, so that the recursion stays shallow.
        let mut pending = vec![nest];
        while let Some(nest) = pending.pop() {
            let data = &cfg.loops[nest];
            if data.latches.iter().any(|&latch| self.function[latch].marked) {
                continue;
            }
            match Limit::Depth.check(data.size.depth) {
                Ok(()) => outcomes.extend(self.choose_within_limits(nest)),
                Err(refusal) => {
                    outcomes.extend(
                        data.parent
                            .is_none()
                            .then_some(Outcome { header: data.header, result: Err(refusal) }),
                    );
                    pending.extend(data.children.iter().rev());
                }
            }
        }
        outcomes
    }

    fn choose_within_limits(&mut self, nest: Loop) -> Vec<Outcome> {
        let data = &self.cfg.loops[nest];
        let is_marked =
            |each: Loop| self.cfg.loops[each].latches.iter().any(|&latch| self.function[latch].marked);
        if self.cfg.nest(nest).into_iter().any(is_marked) {
            return data.children.iter().flat_map(|&child| self.choose(child)).collect();
        }
        let whole = Outcome { header: data.header, result: self.within_budget(nest) };
        let is_final = match &whole.result {
            Ok(Rewrite { fast_path: FastPath::Rescheduled(_), .. }) => true,
            // The whole nest had a model, so its parts have no better order either.
            Ok(Rewrite { fast_path: FastPath::Unchecked(_, why), region, removed, .. }) => {
                *why == Refusal::NoGain && removed.len() == region.dead_ends.len()
            }
            Err(refusal) => *refusal == Refusal::Exceeds(Limit::FunctionOperations),
        };
        if is_final {
            return vec![whole];
        }
        let parts = data.children.iter().flat_map(|&child| self.choose(child)).collect_vec();
        let gain = |outcomes: &[Outcome]| {
            let rewrites = outcomes.iter().filter_map(|outcome| outcome.result.as_ref().ok());
            let rescheduled = rewrites.clone().filter(|rewrite| rewrite.is_rescheduled()).count();
            (rescheduled, rewrites.map(|rewrite| self.hot_checks(&rewrite.removed).count()).sum::<usize>())
        };
        // An inner loop that nearly lost its checks tells the author more than the whole nest's refusal.
        let is_refused = whole.result.is_err();
        let is_notable = |outcome: &Outcome| match outcome.result {
            Err(Refusal::Internal(_)) => true,
            Err(Refusal::GuardRepeats(_)) => is_refused,
            _ => false,
        };
        if gain(&parts) <= gain(std::slice::from_ref(&whole)) {
            return std::iter::once(whole).chain(parts.into_iter().filter(is_notable)).collect();
        }
        let why_not = whole.result.and_then(|rewrite| match rewrite.fast_path {
            FastPath::Unchecked(_, why) => Err(why),
            FastPath::Rescheduled(_) => unreachable!("a rescheduled nest is final"),
        });
        std::iter::once(Outcome { header: data.header, result: why_not }).chain(parts).collect()
    }

    fn within_budget(&mut self, nest: Loop) -> Result<Rewrite> {
        if self.budget == 0 {
            return Err(Refusal::Exceeds(Limit::FunctionOperations));
        }
        let region = contain(|| Region::new(self.function, self.cfg, &self.input.returning, nest))?;
        let rescheduled = if self.cfg.loops[nest].size.depth > 1 {
            self.attempt(|this, isl| this.reschedule(&region, isl))
        } else {
            Err(Refusal::NoGain)
        };
        let (premises, guard, removed, fast_path) = match rescheduled {
            Ok(parts) => parts,
            Err(fault @ Refusal::Internal(_)) => return Err(fault),
            Err(why) if self.hot_checks(&region.dead_ends).next().is_none() => {
                let has_checks = !region.dead_ends.is_empty();
                return Err(if why == Refusal::NoGain && has_checks { Refusal::ColdChecks } else { why });
            }
            Err(why) => self.attempt(|this, isl| this.remove_checks(&region, why, isl))?,
        };
        let mut rewrite = Rewrite { region, premises, guard, removed, fast_path };
        if let FastPath::Rescheduled(rescheduled) = &mut rewrite.fast_path {
            rescheduled.versions = self.versions(rescheduled, &rewrite.premises, &rewrite.guard)?;
        }
        Ok(rewrite)
    }

    /// Plans a heavy nest again for each newer CPU. The function does not pay for that, so versions
    /// never cost another nest its fast path.
    fn versions(
        &self,
        Rescheduled { scop, scheduled, .. }: &Rescheduled,
        premises: &Premises,
        guard: &Guard,
    ) -> Result<Vec<Version>> {
        let mut versions = Vec::new();
        for &target in &self.input.newer_targets {
            scop.context.context().renew(Limit::NestOperations.value() as u64);
            let setting = Setting::new(self.function, premises, target, self.input.options);
            match contain(|| schedule::for_newer_cpu(scop, &setting, scheduled)) {
                Ok(scheduled) => {
                    let guard = guard.beyond(&premises.params, &scheduled.demands);
                    versions.push(Version { target, guard, scheduled });
                }
                Err(fault @ Refusal::Internal(_)) => return Err(fault),
                Err(_) => {}
            }
        }
        Ok(versions)
    }

    /// Gives `work` an isl context of its own, and charges the function for what it uses.
    fn attempt<T>(&mut self, work: impl FnOnce(&Self, &Context) -> Result<T>) -> Result<T> {
        let isl = Context::new(self.budget.min(Limit::NestOperations.value() as u64));
        let result = contain(|| work(self, &isl));
        self.budget = self.budget.saturating_sub(isl.spent());
        match result {
            Err(Refusal::Exceeds(Limit::NestOperations)) if self.budget == 0 => {
                Err(Refusal::Exceeds(Limit::FunctionOperations))
            }
            other => other,
        }
    }

    fn reschedule(&self, region: &Region, isl: &Context) -> Result<(Premises, Guard, Vec<Edge>, FastPath)> {
        let &Input { ref function, ref cfg, target, options, .. } = self.input;
        let rows = if cfg.loops[region.root.id].size.depth >= 3 { Rows::Scanned } else { Rows::Opaque };
        let control = Control::new(function, cfg, region, isl, rows, Chunks::Whole)?;
        let removed = control.removed.clone();
        let (scop, premises) = control.into_scop()?;
        let scheduled = schedule::schedule(&scop, &Setting::new(function, &premises, target, options))?;
        let guard = Guard::new(function, &premises, &scheduled.demands)?;
        Ok((
            premises,
            guard,
            removed,
            FastPath::Rescheduled(Box::new(Rescheduled { scop, scheduled, versions: Vec::new() })),
        ))
    }

    fn remove_checks(
        &self,
        region: &Region,
        why: Refusal,
        isl: &Context,
    ) -> Result<(Premises, Guard, Vec<Edge>, FastPath)> {
        let Self { function, cfg, .. } = *self;
        let rows = if cfg.loops[region.root.id].size.depth >= 2 { Rows::Scanned } else { Rows::Opaque };
        let control = Control::new(function, cfg, region, isl, rows, Chunks::Ragged)?;
        let removed = control.removed.clone();
        let Some(hottest) = self.hot_checks(&removed).max_by_key(|edge| cfg.enclosing(edge.from).count())
        else {
            return Err(control
                .obstacle
                .filter(|_| why == Refusal::NoGain)
                .map_or(why, Refusal::DataDependent));
        };
        // A guard that runs again and again pays only if LLVM can then vectorise the loop.
        if let (Some(branch), Some(_)) = (control.obstacle, cfg.loops[region.root.id].parent) {
            return Err(Refusal::GuardRepeats(branch));
        }
        let why = control.obstacle.filter(|_| why == Refusal::NoGain).map_or(why, Refusal::DataDependent);
        let edges = control.possible_edges()?;
        let premises = control.into_premises()?;
        let guard = match Guard::proved(function, &premises)? {
            Some(guard) => guard,
            None => {
                let headers = cfg.enclosing(hottest.from).map(|each| cfg.loops[each].header).collect_vec();
                let loops = premises
                    .counters
                    .keys()
                    .filter(|&c| headers.contains(&premises.counters[c].header))
                    .unique_by(|&c| premises.counters[c].header)
                    .collect_vec();
                let domain = premises.iterations[loops.last().expect("a check is in a loop")]
                    .intersect(&premises.context);
                let work = match self.input.options.no_threshold {
                    true => Cond::TRUE,
                    false => schedule::least_iterations(&loops, &domain, UNCHECKED_ITERATIONS)?,
                };
                Guard::new(function, &premises, &Demands { work, tests: Vec::new(), values: Vec::new() })?
            }
        };
        Ok((premises, guard, removed, FastPath::Unchecked(edges, why)))
    }

    /// The checks whose removal pays: those in an innermost loop that does not call in each iteration.
    fn hot_checks<'e>(&'e self, checks: &'e [Edge]) -> impl Iterator<Item = &'e Edge> {
        checks.iter().filter(|edge| {
            let data = &self.cfg.loops[self.cfg.innermost(edge.from).expect("a check is in a loop")];
            let always = data.own_blocks.iter().filter(|&&block| self.cfg.dominates(block, data.latches[0]));
            let mut instructions = always.flat_map(|&block| &self.function[block].instructions);
            data.children.is_empty() && !instructions.any(|&value| self.function[value].def.is_call())
        })
    }
}

#[cfg(test)]
mod tests {
    use pretty_assertions::assert_eq;

    use super::*;

    #[test]
    fn a_panic_becomes_a_refusal() {
        let refusal = contain::<()>(|| panic!("a fault in stage {}", 2));
        assert_eq!(refusal, Err(Refusal::Internal("a fault in stage 2".into())));
    }
}
