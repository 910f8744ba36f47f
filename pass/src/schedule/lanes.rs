//! Choosing loops to run in lanes, around any body of loops and statements.
//!
//! | The body | Its lanes |
//! |---|---|
//! | Has no loop | Those of a plain vector loop, with a masked tail |
//! | Reduces over a window that is contiguous from output to output: a filter | Vectors of outputs, and rows of them that share an operand |
//! | Walks along its own row: a dot product or a recurrence | One row each, fed by squares that are turned in registers |
//! | Reads across the direction in which it writes: a transposition | Squares, turned in registers |

use itertools::Itertools;

use super::cost::{self, Stride};
use super::kernel::type_of;
use super::tree::{Lanes, Schedule};
use super::work::Trips;
use super::{Setting, staging};
use crate::ir::Type;
use crate::math::{Atom, Cond, Counter, Poly, SetExt};
use crate::model::{Cell, Effect, Element, Node, Scop, Statement, Stmt};
use crate::refusal::Result;

/// Enough independent chains to hide the latency of an addition.
const VECTORS: u32 = 4;
/// The rows of a tile, at most, each of which may need registers for its addresses.
const ROWS: u32 = 8;
/// A plain vector loop with so few nodes is all loop overhead unless it takes several vectors at once.
const SHORT_BODY: usize = 8;
/// The side of a cache tile for a transposition, in elements.
const SQUARES: i128 = 64;
/// A reduction that goes down columns takes this many rows at a time, which the prefetcher can follow.
const STREAMS: i128 = 8;
/// Lane masks are computed in 32 bits, which a larger coefficient might overflow.
const MAX_MASK_COEFFICIENT: i128 = 1 << 12;

/// A group of statements that share `depth` loops.
pub struct Group<'a> {
    pub scop: &'a Scop,
    pub setting: &'a Setting<'a>,
    pub trips: &'a Trips,
    pub members: &'a [Stmt],
    pub depth: usize,
}

/// Whether idle lanes may compute a statement too.
pub fn is_lanewise(scop: &Scop, setting: &Setting, statement: &Statement) -> bool {
    let is_number = |cell: &Cell| match cell {
        Cell::Element(element) => element.ty != Type::Pointer && is_linear(&element.offset.split_row().1),
        Cell::Scalar(scalar) => scop.scalars[*scalar].ty != Type::Pointer,
    };
    let is_total = |node: &Node<Cell>| match node {
        Node::Op(op, _) => {
            setting.function.is_lanewise(*op)
                || (*op == statement.origin && statement.effect == Some(Effect::DomainError))
        }
        Node::Index(poly, _) => is_linear(poly),
        Node::Read(_) | Node::Bits(..) | Node::Outside(_) => true,
    };
    setting.target.vector_bytes > 0
        && statement.cells().all(is_number)
        && statement.value.nodes().iter().all(is_total)
}

fn is_linear(poly: &Poly) -> bool {
    !poly.any_atom(&mut |atom| matches!(atom, Atom::Derived(_)) && !atom.is_invariant())
}

/// Whether lane masks can be made from a condition. With unit coefficients on the counters in
/// `projected`, hiding one of those leaves a condition of the same kind.
pub fn is_maskable(cond: &Cond, projected: &[Counter]) -> bool {
    cond.polys().into_iter().all(|poly| {
        is_linear(poly)
            && poly.terms().filter(|(monomial, _)| !monomial.is_one()).all(|(monomial, coefficient)| {
                let is_projected = monomial.as_counter().is_some_and(|counter| projected.contains(&counter));
                coefficient.abs() <= if is_projected { 1 } else { MAX_MASK_COEFFICIENT }
            })
    })
}

impl Group<'_> {
    fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.members.iter().map(|&id| &self.scop.statements[id])
    }

    fn elements(&self) -> impl Iterator<Item = &Element> {
        self.statements().flat_map(cost::elements)
    }

    pub fn streams(&self, counter: Counter) -> bool {
        self.elements().all(|element| Stride::of(element, counter) <= Stride::Unit)
    }

    fn can_run(&self, axes: &[Counter]) -> Result<bool> {
        let projected = if axes.len() > 1 { axes } else { &[] };
        for statement in self.statements() {
            let is_private = |scalar| axes.iter().all(|axis| self.scop.scopes[scalar].contains(axis));
            if !is_lanewise(self.scop, self.setting, statement)
                || !statement.target.as_scalar().is_none_or(is_private)
                || !is_maskable(&statement.domain.to_cond()?, projected)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The lanes of a vector. A square of bytes as wide as a vector would not fit the registers.
    fn width(&self, is_turned: bool) -> u32 {
        let nodes = self.statements().flat_map(|statement| statement.value.nodes());
        let sizes = nodes.filter_map(|node| type_of(self.scop, self.setting.function, node).bytes());
        let widest = sizes.chain([if is_turned { 4 } else { 1 }]).max().unwrap_or(1);
        (self.setting.target.vector_bytes / widest as u32).max(2)
    }

    /// The group's loops and statements in their own order, less the loops in `without`.
    fn body(&self, members: &[Stmt], depth: usize, without: &[Counter]) -> Schedule {
        Schedule::sequence(self.scop.runs(members, depth).map(|run| {
            match self.scop.statements[run[0]].loops.get(depth) {
                None => Schedule::Statement(run[0]),
                Some(counter) if without.contains(counter) => self.body(run, depth + 1, without),
                Some(&counter) => Schedule::nest(&[counter], self.body(run, depth + 1, without)),
            }
        }))
    }

    /// An innermost loop in vectors, given that its iterations are independent.
    pub fn innermost(&self, lanes: Counter) -> Result<Option<Schedule>> {
        let width = self.width(false);
        let is_long = self.trips.run(self.members, lanes) >= f64::from(width);
        let nodes: usize = self.statements().map(|statement| statement.value.nodes().len()).sum();
        let vectors = (self.trips.run(self.members, lanes) as u32 / width)
            .clamp(1, if nodes <= SHORT_BODY { VECTORS } else { 2 });
        let body = Box::new(Schedule::sequence(self.members.iter().copied().map(Schedule::Statement)));
        Ok((is_long && self.streams(lanes) && self.can_run(&[lanes])?).then_some(Schedule::Lanes(Lanes {
            rows: None,
            lanes,
            width,
            vectors,
            body,
        })))
    }

    /// The rows of a table in lanes, once [`wavefront`](super::wavefront) has skewed it.
    pub fn wavefront(&self) -> Result<Option<Schedule>> {
        let lanes = self.scop.statements[self.members[0]].loops[self.depth];
        let body = Box::new(self.body(self.members, self.depth, &[lanes]));
        let can_turn = |statement: &Statement| {
            let Some(&step) = statement.loops.get(self.depth + 1) else { return true };
            cost::elements(statement).all(|e| {
                Stride::of(e, lanes) < Stride::Far
                    || (Stride::of(e, step) <= Stride::Unit && statement.when.is_empty())
            })
        };
        let width = self.width(true);
        let vectors = (32 / width).clamp(2, VECTORS);
        Ok((self.statements().all(can_turn) && self.can_run(&[lanes])?).then_some(Schedule::Lanes(Lanes {
            rows: None,
            lanes,
            width,
            vectors,
            body,
        })))
    }

    /// Each way to put independent loops in lanes and rows around the other loops, with its cost.
    pub fn around_loops(&self, parallel: &[Counter]) -> Result<Vec<(Schedule, f64)>> {
        let body = self.body(self.members, self.depth, parallel);
        if body.loops().is_empty() {
            return self.transposition(parallel, body);
        }
        let first = self.scop.statements[self.members[0]].loops[self.depth];
        let mut choices = Vec::new();
        for &lanes in parallel {
            let shares = |&rows: &Counter| {
                let is_shared = |e: &Element| e.offset.mentions(lanes) && !e.offset.mentions(rows);
                rows != lanes && self.elements().any(is_shared)
            };
            for rows in parallel.iter().copied().filter(shares).map(Some).chain([None]) {
                let outside =
                    parallel.iter().copied().filter(|&c| c != lanes && Some(c) != rows).collect_vec();
                // The planner finds such a choice one level down.
                if outside.contains(&first) {
                    continue;
                }
                let this = self.shape(rows, lanes, body.clone());
                if !self.can_run(&this.axes())? {
                    continue;
                }
                let whole = (Schedule::Lanes(this.clone()), self.cost(&this, None));
                let in_strips =
                    matches!(&body, Schedule::Loop(c, inner) if *c == first && inner.loops().is_empty())
                        .then(|| {
                            let strip = Schedule::Tile(
                                first,
                                self.setting.size(STREAMS, 3),
                                Box::new(whole.0.clone()),
                            );
                            (strip, self.cost(&this, Some(first)))
                        });
                let best = in_strips.filter(|strips| strips.1 < whole.1).unwrap_or(whole);
                choices.push((Schedule::nest(&outside, best.0), best.1));
            }
        }
        Ok(choices)
    }

    /// As many rows and vectors as the registers hold and the loops fill.
    fn shape(&self, rows: Option<Counter>, lanes: Counter, body: Schedule) -> Lanes {
        let loops = body.loops();
        let is_turned = self.elements().any(|element| staging::is_wanted(element, lanes, &loops));
        let width = self.width(is_turned);
        let deepest = self.statements().max_set_by_key(|statement| statement.loops.len());
        let chains = deepest.iter().map(|statement| &statement.target).unique().count() as u32;
        let room = (self.setting.target.vector_registers / 2 / chains).max(2);
        // Each lane of a turned tile is a stream of its own, and the prefetcher follows only so many.
        let is_streamed = is_turned && !self.is_windowed(&loops);
        let most = if is_streamed {
            (16 / width).max(1)
        } else if rows.is_some() {
            2
        } else {
            VECTORS
        };
        let filled = (self.trips.run(self.members, lanes) as u32 / width).max(1);
        let vectors = most.min(room).min(filled);
        // A loop of a known length goes in one tile if it fits, and else in even ones, so that few rows repeat.
        let rows = rows.map(|rows| {
            let (trips, fit) = (self.trips.run(self.members, rows) as u32, (room / vectors).max(1));
            (rows, if trips <= fit { trips } else { trips.div_ceil(trips.div_ceil(fit.min(ROWS))) })
        });
        Lanes { rows, lanes, width, vectors, body: Box::new(body) }
    }

    /// Whether the body's loops are so short that its data stays in the first-level cache.
    fn is_windowed(&self, loops: &[Counter]) -> bool {
        loops.iter().all(|&counter| self.trips.run(self.members, counter) <= staging::MAX_WINDOW as f64)
    }

    /// The cost of the whole group. With `strips`, that loop runs [`STREAMS`] iterations at a time.
    fn cost(&self, this: &Lanes, strips: Option<Counter>) -> f64 {
        let body_loops = this.body.loops();
        let is_windowed = self.is_windowed(&body_loops);
        let of_statement = |&id: &Stmt| {
            let statement = &self.scop.statements[id];
            let own = statement.loops.iter().copied().filter(|c| body_loops.contains(c)).collect_vec();
            let run = |counter| {
                if Some(counter) == strips { STREAMS as f64 } else { self.trips.run(&[id], counter) }
            };
            let of_element = |element: &Element| {
                let moves = |counter: &Counter| element.offset.mentions(*counter);
                let held: f64 =
                    own.iter().rev().take_while(|counter| !moves(counter)).map(|&c| run(c)).product();
                let inner = own.iter().copied().rfind(moves);
                let is_reused = own.iter().take_while(|counter| !moves(counter)).count() > 0;
                let each = match (Stride::of(element, this.lanes), inner) {
                    (Stride::Fixed, _) => cost::BROADCAST,
                    (Stride::Unit, Some(inner)) if Stride::of(element, inner) < Stride::Far => cost::CACHED,
                    (Stride::Unit, Some(inner)) if run(inner) > staging::MAX_WINDOW as f64 && !is_reused => {
                        cost::COLUMN
                    }
                    (Stride::Unit, _) if is_windowed && is_reused => cost::CACHED,
                    (Stride::Unit, _) => Stride::Unit.cost(false),
                    _ if staging::is_wanted(element, this.lanes, &own)
                        && statement.when.is_empty()
                        && this.rows.is_none_or(|(rows, _)| !moves(&rows)) =>
                    {
                        if is_windowed && own.len() > 1 { cost::CACHED } else { cost::TURNED }
                    }
                    (stride, _) => stride.cost(false),
                };
                let sharers = this.rows.filter(|(rows, _)| !moves(rows)).map_or(1, |(_, length)| length);
                each / held / f64::from(sharers)
            };
            let memory: f64 = cost::elements(statement).map(of_element).sum();
            let each = memory
                + cost::arithmetic(self.setting.function, statement) * cost::VECTOR_OPERATION
                + cost::expanded(self.scop, self.members, id, this.lanes, &own);
            let idle = (f64::from(this.width) / self.trips.run(&[id], this.lanes)).max(1.0);
            (each + cost::BROADCAST) * idle * idle * self.trips.instances(id, &statement.loops[self.depth..])
        };
        self.members.iter().map(of_statement).sum()
    }

    fn transposition(&self, parallel: &[Counter], body: Schedule) -> Result<Vec<(Schedule, f64)>> {
        let (&[first, second], &[id]) = (parallel, self.members) else { return Ok(Vec::new()) };
        let statement = &self.scop.statements[id];
        let is_written_along =
            |counter| statement.target.as_element().is_some_and(|e| Stride::of(e, counter) == Stride::Unit);
        let (rows, lanes) = if is_written_along(second) { (first, second) } else { (second, first) };
        let is_worthwhile = is_written_along(lanes)
            && self
                .elements()
                .all(|e| Stride::of(e, lanes) <= Stride::Unit || Stride::of(e, rows) == Stride::Unit)
            && parallel
                .iter()
                .all(|&c| !self.streams(c) && self.trips.run(self.members, c) >= cost::TILE as f64);
        if !is_worthwhile || !self.can_run(parallel)? {
            return Ok(Vec::new());
        }
        let width = self.width(true);
        let squares = Lanes { rows: Some((rows, width)), lanes, width, vectors: 1, body: Box::new(body) };
        let tile = |body, counter| Schedule::Tile(counter, self.setting.size(SQUARES, 29), Box::new(body));
        let schedule = [lanes, rows].into_iter().fold(Schedule::Lanes(squares), tile);
        Ok(vec![(schedule, (cost::TURNED + Stride::Unit.cost(false)) * self.trips.instances(id, parallel))])
    }
}
