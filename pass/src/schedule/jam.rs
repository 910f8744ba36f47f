//! Register tiles that read their operands in place.
//!
//! | The statement | Its tile |
//! |---|---|
//! | Reduces over a window, contiguous from output to output: a filter | Vectors of outputs |
//! | Reduces along its operands: a dot product for each output | Rows, so that their chains overlap |
//! | Reads across the direction in which it writes: a transposition | Squares, turned in registers |

use itertools::Itertools;

use super::cost::{self, Stride};
use super::dependences::Dependence;
use super::lower::Lowering;
use super::masks::{Masks, on_corners};
use super::plan::{Assign, Axis, Code, Operand, Register, Tile};
use super::scan::Position;
use super::tree::{Jam, Schedule};
use super::{Setting, kernel};
use crate::math::{Cond, Counter, SetExt, counters};
use crate::model::{Cell, Scop, Stmt};
use crate::refusal::Result;

/// Enough independent chains to hide the latency of an addition.
const ROWS: u32 = 8;
const VECTORS: u32 = 4;
/// The side of a cache tile for a transposition, in elements.
const SQUARES: i128 = 64;

/// A schedule for the loops of `id` from `depth` inwards, and the cost of one of its iterations.
pub fn find(
    scop: &Scop,
    setting: &Setting,
    id: Stmt,
    depth: usize,
    open: &[&Dependence],
) -> Result<Option<(Schedule, f64)>> {
    let statement = &scop.statements[id];
    let Some((outputs, reductions)) = kernel::split_loops(scop, setting, id, depth, open)? else {
        return Ok(None);
    };
    let couples = |cond: &Cond| {
        [&outputs, &reductions].iter().all(|loops| counters(cond).iter().any(|c| loops.contains(c)))
    };
    if statement.domain.to_cond()?.into_conjuncts().iter().any(couples) {
        return Ok(None);
    }
    let streams = |counter: Counter| {
        cost::elements(statement).all(|element| Stride::of(element, counter) <= Stride::Unit)
    };
    let is_near = |counter: Counter| {
        cost::elements(statement).all(|element| Stride::of(element, counter) < Stride::Far)
    };
    let jam = |rows, lanes| Schedule::Jam(Jam { statement: id, rows, lanes, reductions: reductions.clone() });
    Ok(match (&outputs[..], reductions.last()) {
        (&[lanes], Some(&inner)) if streams(lanes) && is_near(inner) => {
            Some((jam(None, Some(lanes)), cost::VECTOR_JAM))
        }
        (&[rows], Some(&inner)) if is_near(inner) => {
            Some((jam(Some(rows), None), cost::accesses(statement, inner, None) + cost::SCALAR_JAM))
        }
        (&[first, second], None) => {
            let is_written_along = |counter| {
                statement.target.as_element().is_some_and(|e| Stride::of(e, counter) == Stride::Unit)
            };
            let (rows, lanes) = if is_written_along(second) { (first, second) } else { (second, first) };
            let can_turn = cost::elements(statement)
                .all(|e| Stride::of(e, lanes) <= Stride::Unit || Stride::of(e, rows) == Stride::Unit);
            let side = if setting.options.small_tiles { setting.strip() } else { SQUARES };
            let tile = |body, counter| Schedule::Tile(counter, side, Box::new(body));
            (is_written_along(lanes) && can_turn && !streams(lanes) && !streams(rows)).then(|| {
                ([lanes, rows].into_iter().fold(jam(Some(rows), Some(lanes)), tile), cost::TRANSPOSITION)
            })
        }
        _ => None,
    })
}

pub fn lower(lowering: &mut Lowering, jam: &Jam, at: &Position) -> Result<Code> {
    let statement = &lowering.scop.statements[jam.statement];
    let sizes = statement
        .value
        .nodes()
        .iter()
        .filter_map(|node| kernel::type_of(lowering.scop, lowering.setting.function, node).bytes());
    // A square of bytes as wide as a vector would not fit the registers.
    let widest = sizes.max().unwrap_or(1).max(if jam.reductions.is_empty() { 4 } else { 1 });
    let width = (lowering.setting.target.vector_bytes / widest as u32).max(1);
    let (rows, lanes) = if jam.reductions.is_empty() { (width, width) } else { (ROWS, VECTORS * width) };
    let tiler = Tiler { jam, width, counters: [(); 4].map(|()| lowering.new_counter()), lowering };
    tiler.tiles(at, [rows, lanes], true)
}

struct Tiler<'l, 'a> {
    lowering: &'l Lowering<'a>,
    jam: &'l Jam,
    width: u32,
    /// The first row and lane of a full tile, and those of a piece of one.
    counters: [Counter; 4],
}

impl Tiler<'_, '_> {
    /// Full tiles where they fit. The rest of a reduction's tile is cut into single rows or vectors.
    fn tiles(&self, at: &Position, lengths: [u32; 2], is_full: bool) -> Result<Code> {
        let domain = &self.lowering.scop.statements[self.jam.statement].domain;
        let firsts = if is_full { &self.counters[..2] } else { &self.counters[2..] };
        let (mut headers, mut axes, mut inside) = (Vec::new(), [None, None], at.clone());
        for (index, counter) in [self.jam.rows, self.jam.lanes].into_iter().enumerate() {
            let Some(counter) = counter else { continue };
            let Some(header) = inside.open_tiles(counter, firsts[index], lengths[index].into(), &[domain])?
            else {
                return Ok(Code::NOTHING);
            };
            axes[index] = Some(Axis { counter, origin: firsts[index].into(), length: lengths[index] });
            inside = header.inside.clone();
            headers.push(header);
        }
        let [rows, lanes] = axes;
        let tile = Tile { rows, lanes: lanes.map(|axis| (axis, self.width)) };

        // The masks ignore the tile's own extent, and so do these constraints on its outputs.
        let outputs = at.restrict(domain).project_onto(&[inside.bound.clone(), self.jam.outputs()].concat());
        let corner = Cond::all(tile.axes().map(|axis| Cond::le(&axis.origin, axis.counter)));
        let is_whole = on_corners(&outputs.gist(&inside.enforced.and(&corner)).to_cond()?, &tile);
        let is_whole = if inside.enforced.implies(&is_whole)? { Cond::TRUE } else { is_whole };
        let edge = match is_full && !self.jam.reductions.is_empty() {
            true => self.tiles(&inside, [1, self.width], false)?,
            false => self.tile(&inside, &tile, Some(at))?,
        };
        let body = Code::when(
            inside.residue(domain, &[])?,
            Code::either(is_whole, self.tile(&inside, &tile, None)?, edge),
        );
        Ok(headers.iter().rfold(body, |body, header| header.finished(1, body)))
    }

    /// One tile, masked to the instances that belong to `edge_of` if that is given.
    fn tile(&self, at: &Position, tile: &Tile, edge_of: Option<&Position>) -> Result<Code> {
        let Jam { statement: id, reductions, .. } = self.jam;
        let statement = &self.lowering.scop.statements[*id];
        let (mut headers, mut inside) = (Vec::new(), at.clone());
        for &counter in reductions {
            let Some(header) = inside.open(counter, &[&statement.domain])? else { return Ok(Code::NOTHING) };
            inside = header.inside.clone();
            headers.push(header);
        }
        let operand = |cell: &Cell| match *cell == statement.target && !reductions.is_empty() {
            true => Operand::Register(Register::Accumulator),
            false => self.lowering.operand(cell),
        };
        let (mut target, mut value) =
            (self.lowering.operand(&statement.target), statement.value.map_reads(operand));
        if let (Some(outer), Operand::Memory(output)) = (edge_of, &target) {
            let (domain, inner) = (
                &outer.restrict(&statement.domain),
                self.jam.outputs().into_iter().chain(reductions.iter().copied()).collect_vec(),
            );
            value = Masks { domain, inner: inner.clone(), at: &inside, tile }.reads(&value, |_| true)?;
            target = Operand::Memory(Masks { domain, inner, at, tile }.access(output)?);
        }
        let assign = Assign { target, value, tile: tile.clone(), mask: Cond::TRUE, statement: *id };
        if reductions.is_empty() {
            return Ok(Code::Assign(assign));
        }
        let runs = inside.residue(&statement.domain, &[])?;
        Ok(assign.in_registers(|step| {
            headers.iter().rfold(Code::when(runs, step), |body, header| header.finished(1, body))
        }))
    }
}
