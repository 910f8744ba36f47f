//! How much work a nest has, and how much it needs to repay a fast path, packing or threads.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::cost::Stride;
use super::recast::Technique;
use super::scan::Position;
use super::tree::{Kernel, Schedule};
use super::{Setting, cost, staging};
use crate::ir::Type;
use crate::math::{Atom, Cond, Counter, Extreme, Monomial, Poly, Set, SetExt, bounds, range};
use crate::model::{Scop, Stmt, same_iteration};
use crate::refusal::Result;
use crate::target::{Level, Target};

/// The least work for a schedule: the extent of the loops that it needs to be long, and iterations.
#[derive(Clone, Copy)]
struct Least {
    extent: i128,
    iterations: i128,
}

/// Lanes pay almost at once.
const LANES: Least = Least { extent: 4, iterations: 128 };
/// Another order pays once the data outgrows a few cache lines and the inner loop fills a vector. Rows
/// that are turned both ways cost two whole squares, however short they are.
const REORDERED: Least = Least { extent: 8, iterations: 512 };
/// A register tile that reads its operands in place.
const IN_PLACE: Least = Least { extent: 4, iterations: 512 };
/// A kernel allocates and packs, and rounds up to whole tiles.
const PACKED: Least = Least { extent: 4, iterations: 4096 };
/// Each piece of a block or a split has loops to set up.
const PIECES: Least = Least { extent: 16, iterations: 2048 };
/// A wavefront idles while it enters and leaves a row. A single row, or blocks of a matrix times a
/// vector, gain little until there are several tiles.
const LONG_ROWS: Least = Least { extent: 48, iterations: 512 };
/// Integers wait little for one another, so a wavefront in narrow vectors gains later still.
const LONGER_ROWS: Least = Least { extent: 96, iterations: 512 };
/// The scan of a table of rows tests each pair of them.
const TABLE_EXTENT: i128 = 24;
/// Up to this extent, the operands of a kernel stay in cache without packing.
const IN_PLACE_EXTENT: i128 = 64;
/// So few rows, lanes or steps use a packed operand too seldom.
const SKINNY_EXTENT: i128 = 8;
/// Waking threads and waiting for them takes about as long as this many iterations in vectors.
const THREAD_ITERATIONS: i128 = 1 << 17;
/// A nest that never has this many iterations gets no versions for other CPUs.
const HEAVY_ITERATIONS: i128 = 4096;
/// With fewer operations in each iteration, memory sets the speed of a loop that stays in order.
const DENSE_OPERATIONS: f64 = 8.0;

/// Expected trip counts.
pub struct Trips {
    /// Of each loop of a statement, where the source has it.
    in_place: BTreeMap<(Stmt, Counter), f64>,
    /// The same, if that loop were the innermost.
    innermost: BTreeMap<(Stmt, Counter), f64>,
}

impl Trips {
    pub fn new(scop: &Scop, statements: &[Stmt]) -> Result<Self> {
        let mut trips = Trips { in_place: BTreeMap::new(), innermost: BTreeMap::new() };
        let expected = |counter, domain: &Set| -> Result<f64> {
            Ok(span(counter, domain)?
                .map_or(cost::TYPICAL_TRIPS, |span| cost::TYPICAL_TRIPS.min(span as f64)))
        };
        for &id in statements {
            let statement = &scop.statements[id];
            let domain = statement.domain.intersect(&scop.context);
            for (index, &counter) in statement.loops.iter().enumerate() {
                let innermost = expected(counter, &domain)?;
                let in_place = match innermost < cost::TYPICAL_TRIPS && index + 1 < statement.loops.len() {
                    true => expected(counter, &domain.project_onto(&statement.loops[..=index]))?,
                    false => innermost,
                };
                trips.innermost.insert((id, counter), innermost);
                trips.in_place.insert((id, counter), in_place);
            }
        }
        Ok(trips)
    }

    /// How often a statement runs in some of its loops.
    pub fn instances(&self, id: Stmt, loops: &[Counter]) -> f64 {
        loops.iter().map(|&counter| self.in_place[&(id, counter)]).product()
    }

    /// The trip count of a loop, if it were the group's innermost.
    pub fn run(&self, group: &[Stmt], counter: Counter) -> f64 {
        group.iter().filter_map(|&id| self.innermost.get(&(id, counter))).copied().fold(1.0, f64::max)
    }
}

/// How far a counter can range while all others stay fixed, if a constant bounds that.
pub fn span(counter: Counter, domain: &Set) -> Result<Option<i128>> {
    let others = domain
        .variables()
        .iter()
        .filter_map(|v| v.as_counter())
        .filter(|&other| other != counter)
        .collect_vec();
    let distance = Monomial::from(Atom::Unknown(0));
    let is_distance =
        Cond::equal(distance.clone(), Poly::from(Atom::Copy(1, counter)) - Atom::Copy(0, counter));
    // { distance : ∃ params, two points that differ in the counter alone }
    let pairs = domain
        .in_copy(0)
        .intersect(&domain.in_copy(1))
        .and(&Cond::all([same_iteration(&others, 0, 1), is_distance]));
    let distances = pairs.relax().exists(|variable| *variable != distance);
    Ok(bounds(&distances, &distance, Extreme::Greatest)?
        .and_then(|most| most.as_constant())
        .map(|most| most + 1))
}

/// How many values a counter takes over a domain, at most.
fn extent(counter: Counter, domain: &Set) -> Result<Poly> {
    Ok(range(&counter.into(), domain)?.map_or_else(Poly::default, |range| range.high - range.low + 1))
}

/// That the box around `loops` in `domain` has at least so many points, unless that overflows.
pub fn least_iterations(loops: &[Counter], domain: &Set, iterations: i128) -> Result<Cond> {
    Ok(least_product(loops.iter().map(|&counter| extent(counter, domain)).try_collect()?, iterations))
}

fn least_product(extents: Vec<Poly>, least: i128) -> Cond {
    let fixed = extents
        .iter()
        .filter_map(Poly::as_constant)
        .fold(1, |product, extent| (product * extent).clamp(0, least));
    let needed = (least + fixed - 1) / fixed.max(1);
    // A sum stays whole as an atom, and is not multiplied out.
    let factor = |extent: Poly| if extent.terms().count() > 1 { extent.greatest(0.into()) } else { extent };
    match extents.into_iter().filter(|extent| extent.as_constant().is_none()).exactly_one() {
        _ if needed <= 1 => Cond::TRUE,
        Ok(only) => Cond::le(needed, only),
        Err(several) => {
            Cond::le(needed, several.map(factor).fold(Poly::from(1), |product, extent| product * extent))
        }
    }
}

/// Whether a kernel is better run in place.
pub fn is_small(scop: &Scop, setting: &Setting, kernel: &Kernel) -> Result<Cond> {
    let statement = &scop.statements[kernel.statement];
    let domain = statement.domain.intersect(&scop.context);
    let within = |counter, most| Result::Ok(Cond::le(extent(counter, &domain)?, most));
    let (skinny, cached) = (setting.size(SKINNY_EXTENT, 2), setting.size(IN_PLACE_EXTENT, 6));
    // An operand that has to be turned is turned again for each tile of rows.
    if cost::elements(statement).any(|element| Stride::of(element, kernel.lanes) > Stride::Unit) {
        return within(kernel.rows, 2 * skinny);
    }
    let is_cached = Cond::all([within(kernel.lanes, cached)?, within(kernel.reduction, 2 * cached)?]);
    Ok(Cond::any([
        is_cached,
        within(kernel.rows, skinny)?,
        within(kernel.lanes, skinny)?,
        within(kernel.reduction, skinny)?,
    ]))
}

/// That what is left of the deepest statement's loops repays threads.
pub fn repays_threads(scop: &Scop, setting: &Setting, group: &[Stmt], at: &Position) -> Result<Cond> {
    let deepest = group.iter().map(|&id| &scop.statements[id]).max_by_key(|statement| statement.loops.len());
    let Some(statement) = deepest.filter(|_| !setting.options.no_threshold) else { return Ok(Cond::TRUE) };
    let domain = statement.domain.intersect(&scop.context);
    let mut extents = Vec::new();
    for &counter in statement.loops.iter().filter(|counter| !at.bound.contains(counter)) {
        let here = at.restrict(&domain).project_onto(&[&at.bound[..], &[counter]].concat());
        extents.push(match span(counter, &here)? {
            Some(span) if span <= cost::TYPICAL_TRIPS as i128 => span.into(),
            _ => extent(counter, &domain)?,
        });
    }
    Ok(least_product(extents, THREAD_ITERATIONS))
}

fn heaviest(scop: &Scop, schedule: &Schedule, trips: &Trips) -> Stmt {
    let weight = |id: Stmt| {
        let is_kernel = matches!(schedule.path_to(id).last(), Some(Schedule::Kernel(_)));
        (is_kernel, trips.instances(id, &scop.statements[id].loops) as u128)
    };
    scop.statements.keys().max_by_key(|&id| weight(id)).expect("a schedule has a statement")
}

/// Whether the sizes can be large enough to repay versions for several CPUs.
pub fn may_be_heavy(scop: &Scop, setting: &Setting, schedule: &Schedule, trips: &Trips) -> Result<bool> {
    let statement = &scop.statements[heaviest(scop, schedule, trips)];
    let domain = statement.domain.intersect(&scop.context);
    let mut most = 1_i128;
    for &counter in &statement.loops {
        most = most.saturating_mul(span(counter, &domain)?.unwrap_or(i128::MAX));
    }
    Ok(setting.options.no_threshold || most >= HEAVY_ITERATIONS)
}

/// Whether the heaviest statement runs in vectors that the plan makes itself.
pub fn is_in_vectors(scop: &Scop, schedule: &Schedule, trips: &Trips) -> bool {
    let mut nodes =
        schedule.path_to(heaviest(scop, schedule, trips)).into_iter().flat_map(|node| match node {
            Schedule::Recast(..) => node.walk(),
            _ => vec![node],
        });
    nodes.any(|node| matches!(node, Schedule::Kernel(_) | Schedule::Lanes(_)))
}

/// Whether a schedule that is no better than the source's is worth having for wider vectors alone. On
/// the function's own target it is there to bring its versions along, which takes enough arithmetic.
pub fn gains_from_width(scop: &Scop, setting: &Setting, schedule: &Schedule, trips: &Trips) -> Result<bool> {
    let Target { level, has_versions, vector_bytes, .. } = setting.target;
    let operations = cost::arithmetic(setting.function, &scop.statements[heaviest(scop, schedule, trips)]);
    Ok(level.is_some()
        || (has_versions
            && vector_bytes < Level::V3.vectors().0
            && operations >= DENSE_OPERATIONS
            && is_in_vectors(scop, schedule, trips)
            && may_be_heavy(scop, setting, schedule, trips)?))
}

/// The least work for which the schedule beats the original. The heaviest statement decides.
pub fn threshold(scop: &Scop, setting: &Setting, schedule: &Schedule, trips: &Trips) -> Result<Cond> {
    if setting.options.no_threshold {
        return Ok(Cond::TRUE);
    }
    let heaviest = heaviest(scop, schedule, trips);
    let statement = &scop.statements[heaviest];
    let (domain, path) = (statement.domain.intersect(&scop.context), schedule.path_to(heaviest));
    let inner = |count: usize| statement.loops.iter().rev().take(count).copied().collect_vec();
    let is_integer = cost::elements(statement).all(|element| matches!(element.ty, Type::Int(_)));
    let demands = |node: &&Schedule| match node {
        Schedule::Kernel(Kernel { rows, lanes, reduction, in_place, .. }) => {
            Some((vec![*rows, *lanes, *reduction], if in_place.is_some() { IN_PLACE } else { PACKED }))
        }
        Schedule::Lanes(lanes) => {
            let loops = [lanes.body.loops(), lanes.rows.iter().map(|&(rows, _)| rows).collect()].concat();
            let is_turned = |element| staging::is_wanted(element, lanes.lanes, &loops);
            let mut targets =
                lanes.body.statements().into_iter().filter_map(|id| scop.statements[id].target.as_element());
            let is_square = lanes.rows.is_some() && lanes.body.is_straight();
            Some(match is_square || targets.any(is_turned) {
                true => ([vec![lanes.lanes], inner(2)].concat(), REORDERED),
                false => (vec![lanes.lanes], LANES),
            })
        }
        Schedule::Recast(recast, _) => Some(match (recast.technique, statement.loops.len()) {
            (Technique::Wavefront, _) if setting.target.narrowness() > 1 && is_integer => {
                (inner(2), LONGER_ROWS)
            }
            (Technique::Wavefront, _) | (Technique::Blocks, 2) => (inner(2), LONG_ROWS),
            (Technique::TimeTiles, 2) => (inner(1), LONG_ROWS),
            (Technique::TimeTiles, _) => (Vec::new(), IN_PLACE),
            (Technique::Expansion, _) => (inner(3), IN_PLACE),
            (Technique::Blocks, _) => (inner(2), PIECES),
            (Technique::Split, _) => (inner(1), PIECES),
        }),
        _ => None,
    };
    let counter =
        |node: &&Schedule| if let Schedule::Loop(counter, _) = node { Some(*counter) } else { None };
    let plain = || (path.iter().rev().find_map(counter).into_iter().collect(), REORDERED);
    let (long, Least { extent: least_extent, iterations }) =
        path.iter().find_map(demands).unwrap_or_else(plain);

    let has_tables =
        setting.premises.footprints.iter().any(|footprint| footprint.element.offset.split_row().0.is_some());
    let loops = if let Some(Schedule::Kernel(_)) = path.last() { &long } else { &statement.loops };
    let (long, least_extent) = if has_tables { (loops, TABLE_EXTENT) } else { (&long, least_extent) };
    let narrowness = setting.target.narrowness();
    let least_extent =
        if narrowness > 1 && least_extent < PIECES.extent { 2 * least_extent } else { least_extent };
    let mut conds = vec![least_iterations(loops, &domain, iterations * narrowness)?];
    // The cost model has already weighed the loops that are known to be short.
    for &counter in long.iter().filter(|&&counter| trips.run(&[heaviest], counter) == cost::TYPICAL_TRIPS) {
        conds.push(Cond::le(least_extent, extent(counter, &domain)?));
    }
    Ok(Cond::all(conds))
}
