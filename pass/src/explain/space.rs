//! A picture of a nest of two levels: its iterations for small sizes, their dependences and their tiles.
//!
//! Real tiles would not fit in it. So the nest is planned once more with `small-tiles`, and the
//! tiles that this option leaves alone are scaled down. No code comes of that plan.

use std::collections::{BTreeMap, BTreeSet};

use isl_bindings::Context;
use itertools::Itertools;
use petgraph::adj::List;
use petgraph::algo::tred::dag_transitive_reduction_closure;
use petgraph::data::Build;
use petgraph::visit::{EdgeRef, IntoEdgeReferences};
use polyguard_report::{Point, Space};

use crate::ir::Function;
use crate::limits::Limit;
use crate::math::{Atom, Cond, Counter, Derived, Poly, Set, SetExt, range};
use crate::model::{Chunks, Control, Rows, Scop, Stmt};
use crate::options::Options;
use crate::print::Names;
use crate::refusal::Result;
use crate::region::{Cfg, Region};
use crate::schedule::{self, SINK, SOURCE, Schedule, Setting};
use crate::target::Target;

/// The most values of the outer and of the inner counter that a picture shows.
const WINDOW: [i128; 2] = [16, 24];
/// Each size takes the first of these values that lets the nest run.
const SIZES: [i128; 10] = [12, 16, 1, 0, 24, 32, 64, 256, 4096, -1];
/// The longest side of a tile of rows, and of any other.
const ROWS: i128 = 4;
const SIDE: i128 = 6;

/// One iteration of a statement's loops. These sort in the source's order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Iteration {
    outer: i128,
    /// The statement's place among the inner loops and lone statements of the outer loop.
    run: usize,
    inner: i128,
}

/// `rescheduled` has what the nest was planned with, if it has a new order.
pub fn space(
    function: &Function,
    cfg: &Cfg,
    region: &Region,
    rescheduled: Option<(Target, Options)>,
) -> Result<Option<Space>> {
    let isl = &Context::new(4 * Limit::NestOperations.value() as u64);
    let (scop, premises) =
        Control::new(function, cfg, region, isl, Rows::Opaque, Chunks::Whole)?.into_scop()?;
    // The picture is of the inner loop with the most statements, and has the tiles of its last one.
    let all = scop.statements.keys().collect_vec();
    let runs = scop.runs(&all, 1).collect_vec();
    let inner_loops = runs.iter().enumerate().filter(|(_, run)| scop.statements[run[0]].loops.len() == 2);
    let Some((shown, &&[.., main])) = inner_loops.max_by_key(|(_, run)| run.len()) else { return Ok(None) };
    let axes = [0, 1].map(|depth| scop.statements[main].loops[depth]);
    let Some((fixed, sizes)) = fix_sizes(&scop, main)? else { return Ok(None) };
    let extents = axes.map(|counter| least(counter, &scop.statements[main].domain.intersect(&fixed)));
    let [Some(top), Some(left)] = [extents[0].clone()?, extents[1].clone()?] else { return Ok(None) };

    let mut instances: BTreeMap<Stmt, Vec<Iteration>> = BTreeMap::new();
    for (run, id) in runs.iter().enumerate().flat_map(|(run, ids)| ids.iter().map(move |&id| (run, id))) {
        let statement = &scop.statements[id];
        let domain = without_sizes(&statement.domain, &fixed)?;
        let columns = if statement.loops.len() == 2 { left..left + WINDOW[1] } else { 0..1 };
        let window = (top..top + WINDOW[0]).cartesian_product(columns);
        let iterations = window.map(|(outer, inner)| Iteration { outer, run, inner });
        instances
            .insert(id, iterations.filter(|at| holds(&domain, &|atom| at.counter(atom, axes[0]))).collect());
    }
    let nodes = instances.values().flatten().copied().sorted().dedup().collect_vec();
    let mut pairs = BTreeSet::new();
    for conflict in schedule::conflicts(&scop, function)? {
        let cond = without_sizes(&conflict.pairs, &fixed)?;
        for (source, sink) in instances[&conflict.source].iter().cartesian_product(&instances[&conflict.sink])
        {
            let value = |atom: &Atom| match atom {
                Atom::Copy(SOURCE, _) => source.counter(atom, axes[0]),
                Atom::Copy(SINK, _) => sink.counter(atom, axes[0]),
                _ => unreachable!("the sizes are gone"),
            };
            if source < sink && holds(&cond, &value) {
                pairs.insert(
                    [source, sink].map(|end| nodes.binary_search(end).expect("an instance is a node")),
                );
            }
        }
    }
    // An order that passes through another loop's iterations is an order among the points all the same.
    let points = nodes.iter().filter(|node| node.run == shown).collect_vec();
    let among_points = |pair: [usize; 2]| {
        let [source, sink] = pair.map(|node| points.binary_search(&&nodes[node]).ok());
        Some([source?, sink?])
    };
    let [_, closure] = reduction_and_closure(nodes.len(), pairs);
    let [dependences, _] =
        reduction_and_closure(points.len(), closure.into_iter().filter_map(among_points).collect());

    let mut tiles = vec![None; points.len()];
    if let Some((target, options)) = rescheduled {
        let options = Options { small_tiles: true, threads: false, ..options };
        let schedule =
            schedule::schedule(&scop, &Setting::new(function, &premises, target, options))?.schedule;
        let origins = BTreeMap::from([(axes[0], top), (axes[1], left)]);
        for (tile, point) in tiles.iter_mut().zip(&points) {
            let here =
                fixed.and(&Cond::all([Cond::equal(axes[0], point.outer), Cond::equal(axes[1], point.inner)]));
            *tile = Some(tile_of(&schedule, main, here, &origins)?);
        }
    }
    let order = tiles.iter().flatten().sorted().dedup().collect_vec();
    let point = |(point, tile): (&&Iteration, &Option<Vec<i128>>)| Point {
        at: [point.outer as i64, point.inner as i64],
        tile: tile.as_ref().and_then(|tile| order.binary_search(&tile).ok()),
    };
    let names = Names::new(function, &premises);
    Ok(Some(Space {
        axes: axes.map(|counter| names.counter(counter)),
        sizes: sizes.into_iter().map(|(size, value)| (names.poly(&size), value as i64)).collect(),
        points: points.iter().zip(&tiles).map(point).collect(),
        dependences: dependences.into_iter().collect(),
    }))
}

impl Iteration {
    fn counter(&self, atom: &Atom, outer: Counter) -> i128 {
        let is_outer = matches!(*atom, Atom::Counter(counter) | Atom::Copy(_, counter) if counter == outer);
        if is_outer { self.outer } else { self.inner }
    }
}

/// `[params] -> { : }` with one value for each parameter that domains or subscripts have, and those values.
#[allow(clippy::type_complexity, reason = "a set and a list")]
fn fix_sizes(scop: &Scop, main: Stmt) -> Result<Option<(Set, Vec<(Poly, i128)>)>> {
    let in_domains =
        scop.statements.values().flat_map(|statement| statement.domain.variables().iter().cloned());
    let elements =
        scop.statements.values().flat_map(|each| each.cells()).filter_map(|cell| cell.as_element());
    let in_subscripts =
        elements.flat_map(|each| &each.subscripts).flat_map(|poly| poly.terms().map(|(m, _)| m.clone()));
    let variables = in_domains.chain(in_subscripts).filter(|each| each.varying.is_none() && !each.is_one());
    let (mut running, mut sizes) = (scop.statements[main].domain.intersect(&scop.context), Vec::new());
    for size in variables.sorted().dedup().map(Poly::from) {
        let fits = |&value: &i128| running.and(&Cond::equal(&size, value)).is_empty() == Ok(false);
        let Some(value) = SIZES.into_iter().find(fits) else { return Ok(None) };
        running = running.and(&Cond::equal(&size, value));
        sizes.push((size, value));
    }
    let values = Cond::all(sizes.iter().map(|(size, value)| Cond::equal(size, *value)));
    Ok(Some((Set::of(running.context(), &values), sizes)))
}

/// A set for the fixed sizes, as a condition on counters alone.
fn without_sizes(set: &Set, fixed: &Set) -> Result<Cond> {
    Ok(set.intersect(fixed).exists(|variable| variable.varying.is_none()).to_cond()?)
}

fn least(counter: Counter, set: &Set) -> Result<Option<i128>> {
    let values = set.exists(|variable| variable.as_counter() != Some(counter));
    Ok(range(&counter.into(), &values)?.and_then(|range| range.low.as_constant()))
}

/// A key by which the tiles of a statement sort in the order in which they start. Without any tile,
/// an iteration of the outermost loop counts as one. `here` holds one instance.
fn tile_of(
    mut node: &Schedule,
    mut statement: Stmt,
    mut here: Set,
    origins: &BTreeMap<Counter, i128>,
) -> Result<Vec<i128>> {
    let (mut key, mut length, mut numbering) = (Vec::new(), 0, Vec::new());
    loop {
        let mut push = |counter: Counter, size: i128| -> Result<()> {
            let value = least(counter, &here)?.unwrap_or_default() - origins.get(&counter).unwrap_or(&0);
            key.push(value.div_euclid(size));
            if size > 1 || length == 0 || numbering.contains(&counter) {
                length = key.len();
            }
            Ok(())
        };
        match node {
            Schedule::Loop(counter, _) => push(*counter, 1)?,
            Schedule::Tile(counter, size, _) => push(*counter, SIDE.min(*size))?,
            // Inside a time tile, vectors are a detail.
            Schedule::Lanes(_) | Schedule::Kernel(_) if !numbering.is_empty() => break,
            Schedule::Lanes(lanes) => {
                lanes.rows.map_or(Ok(()), |(rows, count)| push(rows, ROWS.min(count.into())))?;
                push(lanes.lanes, SIDE.min((lanes.width * lanes.vectors).into()))?;
            }
            Schedule::Recast(recast, body) => {
                let has_it = |relation| here.and(relation).is_empty() == Ok(false);
                let mut pieces = recast.pieces.iter().filter(|piece| piece.source == statement);
                let Some(piece) = pieces.find(|piece| has_it(&piece.relation)) else { break };
                numbering.extend(&recast.loops);
                (node, statement, here) = (body, piece.id, here.and(&piece.relation));
                continue;
            }
            Schedule::Sequence(parts) => {
                key.extend(parts.iter().position(|part| part.holds(&[statement])).map(|index| index as i128));
            }
            Schedule::Threads(..) | Schedule::Statement(_) | Schedule::Kernel(_) => {}
        }
        let Some(child) = node.children().iter().find(|child| child.holds(&[statement])) else { break };
        node = child;
    }
    key.truncate(length);
    Ok(key)
}

/// Of a graph whose edges all go up: the edges that no path implies, and all that one does.
fn reduction_and_closure(nodes: usize, edges: BTreeSet<[usize; 2]>) -> [BTreeSet<[usize; 2]>; 2] {
    let mut graph: List<(), usize> = List::with_capacity(nodes);
    (0..nodes).for_each(|_| _ = graph.add_node());
    edges.into_iter().for_each(|[from, to]| _ = Build::add_edge(&mut graph, from, to, ()));
    let graphs = <[_; 2]>::from(dag_transitive_reduction_closure(&graph));
    graphs.map(|graph| (&graph).edge_references().map(|edge| [edge.source(), edge.target()]).collect())
}

/// Evaluates in plain integers, since a picture asks about a million times.
fn holds(cond: &Cond, counter: &dyn Fn(&Atom) -> i128) -> bool {
    match cond {
        Cond::NonNegative(poly) => evaluate(poly, counter) >= 0,
        Cond::Zero(poly) => evaluate(poly, counter) == 0,
        Cond::All(parts) => parts.iter().all(|part| holds(part, counter)),
        Cond::Any(parts) => parts.iter().any(|part| holds(part, counter)),
    }
}

fn evaluate(poly: &Poly, counter: &dyn Fn(&Atom) -> i128) -> i128 {
    let atom = |atom: &Atom| match atom {
        Atom::Derived(derived) => match &**derived {
            Derived::Quotient(dividend, divisor) => evaluate(dividend, counter).div_euclid(*divisor),
            _ => unreachable!("isl's only function is the quotient"),
        },
        _ => counter(atom),
    };
    poly.terms().map(|(monomial, scale)| scale * monomial.atoms().map(atom).product::<i128>()).sum()
}
