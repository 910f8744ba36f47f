//! Register tiles that read their operands in place.
//!
//! | The statement | Its tile |
//! |---|---|
//! | Reduces over a window, contiguous from output to output: a filter | Vectors of outputs |
//! | Reduces along its operands: a dot product for each output | A vector of outputs, fed by squares that are turned in registers |
//! | Reads across the direction in which it writes: a transposition | Squares, turned in registers |

use itertools::Itertools;

use super::cost::{self, Stride};
use super::lower::Lowering;
use super::masks::{Masks, on_corners};
use super::plan::{Assign, Axis, Code, Operand, Register, Tile};
use super::scan::Position;
use super::tree::{Jam, Schedule};
use super::{Setting, kernel};
use crate::math::{Cond, Counter, Set, SetExt, counters};
use crate::model::{Cell, Scop, Statement, Stmt};
use crate::refusal::Result;

/// Enough independent chains to hide the latency of an addition.
const VECTORS: u32 = 4;
/// The side of a cache tile for a transposition, in elements.
const SQUARES: i128 = 64;

/// A schedule for a statement, given what [`kernel::split_loops`] makes of its loops, and the cost of
/// one of its iterations.
pub fn find(
    scop: &Scop,
    setting: &Setting,
    id: Stmt,
    outputs: &[Counter],
    reductions: &[Counter],
) -> Result<Option<(Schedule, f64)>> {
    let statement = &scop.statements[id];
    let couples = |cond: &Cond| {
        [outputs, reductions].iter().all(|loops| counters(cond).iter().any(|c| loops.contains(c)))
    };
    if statement.domain.to_cond()?.into_conjuncts().iter().any(couples) {
        return Ok(None);
    }
    let streams = |counter: Counter| streams(statement, counter);
    let can_turn = |lanes, rows| {
        cost::elements(statement)
            .all(|e| Stride::of(e, lanes) <= Stride::Unit || Stride::of(e, rows) == Stride::Unit)
    };
    let is_near = |counter: Counter| {
        cost::elements(statement).all(|element| Stride::of(element, counter) < Stride::Far)
    };
    let jam =
        |rows, lanes| Schedule::Jam(Jam { statement: id, rows, lanes, reductions: reductions.to_vec() });
    Ok(match (outputs, reductions.last()) {
        (&[lanes], Some(&inner)) if is_near(inner) && streams(lanes) => Some((jam(None, lanes), cost::JAM)),
        (&[lanes], Some(&inner)) if is_near(inner) && can_turn(lanes, inner) => {
            Some((jam(None, lanes), cost::TURNED_JAM))
        }
        (&[first, second], None) => {
            let is_written_along = |counter| {
                statement.target.as_element().is_some_and(|e| Stride::of(e, counter) == Stride::Unit)
            };
            let (rows, lanes) = if is_written_along(second) { (first, second) } else { (second, first) };
            let side = if setting.options.small_tiles { setting.strip() } else { SQUARES };
            let tile = |body, counter| Schedule::Tile(counter, side, Box::new(body));
            (is_written_along(lanes) && can_turn(lanes, rows) && !streams(lanes) && !streams(rows))
                .then(|| ([lanes, rows].into_iter().fold(jam(Some(rows), lanes), tile), cost::TURNED_JAM))
        }
        _ => None,
    })
}

fn streams(statement: &Statement, counter: Counter) -> bool {
    cost::elements(statement).all(|element| Stride::of(element, counter) <= Stride::Unit)
}

pub fn lower(lowering: &mut Lowering, jam: &Jam, at: &Position) -> Result<Code> {
    let statement = &lowering.scop.statements[jam.statement];
    let is_turned = !streams(statement, jam.lanes);
    let sizes = statement
        .value
        .nodes()
        .iter()
        .filter_map(|node| kernel::type_of(lowering.scop, lowering.setting.function, node).bytes());
    // A square of bytes as wide as a vector would not fit the registers.
    let widest = sizes.max().unwrap_or(1).max(if is_turned { 4 } else { 1 });
    let width = (lowering.setting.target.vector_bytes / widest as u32).max(1);
    let [first_row, first_lane, first_vector] = [(); 3].map(|()| lowering.new_counter());
    let tiler = Tiler {
        lowering,
        jam,
        statement,
        domain: at.restrict(&statement.domain),
        width,
        is_turned,
        first_row,
    };

    let Some(rows) = jam.rows else {
        return match is_turned {
            true => tiler.lanes(at, None, first_lane, 1, None),
            false => tiler.lanes(at, None, first_lane, VECTORS, Some(first_vector)),
        };
    };
    let Some(squares) = at.open_tiles(rows, first_row, width.into(), &[&statement.domain])? else {
        return Ok(Code::NOTHING);
    };
    let down = Axis { counter: rows, origin: first_row.into(), length: width };
    Ok(squares.finished(1, tiler.lanes(&squares.inside, Some(down), first_lane, 1, None)?))
}

struct Tiler<'l, 'a> {
    lowering: &'l Lowering<'a>,
    jam: &'l Jam,
    statement: &'l Statement,
    /// `[params] -> { [outer counters, outputs, reductions] }`: what the tiles have to run.
    domain: Set,
    width: u32,
    is_turned: bool,
    /// The first row of a square: an output, or else a step of the innermost reduction.
    first_row: Counter,
}

impl Tiler<'_, '_> {
    /// Tiles of so many vectors. With `first_vector`, one that does not fit is cut into single vectors.
    fn lanes(
        &self,
        at: &Position,
        rows: Option<Axis>,
        first: Counter,
        vectors: u32,
        first_vector: Option<Counter>,
    ) -> Result<Code> {
        let length = vectors * self.width;
        let Some(tiles) = at.open_tiles(self.jam.lanes, first, length.into(), &[&self.domain])? else {
            return Ok(Code::NOTHING);
        };
        let (at, across) = (&tiles.inside, Axis { counter: self.jam.lanes, origin: first.into(), length });
        let tile = Tile { rows, lanes: Some((across, self.width)) };
        let edge = match first_vector {
            Some(first) => self.lanes(at, None, first, 1, None)?,
            None => self.tile(at, &tile, true)?,
        };
        let body =
            Code::either(on_corners(&self.inside(at, &tile)?, &tile), self.tile(at, &tile, false)?, edge);
        Ok(tiles.finished(1, Code::when(at.residue(&self.domain, &[])?, body)))
    }

    /// Which points of a tile are in the domain.
    fn inside(&self, at: &Position, tile: &Tile) -> Result<Cond> {
        let visible = at.bound.iter().copied().chain(tile.axes().map(|axis| axis.counter)).collect_vec();
        let corner = Cond::all(tile.axes().map(|axis| Cond::le(&axis.origin, axis.counter)));
        Ok(self.domain.project_onto(&visible).gist(&at.enforced.and(&corner)).to_cond()?)
    }

    /// The statement on a tile, with `register` in place of its output if that is held.
    fn assign(
        &self,
        at: &Position,
        tile: &Tile,
        register: Option<Register>,
        is_masked: bool,
    ) -> Result<Assign> {
        let operand = |cell: &Cell| {
            register
                .filter(|_| *cell == self.statement.target)
                .map_or_else(|| self.lowering.operand(cell), Operand::Register)
        };
        let masks = Masks {
            domain: &self.domain,
            inner: [self.jam.outputs(), self.jam.reductions.clone()].concat(),
            at,
            tile,
        };
        let target = match operand(&self.statement.target) {
            Operand::Memory(output) if is_masked => Operand::Memory(masks.access(&output)?),
            target => target,
        };
        let value = masks.reads(&self.statement.value.map_reads(operand), |_| is_masked)?;
        Ok(Assign { target, value, tile: tile.clone(), mask: Cond::TRUE, statement: self.jam.statement })
    }

    fn tile(&self, at: &Position, tile: &Tile, is_masked: bool) -> Result<Code> {
        let in_memory = self.assign(at, tile, None, is_masked)?;
        if self.jam.reductions.is_empty() {
            return Ok(Code::Assign(in_memory));
        }
        let register = if self.is_turned { Register::Chain } else { Register::Accumulator };
        Ok(in_memory.holding_target(register, self.reduce(at, tile, &self.jam.reductions, is_masked)?))
    }

    fn reduce(&self, at: &Position, tile: &Tile, loops: &[Counter], is_masked: bool) -> Result<Code> {
        match *loops {
            [] => {
                let step = self.assign(at, tile, Some(Register::Accumulator), is_masked)?;
                Ok(Code::when(at.residue(&self.domain, &[])?, Code::Assign(step)))
            }
            [last] if self.is_turned => {
                let Some(squares) =
                    at.open_tiles(last, self.first_row, self.width.into(), &[&self.domain])?
                else {
                    return Ok(Code::NOTHING);
                };
                let (at, down) = (
                    &squares.inside,
                    Axis { counter: last, origin: self.first_row.into(), length: self.width },
                );
                let is_active = self.inside(at, &Tile { rows: Some(down.clone()), lanes: None })?;
                let square = &Tile { rows: Some(down), ..tile.clone() };
                let edge = Assign {
                    mask: is_active.clone(),
                    ..self.assign(at, square, Some(Register::Chain), true)?
                };
                let whole = self.assign(at, square, Some(Register::Chain), is_masked)?;
                let is_whole = if is_masked { Cond::FALSE } else { on_corners(&is_active, square) };
                Ok(squares.finished(1, Code::either(is_whole, Code::Assign(whole), Code::Assign(edge))))
            }
            [outer, ref inner @ ..] => Ok(match at.open(outer, &[&self.domain])? {
                Some(steps) => steps.finished(1, self.reduce(&steps.inside, tile, inner, is_masked)?),
                None => Code::NOTHING,
            }),
        }
    }
}
