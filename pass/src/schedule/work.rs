//! How much work a nest has, and how much it needs to repay a fast path.

use std::collections::BTreeMap;

use super::tree::Schedule;
use super::{Setting, cost};
use crate::math::{Cond, Counter, Extreme, Poly, Set, extreme, range};
use crate::model::{Premises, Scop, Stmt};
use crate::refusal::Result;

/// A kernel allocates and packs, and rounds up to whole tiles.
const KERNEL_ITERATIONS: i128 = 4096;
const KERNEL_EXTENT: i128 = 4;
/// Another order pays once the data outgrows a few cache lines and the inner loop fills a vector.
const REORDER_ITERATIONS: i128 = 1024;
const REORDER_EXTENT: i128 = 8;

/// How many values a counter takes over a domain, at most.
fn extent(counter: Counter, domain: &Set) -> Result<Poly> {
    Ok(range(&counter.into(), domain)?.map_or_else(Poly::default, |range| range.high - range.low + 1))
}

pub fn expected_trips(premises: &Premises) -> Result<BTreeMap<Counter, f64>> {
    let mut trips = BTreeMap::new();
    for (&counter, iterations) in &premises.iterations {
        let done = Poly::from(counter) - &premises.counters[counter].start;
        let most = extreme(&done, &iterations.intersect(&premises.context), Extreme::Greatest)?;
        // Any constant among the limits, as in `min(n, 32)`, bounds the count.
        let is_short = |limit: &i128| {
            most.as_ref().is_some_and(|most| {
                crate::math::SetExt::implies(&premises.context, &Cond::lt(most, *limit)) == Ok(true)
            })
        };
        let count = most
            .as_ref()
            .and_then(Poly::as_constant)
            .map(|most| most + 1)
            .or([4, 8, 16, 32, 64].into_iter().find(is_short));
        trips.insert(
            counter,
            count.map_or(cost::TYPICAL_TRIPS, |count| (count as f64).min(cost::TYPICAL_TRIPS)),
        );
    }
    Ok(trips)
}

/// That the box around `loops` in `domain` has at least so many points.
pub fn least_iterations(loops: &[Counter], domain: &Set, iterations: i128) -> Result<Cond> {
    let mut product = Poly::from(1);
    for (index, &counter) in loops.iter().enumerate() {
        // Capping keeps the product of many long loops within the guard's bounds.
        product =
            if index >= 2 { product.least(iterations.into()) } else { product } * extent(counter, domain)?;
    }
    Ok(Cond::le(iterations, product))
}

/// The least work for which the schedule beats the original. The deepest statement decides.
pub fn threshold(scop: &Scop, setting: &Setting, schedule: &Schedule) -> Result<Cond> {
    let path = |statement: Stmt| schedule.path_to(&[statement]);
    let is_kernel = |statement: Stmt| matches!(path(statement).last(), Some(Schedule::Kernel(_)));
    let heaviest = scop.statements.keys().max_by_key(|&s| (is_kernel(s), scop.statements[s].loops.len()));
    let Some(heaviest) = heaviest.filter(|_| !setting.options.no_threshold) else { return Ok(Cond::TRUE) };
    let statement = &scop.statements[heaviest];
    let domain = statement.domain.intersect(&scop.context);
    let (loops, long, least_extent, iterations) = match path(heaviest).last() {
        Some(Schedule::Kernel(kernel)) => {
            let loops = vec![kernel.rows, kernel.lanes, kernel.reduction];
            (loops.clone(), loops, KERNEL_EXTENT, KERNEL_ITERATIONS)
        }
        _ => {
            let counter =
                |node: &&Schedule| if let Schedule::Loop(counter, _) = node { Some(*counter) } else { None };
            let innermost = path(heaviest).iter().rev().find_map(counter);
            (statement.loops.clone(), innermost.into_iter().collect(), REORDER_EXTENT, REORDER_ITERATIONS)
        }
    };
    let mut conds = vec![least_iterations(&loops, &domain, iterations)?];
    for counter in long {
        let extent = extent(counter, &domain)?;
        // The cost model has already weighed a constant extent.
        conds.extend(extent.as_constant().is_none().then(|| Cond::le(least_extent, extent)));
    }
    Ok(Cond::all(conds))
}
