//! How much work a nest has, and how much it needs to repay a fast path.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::tree::Schedule;
use super::{Setting, cost};
use crate::math::{Atom, Cond, Counter, Poly, Set, SetExt, range};
use crate::model::{Premises, Scop, Stmt, same_iteration};
use crate::refusal::Result;

/// A kernel allocates and packs, and rounds up to whole tiles.
const KERNEL_ITERATIONS: i128 = 4096;
const KERNEL_EXTENT: i128 = 4;
/// The scan of a table of rows tests each pair of them.
const TABLE_EXTENT: i128 = 24;
/// Another order pays once the data outgrows a few cache lines and the inner loop fills a vector.
const REORDER_ITERATIONS: i128 = 1024;
const REORDER_EXTENT: i128 = 8;

/// Expected trip counts.
pub struct Trips {
    /// Of each loop, where the source has it.
    pub of_loop: BTreeMap<Counter, f64>,
    /// Of each loop of a statement, if that loop were the innermost.
    pub innermost: BTreeMap<(Stmt, Counter), f64>,
}

impl Trips {
    pub fn new(scop: &Scop, premises: &Premises) -> Result<Self> {
        let mut trips = Trips { of_loop: BTreeMap::new(), innermost: BTreeMap::new() };
        for (&counter, iterations) in &premises.iterations {
            trips.of_loop.insert(counter, longest_run(counter, &iterations.intersect(&scop.context))?);
        }
        for (id, statement) in &scop.statements {
            let domain = statement.domain.intersect(&scop.context);
            for &counter in &statement.loops {
                trips.innermost.insert((id, counter), longest_run(counter, &domain)?);
            }
        }
        Ok(trips)
    }
}

/// How many values a counter can take while all others stay fixed, up to the typical count.
fn longest_run(counter: Counter, domain: &Set) -> Result<f64> {
    let others = domain
        .variables()
        .iter()
        .filter_map(|v| v.as_counter())
        .filter(|&other| other != counter)
        .collect_vec();
    let pairs = domain.in_copy(0).intersect(&domain.in_copy(1)).and(&same_iteration(&others, 0, 1));
    let mut longest = cost::TYPICAL_TRIPS;
    for limit in [64, 32, 16, 8, 4, 2, 1] {
        if !pairs.implies(&Cond::lt(Atom::Copy(1, counter), Poly::from(Atom::Copy(0, counter)) + limit))? {
            break;
        }
        longest = limit as f64;
    }
    Ok(longest)
}

/// How many values a counter takes over a domain, at most.
fn extent(counter: Counter, domain: &Set) -> Result<Poly> {
    Ok(range(&counter.into(), domain)?.map_or_else(Poly::default, |range| range.high - range.low + 1))
}

/// That the box around `loops` in `domain` has at least so many points.
pub fn least_iterations(loops: &[Counter], domain: &Set, iterations: i128) -> Result<Cond> {
    let extents: Vec<Poly> = loops.iter().map(|&counter| extent(counter, domain)).try_collect()?;
    let fixed = extents
        .iter()
        .filter_map(Poly::as_constant)
        .fold(1, |product, extent| (product * extent).clamp(0, iterations));
    let needed = (iterations + fixed - 1) / fixed.max(1);
    let varying = extents.into_iter().filter(|extent| extent.as_constant().is_none()).collect_vec();
    Ok(match &varying[..] {
        _ if needed <= 1 => Cond::TRUE,
        [only] => Cond::le(needed, only),
        // Capped extents, and only the inner four, keep the product within the guard's bounds.
        _ => Cond::le(
            needed,
            varying
                .into_iter()
                .rev()
                .take(4)
                .fold(Poly::from(1), |product, e| product * e.least(needed.into())),
        ),
    })
}

/// The least work for which the schedule beats the original. The heaviest statement decides.
pub fn threshold(scop: &Scop, setting: &Setting, schedule: &Schedule, trips: &Trips) -> Result<Cond> {
    let path = |statement: Stmt| schedule.path_to(&[statement]);
    let weight = |id: Stmt| {
        let iterations: f64 =
            scop.statements[id].loops.iter().map(|&counter| trips.innermost[&(id, counter)]).product();
        (matches!(path(id).last(), Some(Schedule::Kernel(_))), iterations as u128)
    };
    let heaviest = scop.statements.keys().max_by_key(|&id| weight(id));
    let Some(heaviest) = heaviest.filter(|_| !setting.options.no_threshold) else { return Ok(Cond::TRUE) };
    let statement = &scop.statements[heaviest];
    let domain = statement.domain.intersect(&scop.context);
    let (loops, long, least_extent, iterations) = match path(heaviest).last() {
        Some(Schedule::Kernel(kernel)) => {
            let loops = vec![kernel.rows, kernel.lanes, kernel.reduction];
            (loops.clone(), loops, KERNEL_EXTENT, KERNEL_ITERATIONS)
        }
        Some(Schedule::Jam(jam)) => {
            (statement.loops.clone(), jam.outputs(), REORDER_EXTENT, REORDER_ITERATIONS)
        }
        _ => {
            let counter =
                |node: &&Schedule| if let Schedule::Loop(counter, _) = node { Some(*counter) } else { None };
            let innermost = path(heaviest).iter().rev().find_map(counter);
            (statement.loops.clone(), innermost.into_iter().collect(), REORDER_EXTENT, REORDER_ITERATIONS)
        }
    };
    let has_tables =
        setting.premises.footprints.iter().any(|footprint| footprint.element.offset.split_row().0.is_some());
    let (long, least_extent) = if has_tables { (loops.clone(), TABLE_EXTENT) } else { (long, least_extent) };
    let mut conds = vec![least_iterations(&loops, &domain, iterations)?];
    // The cost model has already weighed the loops that are known to be short.
    for counter in
        long.into_iter().filter(|&counter| trips.innermost[&(heaviest, counter)] == cost::TYPICAL_TRIPS)
    {
        conds.push(Cond::le(least_extent, extent(counter, &domain)?));
    }
    Ok(Cond::all(conds))
}
