//! From a SCoP to a plan: order, tiles, lanes, register tiles and packing.
//!
//! `planner` searches for a [`Schedule`], `check` tests it against the dependences, and `lower`
//! turns it into a [`Plan`].

mod check;
mod cost;
mod dependences;
mod jam;
mod kernel;
mod lower;
mod masks;
mod packing;
pub mod plan;
mod planner;
mod scan;
mod strides;
mod tree;
mod work;

use std::collections::BTreeMap;

use itertools::Itertools;
use plan::{Code, Plan};
use planner::{Planner, WORTHWHILE};
pub use tree::Schedule;
pub use work::least_iterations;

use crate::guard::{Demands, magnitude};
use crate::ir::Function;
use crate::math::Cond;
use crate::model::{Kind, Premises, Scop, scope};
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

    fn tile(&self) -> i128 {
        if self.options.small_tiles { 3 } else { cost::TILE }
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
    if scop.statements.is_empty() {
        return Err(Refusal::NoGain);
    }
    let scopes = scop
        .scalars
        .keys()
        .map(|scalar| (scalar, scope(scop.statements.values(), scalar).to_vec()))
        .collect();
    let dependences = dependences::summarise(scop, &dependences::conflicts(scop, &scopes)?)?;
    let trips = work::Trips::new(scop, setting.premises)?;

    // The versions of the nest, each with the test that selects it, the most special last.
    let special = strides::specialise(scop, setting);
    let versions =
        [(scop, Cond::TRUE)].into_iter().chain(special.iter().map(|(scop, test)| (scop, test.clone())));
    let mut plan = Plan::new(scop, !setting.may_allocate());
    let mut chosen = None;
    let mut applies = Cond::FALSE;
    for (version, test) in versions {
        let mut planner = Planner {
            scop: version,
            setting,
            dependences: &dependences,
            trips: &trips,
            memo: BTreeMap::new(),
        };
        let all = version.statements.keys().collect_vec();
        let best = planner.best(&all, 0)?;
        // Knowing a stride is a gain in itself, since LLVM can then vectorise.
        if test == Cond::TRUE && best.cost >= planner.original(&all, 0)?.cost * WORTHWHILE {
            continue;
        }
        let privacy = best.schedule.privacy(version);
        check::check(version, &best.schedule, &privacy)?;
        let code = lower::lower(version, setting, &best.schedule, &privacy, &mut plan)?;
        plan.body = if chosen.is_some() { Code::either(test.clone(), code, plan.body) } else { code };
        applies = Cond::any([applies, test.clone()]);
        chosen = Some(best.schedule);
    }
    let schedule = chosen.ok_or(Refusal::NoGain)?;
    if plan
        .exact_values()
        .into_iter()
        .any(|value| magnitude(value, &setting.premises.params) > i128::from(i64::MAX / 2))
    {
        return Err(Refusal::NoGain);
    }
    let tests =
        vec![(Kind::Work, work::threshold(scop, setting, &schedule, &trips)?), (Kind::Shape, applies)];
    let demands = Demands { tests, values: plan.exact_values().into_iter().cloned().collect() };
    Ok(Scheduled { schedule, plan, demands })
}
