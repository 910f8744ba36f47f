//! From premises to one run-time decision.
//!
//! Each assumption is a condition over a domain. Projecting it onto the parameters gives a condition
//! that can be tested before the nest. Every step here may only strengthen a condition, or drop one
//! that earlier tests imply. So a guard that passes proves all premises, and one that fails costs
//! only speed.
//!
//! # Stages
//!
//! Some parameters are loads that might fault. Each such load starts a stage. A test belongs to the
//! first stage in which all its parameters are known, and an assumption is simplified only against
//! what is tested up to its own place. So before the guard loads, it has proved every assumption
//! that comes before the load in the nest, and with that, that the original performs the load too.

mod magnitude;
mod memory;

use std::collections::BTreeMap;

use itertools::Itertools;
pub use magnitude::{BOUND_BITS, magnitude};
use magnitude::{COUNTER_LIMIT, to_bound, within_bounds};

use crate::ir::Function;
use crate::limits::Limit;
use crate::math::{Atom, Cond, Monomial, Param, Poly, Set, SetExt, for_all, params_of, range};
use crate::model::{Kind, Params, Premises, RowRange, natural};
use crate::refusal::{Refusal, Result};
use crate::region::Place;

/// Steps that run in order, and of which the first to fail selects the original nest.
/// With no steps, all is proved and there is no guard.
#[derive(Default)]
pub struct Guard {
    pub steps: Vec<Step>,
}

pub enum Step {
    /// There is enough work. Either answer is safe, so this comes first and may overflow: a small
    /// call then pays one or two comparisons.
    Worthwhile(Cond),
    /// These values are within `±2^BOUND_BITS`. Every other step relies on it for its own.
    Bounded(Vec<Monomial>),
    Test(Kind, Cond),
    /// Each row of one loop gives each of these parameters the value that its first row gave it, or
    /// else one that meets the condition.
    Uniform(Vec<(Param, Cond)>),
    /// The condition holds for each combination of rows. Copy `i` of a counter is in range `i`.
    ForRows(Vec<RowRange>, Cond),
}

/// What a fast path asks of its guard, beyond the premises of the model.
pub struct Demands {
    /// The least amount of work.
    pub work: Cond,
    pub tests: Vec<(Kind, Cond)>,
    /// Polynomials that it computes, and whose parameters must thus be bounded.
    pub values: Vec<Poly>,
}

/// For each stage, `[params] -> { : }`: the context with the parameters of later stages hidden.
struct Contexts(BTreeMap<Place, Set>);

impl Contexts {
    fn new(context: &Set, params: &Params) -> Self {
        let stages = params.data.keys().map(|param| params.available_from(param)).chain([Place::default()]);
        let at = |stage| context.exists(|v| params.poly_available_from(&v.clone().into()) > stage).simplify();
        Self(stages.sorted().dedup().map(|stage| (stage, at(stage))).collect())
    }

    fn stage(&self, place: Place) -> Place {
        *self.0.range(..=place).next_back().expect("the first stage starts at the entry").0
    }

    fn at(&self, place: Place) -> &Set {
        &self.0[&self.stage(place)]
    }

    fn last(&self) -> &Set {
        self.at(Place(usize::MAX))
    }
}

impl Guard {
    /// The empty guard, if the types of the parameters and the branches before the nest prove all.
    pub fn proved(function: &Function, premises: &Premises) -> Result<Option<Guard>> {
        let known = known_on_entry(premises, true)?;
        if !premises.uniform.is_empty() || !known.is_subset(&premises.context)? {
            return Ok(None);
        }
        for assumption in &premises.assumptions {
            if !known.implies(&for_all(&assumption.cond, &assumption.domain, &known)?)? {
                return Ok(None);
            }
        }
        let memory = memory::tests(function, premises, &Contexts::new(&premises.context, &premises.params))?;
        let is_proved = memory.scans.is_empty()
            && known.implies(&Cond::all(memory.tests.into_iter().map(|(_, cond)| cond)))?;
        Ok(is_proved.then(Guard::default))
    }

    /// What another plan of the same nest has to test, once this guard has passed.
    pub fn beyond(&self, params: &Params, demands: &Demands) -> Guard {
        let known =
            self.steps.iter().flat_map(|step| if let Step::Bounded(each) = step { &each[..] } else { &[] });
        let tests = demands.tests.iter().filter(|(_, cond)| *cond != Cond::TRUE);
        let values = tests.clone().flat_map(|(_, cond)| cond.polys()).chain(&demands.values);
        let mut steps =
            Vec::from_iter((demands.work != Cond::TRUE).then(|| Step::Worthwhile(demands.work.clone())));
        bound(values, params, Place(usize::MAX), &mut known.cloned().collect(), &mut steps);
        steps.extend(tests.map(|(kind, cond)| Step::Test(*kind, cond.clone())));
        Guard { steps }
    }

    pub fn new(function: &Function, premises: &Premises, demands: &Demands) -> Result<Guard> {
        let params = &premises.params;
        let contexts = Contexts::new(&premises.context, params);
        let mut values = demands.values.clone();
        let mut tests = demands.tests.clone();
        for context in contexts.0.values() {
            tests.push((Kind::Work, context.to_cond()?));
        }
        for (&counter, iterations) in &premises.iterations {
            let range = range(&counter.into(), &iterations.intersect(contexts.last()))?;
            let limit = |r: crate::math::Range| {
                Cond::all([Cond::le(-COUNTER_LIMIT, r.low), Cond::le(r.high, COUNTER_LIMIT)])
            };
            tests.extend(range.map(|range| (Kind::Wrap, limit(range))));
        }
        let mut projections = Vec::new();
        for assumption in &premises.assumptions {
            values.extend(assumption.cond.polys().into_iter().cloned());
            let mut cond = within_bounds(&assumption.cond, params);
            if cond != Cond::TRUE {
                cond = for_all(&cond, &assumption.domain, contexts.at(assumption.place))?;
                tests.push((assumption.kind, cond.clone()));
            }
            projections.push(cond);
        }
        let memory = memory::tests(function, premises, &contexts)?;
        tests.extend(memory.tests);
        let scanned = params
            .loads
            .iter()
            .filter(|(load, _)| premises.hoisted.contains(load))
            .filter_map(|(_, load)| Some((&load.offset, load.rows.as_ref()?)));
        values.extend(scanned.flat_map(|(offset, rows)| [offset, &rows.first, &rows.last]).cloned());
        values.extend(memory.scans.iter().flat_map(|(_, cond)| cond.polys()).cloned());

        let mut groups: BTreeMap<(Place, Kind), Vec<Cond>> = BTreeMap::new();
        for (kind, cond) in tests {
            values.extend(cond.polys().into_iter().cloned());
            for conjunct in within_bounds(&cond, params).into_conjuncts() {
                let stage = conjunct.polys().into_iter().map(|poly| params.poly_available_from(poly)).max();
                groups.entry((stage.unwrap_or_default(), kind)).or_default().push(conjunct);
            }
        }
        Limit::Parameters.check(params_of(&values).len())?;

        let mut known = known_on_entry(premises, false)?;
        let (mut steps, mut bounded) = (Vec::new(), Vec::new());
        for &stage in contexts.0.keys() {
            let is_due = |cond: &Cond| {
                cond.polys()
                    .into_iter()
                    .map(|poly| params.poly_available_from(poly))
                    .max()
                    .unwrap_or_default()
                    == stage
            };
            let work = demands.work.clone().into_conjuncts().into_iter().filter(is_due);
            let (exact, rough): (Vec<Cond>, Vec<Cond>) = work.partition(compares_one_parameter);
            let exact = simplify(&exact, &mut known)?;
            steps.extend(
                [exact, Cond::all(rough)]
                    .into_iter()
                    .filter(|cond| *cond != Cond::TRUE)
                    .map(Step::Worthwhile),
            );
            for (&(_, kind), conds) in groups.range((stage, Kind::Work)..=(stage, Kind::Overlap)) {
                let cond = if kind == Kind::Overlap {
                    Cond::all(conds.clone())
                } else {
                    simplify(conds, &mut known)?
                };
                bound(cond.polys(), params, stage, &mut bounded, &mut steps);
                match cond.as_constant() {
                    Some(true) => {}
                    Some(false) => return Err(Refusal::NeverPasses),
                    None => steps.push(Step::Test(kind, cond)),
                }
            }
            bound(&values, params, stage, &mut bounded, &mut steps);
            let scans = premises
                .uniform
                .chunk_by(|a, b| a.0 == b.0)
                .filter(|scan| contexts.stage(scan[0].0) == stage);
            let with_test = |&(_, param): &(Place, Param)| {
                (param, test_of_row(premises, &projections, param, stage).unwrap_or(Cond::FALSE))
            };
            steps.extend(scans.map(|scan| Step::Uniform(scan.iter().map(with_test).collect())));
        }
        steps.extend(memory.scans.into_iter().map(|(rows, cond)| Step::ForRows(rows, cond)));
        Ok(Guard { steps })
    }
}

/// What a row must satisfy if its `length` is not that of the first row. `None` if it has to be.
///
/// Each instance of a check sees the length of one row. So it passes if every row's length passes
/// the projection of that check, which `projections` holds for each assumption.
fn test_of_row(premises: &Premises, projections: &[Cond], length: Param, stage: Place) -> Option<Cond> {
    let params = &premises.params;
    let is_length = |param: &Param| params.data[*param].value == params.data[length].value;
    let mut parts = Vec::new();
    for (assumption, projection) in
        premises.limits.get(&length).map(|_| premises.assumptions.iter().zip(projections))?
    {
        let polys = assumption.cond.polys().into_iter().chain(projection.polys()).collect_vec();
        let (lengths, others): (Vec<Param>, Vec<Param>) =
            params_of(polys.clone()).into_iter().partition(is_length);
        if lengths.is_empty() {
            continue;
        }
        // The guard has bounded products only for the first row.
        let is_plain = |poly: &&Poly| {
            let rest = poly.filter(|monomial| !matches!(monomial.as_atom(), Some(Atom::Param(_))));
            !params_of([&rest]).iter().any(is_length)
        };
        let is_fixed = |&param: &Param| params.rows(param).is_none() && params.available_from(param) <= stage;
        if !polys.iter().all(is_plain) || !others.iter().all(is_fixed) {
            return None;
        }
        parts.extend(
            lengths.into_iter().map(|param| Cond::between(-(1 << BOUND_BITS), param, (1 << BOUND_BITS) - 1)),
        );
        parts.push(within_bounds(projection, params));
    }
    Some(Cond::all(parts))
}

/// Whether a condition is decided without arithmetic, so that later steps can rely on it.
fn compares_one_parameter(cond: &Cond) -> bool {
    let is_plain = |poly: &Poly| {
        let variable = poly - poly.constant_term();
        poly.constant_term() <= 0
            && poly.constant_term() >= i64::MIN.into()
            && Params::as_param(&variable).is_some()
    };
    cond.polys().into_iter().all(is_plain) && cond.polys().len() <= 1
}

/// Adds a step for the monomials of `values` that are known by `stage` and not yet bounded.
fn bound<'v>(
    values: impl IntoIterator<Item = &'v Poly>,
    params: &Params,
    stage: Place,
    bounded: &mut Vec<Monomial>,
    steps: &mut Vec<Step>,
) {
    let mut new = Vec::new();
    values.into_iter().for_each(|value| to_bound(value, params, &mut new));
    new.retain(|monomial| {
        !bounded.contains(monomial) && params.poly_available_from(&monomial.clone().into()) <= stage
    });
    if !new.is_empty() {
        bounded.extend(new.iter().cloned());
        steps.push(Step::Bounded(new));
    }
}

/// `[params] -> { : }`: what holds without any test.
///
/// The ranges of 64-bit types are left out unless asked for, since huge constants slow isl down.
fn known_on_entry(premises: &Premises, with_wide_ranges: bool) -> Result<Set> {
    const MAX_CASES: usize = 4;
    let context = premises.context.to_cond()?;
    let relevant = params_of(premises.assumptions.iter().flat_map(|a| a.cond.polys()).chain(context.polys()));
    let ranges = relevant
        .iter()
        .filter(|&&param| with_wide_ranges || premises.params.data[param].width < 64)
        .map(|&param| {
            let (low, high) = premises.params.data[param].range();
            Cond::between(low, param, high)
        });
    let mut known = Set::of(premises.context.context(), &Cond::all(ranges));
    for fact in premises.facts.iter().filter(|fact| params_of(fact.polys()).is_subset(&relevant)) {
        let more = known.and(fact).simplify();
        if more.disjunct_count()? <= if with_wide_ranges { MAX_CASES } else { 1 } {
            known = more;
        }
    }
    Ok(known)
}

/// The conjunction of `conds` without what `known` implies. Then `known` learns its convex part.
fn simplify(conds: &[Cond], known: &mut Set) -> Result<Cond> {
    let is_linear = |cond: &Cond| {
        let has_cases =
            |poly: &Poly| poly.terms().any(|(m, _)| matches!(m.as_atom(), Some(Atom::Derived(_))));
        !matches!(cond, Cond::Any(_)) && !cond.polys().into_iter().any(has_cases)
    };
    let (linear, compound): (Vec<Cond>, Vec<Cond>) = conds.iter().unique().cloned().partition(is_linear);
    let mut convex = known.and(&Cond::all(linear));
    let mut clauses = Vec::new();
    for cond in compound {
        let passing = natural(&convex.and(&cond))?.ok_or(Refusal::NeverPasses)?;
        if passing.disjunct_count()? <= convex.disjunct_count()? && passing.relax().is_subset(&passing)? {
            convex = passing;
        } else {
            clauses.push(cond);
        }
    }
    if convex.is_empty()? {
        return Err(Refusal::NeverPasses);
    }
    let mut parts = vec![convex.simplify().gist(known).to_cond()?];
    for clause in clauses {
        if !convex.implies(&clause)? {
            parts.push(clause);
        }
    }
    *known = convex.simplify();
    Ok(Cond::all(parts))
}
