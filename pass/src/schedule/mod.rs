//! From a SCoP to a plan: order, tiles, lanes, register tiles and packing.
//!
//! `planner` searches for a [`Schedule`], `check` tests it against the dependences, and `lower`
//! turns it into a [`Plan`].

mod bands;
mod blocks;
mod check;
mod cost;
mod dependences;
mod distribution;
mod expansion;
mod kernel;
mod lanes;
mod lower;
mod masks;
mod packing;
mod pivots;
pub mod plan;
mod planner;
mod recast;
mod reductions;
mod scan;
mod staging;
mod strides;
mod threads;
mod time_tiles;
mod tree;
mod vectors;
mod walk;
mod wavefront;
mod work;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use cranelift_entity::EntityRef;
pub use dependences::{SINK, SOURCE, conflicts};
use itertools::Itertools;
use plan::{Code, Plan};
use planner::{Facts, Planner, WORTHWHILE};
pub use recast::Technique;
pub use tree::Schedule;
pub use work::least_iterations;

use crate::guard::{Demands, magnitude};
use crate::ir::Function;
use crate::math::{Atom, Cond, Counter, Poly};
use crate::model::{Kind, Premises, Scop};
use crate::options::Options;
use crate::refusal::{Refusal, Result};
use crate::target::Target;

/// What the choice of a schedule depends on, beside the statements.
pub struct Setting<'a> {
    pub function: &'a Function,
    pub premises: &'a Premises,
    pub target: Target,
    pub options: Options,
    counters: Cell<usize>,
}

impl<'a> Setting<'a> {
    pub fn new(function: &'a Function, premises: &'a Premises, target: Target, options: Options) -> Self {
        Self { function, premises, target, options, counters: Cell::new(premises.counters.len()) }
    }

    fn may_allocate(&self) -> bool {
        self.target.has_heap && !self.options.no_heap
    }

    /// The size of a tile, or its size in tests that are to reach every edge with small inputs.
    fn size(&self, usual: i128, small: i128) -> i128 {
        if self.options.small_tiles { small } else { usual }
    }

    fn new_counter(&self) -> Counter {
        Counter::new(self.counters.replace(self.counters.get() + 1))
    }
}

pub struct Scheduled {
    pub schedule: Schedule,
    pub plan: Plan,
    pub demands: Demands,
    /// They hold for any target.
    facts: Rc<Facts>,
}

/// Fails with [`Refusal::NoGain`] if the source's order is as good as any.
pub fn schedule(scop: &Scop, setting: &Setting) -> Result<Scheduled> {
    if scop.statements.is_empty() {
        return Err(Refusal::NoGain);
    }
    let all = scop.statements.keys().collect_vec();
    search(scop, setting, Rc::new(Facts::new(scop, &all, conflicts(scop, setting.function)?)?))
}

/// Another plan for a nest that has one. Fails with [`Refusal::NoGain`] if the nest is too light to
/// repay the code, or if wider vectors would do nothing for its heaviest statement.
pub fn for_newer_cpu(scop: &Scop, setting: &Setting, first: &Scheduled) -> Result<Scheduled> {
    let trips = &first.facts.trips;
    if !work::may_be_heavy(scop, setting, &first.schedule, trips)? {
        return Err(Refusal::NoGain);
    }
    let scheduled = search(scop, setting, Rc::clone(&first.facts))?;
    if work::is_in_vectors(scop, &scheduled.schedule, trips) { Ok(scheduled) } else { Err(Refusal::NoGain) }
}

fn search(scop: &Scop, setting: &Setting, facts: Rc<Facts>) -> Result<Scheduled> {
    let all = scop.statements.keys().collect_vec();
    // The variants of the nest, each with the test that selects it, the most special last.
    let special = strides::specialise(scop, setting);
    let variants =
        [(scop, Cond::TRUE)].into_iter().chain(special.iter().map(|(scop, test)| (scop, test.clone())));
    let plan = RefCell::new(Plan::new(scop, setting.may_allocate()));
    let (mut chosen, mut body) = (None, Code::NOTHING);
    let (mut applies, mut numbered) = (Cond::FALSE, BTreeMap::new());
    for (variant, test) in variants {
        let mut planner = Planner::new(variant, setting, &facts);
        let best = planner.best(&all, 0)?;
        let schedule = match setting.options.threads && setting.may_allocate() {
            true => threads::share(variant, &best.schedule, &facts.conflicts)?,
            false => best.schedule,
        };
        // Threads are a gain in themselves. So is knowing a stride, since LLVM can then vectorise.
        let has_threads = schedule.walk().iter().any(|node| matches!(node, Schedule::Threads(..)));
        if test == Cond::TRUE
            && !has_threads
            && best.cost >= planner.original(&all, 0)?.cost * WORTHWHILE
            && !work::gains_from_width(variant, setting, &schedule, &facts.trips)?
        {
            continue;
        }
        check::check(variant, &schedule, &facts.conflicts)?;
        let code = lower::lower(variant, setting, &schedule, &plan)?;
        body = if chosen.is_some() { Code::either(test.clone(), code, body) } else { code };
        applies = Cond::any([applies, test.clone()]);
        numbered.extend(recast::tile_numbers(&schedule)?);
        chosen = Some(schedule);
    }
    let mut plan = plan.into_inner();
    plan.body = body;
    let schedule = chosen.ok_or(Refusal::NoGain)?;
    if may_overflow(&plan, &numbered, setting) {
        return Err(Refusal::NoGain);
    }
    let demands = Demands {
        work: work::threshold(scop, setting, &schedule, &facts.trips)?,
        tests: vec![(Kind::Shape, applies)],
        values: plan.exact_values().into_iter().cloned().collect(),
    };
    Ok(Scheduled { schedule, plan, demands, facts })
}

/// `numbered` bounds the counters that number tiles, which are far smaller than other counters.
fn may_overflow(plan: &Plan, numbered: &BTreeMap<Counter, Poly>, setting: &Setting) -> bool {
    let bound =
        |atom: &Atom| if let Atom::Counter(counter) = atom { numbered.get(counter).cloned() } else { None };
    let is_large = |value: &Poly| magnitude(value, &setting.premises.params) > i128::from(i64::MAX / 2);
    plan.exact_values().into_iter().any(|value| is_large(value) && is_large(&value.substitute(&bound)))
}
