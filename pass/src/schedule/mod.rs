//! From a SCoP to a plan: order, tiles, lanes, register tiles and packing.
//!
//! `planner` searches for a [`Schedule`], `check` tests it against the dependences, and `lower`
//! turns it into a [`Plan`].

mod check;
mod cost;
mod dependences;
mod kernel;
mod lower;
mod packing;
pub mod plan;
mod planner;
mod scan;
mod tree;
mod work;

use std::collections::BTreeMap;

use itertools::Itertools;
use plan::Plan;
use planner::{Planner, WORTHWHILE};
pub use tree::Schedule;
pub use work::least_iterations;

use crate::guard::{Demands, magnitude};
use crate::ir::Function;
use crate::model::{Premises, Scop, scope};
use crate::options::Options;
use crate::refusal::{Refusal, Result};
use crate::target::Target;

/// What the choice of a schedule depends on, beside the statements.
pub struct Setting<'a> {
    pub function: &'a Function,
    pub premises: &'a Premises,
    pub target: Target,
    pub options: Options,
}

impl Setting<'_> {
    fn may_allocate(&self) -> bool {
        self.target.has_heap && !self.options.no_heap
    }

    /// The side of a cache tile.
    fn tile(&self) -> i128 {
        if self.options.small_tiles { 3 } else { 32 }
    }

    /// How many iterations of a distributed loop share the arrays of its scalars.
    fn strip(&self) -> i128 {
        if self.options.small_tiles { 29 } else { 384 }
    }
}

pub struct Scheduled {
    pub schedule: Schedule,
    pub plan: Plan,
    pub demands: Demands,
}

/// Fails with [`Refusal::NoGain`] if the source's order is as good as any.
pub fn schedule(scop: &Scop, setting: &Setting) -> Result<Scheduled> {
    let scopes = scop
        .scalars
        .keys()
        .map(|scalar| (scalar, scope(scop.statements.values(), scalar).to_vec()))
        .collect();
    let dependences = dependences::summarise(scop, &dependences::conflicts(scop, &scopes)?)?;
    let trips = work::expected_trips(setting.premises)?;
    let mut planner = Planner { scop, setting, dependences: &dependences, trips, memo: BTreeMap::new() };
    let all = scop.statements.keys().collect_vec();
    let best = planner.best(&all, 0)?;
    if best.cost >= planner.original(&all, 0)?.cost * WORTHWHILE {
        return Err(Refusal::NoGain);
    }

    let schedule = best.schedule;
    let privacy = schedule.privacy(scop);
    check::check(scop, &schedule, &privacy)?;
    let plan = lower::lower(scop, setting, &schedule, &privacy)?;
    if plan
        .exact_values()
        .into_iter()
        .any(|value| magnitude(value, &setting.premises.params) > i128::from(i64::MAX / 2))
    {
        return Err(Refusal::NoGain);
    }
    let demands = Demands {
        work: work::threshold(scop, setting, &schedule)?,
        values: plan.exact_values().into_iter().cloned().collect(),
    };
    Ok(Scheduled { schedule, plan, demands })
}
