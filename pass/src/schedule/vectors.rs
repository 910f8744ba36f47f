//! The code of a [`Lanes`] node.
//!
//! Whole tiles come first, and then single vectors up to the edge. A tile that has too few rows
//! repeats its last, which computes and stores the same values twice. Wherever a tile may reach past a
//! statement's domain, each access is masked to the elements that the original accesses.

use itertools::Itertools;

use super::cost::Stride;
use super::lower::Lowering;
use super::plan::{Assign, Axis, Code, Operand, Register, Tile};
use super::scan::Position;
use super::staging;
use super::tree::{Lanes, Schedule};
use super::walk::Walk;
use super::work::span;
use crate::math::{Cond, Counter, Poly};
use crate::model::{Cell, Element};
use crate::refusal::Result;

const STEPS_AHEAD: i128 = 16;
/// With vectors of this many bytes, a target has masked loads, and masked stores that are cheap.
const MASKED_LOADS: u32 = 32;
const MASKED_STORES: u32 = 64;

pub fn lower(lowering: &Lowering, this: &Lanes, at: &Position) -> Result<Code> {
    let statements = this.body.statements();
    let Some((rows, length)) = this.rows else { return across(lowering, this, at, None) };
    let first = lowering.setting.new_counter();
    let Some(tiles) = at.open_tiles(rows, first, length.into(), &lowering.domains(&statements))? else {
        return Ok(Code::NOTHING);
    };
    // The rows of a square are loaded side by side, so they cannot repeat.
    let last = (!this.body.loops().is_empty()).then(|| tiles.high().clone());
    let down = Axis { counter: rows, origin: first.into(), length, last };
    Ok(tiles.finished(1, across(lowering, this, &tiles.inside, Some(down))?))
}

fn across(lowering: &Lowering, this: &Lanes, at: &Position, rows: Option<Axis>) -> Result<Code> {
    let Some((low, high)) = at.range(this.lanes, &lowering.domains(&this.body.statements()))? else {
        return Ok(Code::NOTHING);
    };
    let length = i128::from(this.vectors * this.width);
    let rest = &low + (&high - &low + 1).greatest(0.into()).quotient(length) * length;
    let mut parts = Vec::new();
    // Without cheap masks, the edge goes one lane at a time.
    let is_plain = rows.is_none() && this.body.loops().is_empty();
    let is_square = rows.as_ref().is_some_and(|rows| rows.last.is_none());
    let has_masks =
        lowering.setting.target.vector_bytes >= if is_plain { MASKED_STORES } else { MASKED_LOADS };
    // An edge of a known length that fills a shorter vector needs no mask.
    let exact = (&high - &low + 1).as_constant().and_then(|lanes| u32::try_from(lanes % length).ok());
    let edge_width = match exact.filter(|&edge| edge.is_power_of_two() && edge < this.width) {
        _ if is_square => this.width,
        Some(edge) => edge,
        None if has_masks => this.width,
        None => 1,
    };
    for (length, width, is_edge) in
        [(this.vectors * this.width, this.width, false), (edge_width, edge_width, true)]
    {
        let first = lowering.setting.new_counter();
        let tiles = at.tiles_between(
            this.lanes,
            first,
            (low.clone(), if is_edge { high.clone() } else { &high - i128::from(length - 1) }),
            length.into(),
        );
        if tiles.inside.enforced.is_empty()? {
            continue;
        }
        let tile = Tile { rows: rows.clone(), lanes: Some((Axis::new(this.lanes, first, length), width)) };
        let idle = if is_edge { Cond::lt(&high, this.lanes) } else { Cond::FALSE };
        let code = Walk::new(lowering, tile, idle).body(&this.body, &tiles.inside)?;
        parts.push(if is_edge { tiles.starting_at(rest.clone()) } else { tiles }.finished(1, code));
    }
    Ok(Code::Sequence(parts))
}

impl Walk<'_> {
    fn body(mut self, body: &Schedule, at: &Position) -> Result<Code> {
        let mut parts = Vec::new();
        for id in body.statements() {
            let target = &self.statement(id).target;
            if let (Some(scalar), Operand::Register(Register::Scalar(_))) =
                (target.as_scalar(), self.operand(target))
            {
                parts.push(self.introduce(target, self.lowering.scop.scalars[scalar].ty, id));
            }
        }
        parts.push(staging::around(&self, body, at, |walk| walk.node(body, at))?);
        Ok(Code::Sequence(parts))
    }

    fn node(&self, node: &Schedule, at: &Position) -> Result<Code> {
        match node {
            Schedule::Sequence(parts) => {
                Ok(Code::Sequence(parts.iter().map(|part| self.node(part, at)).try_collect()?))
            }
            &Schedule::Statement(id) => {
                let statement = self.statement(id);
                let value = statement.value.map_reads(|cell| self.operand(cell));
                let mut assign = Assign::new(
                    self.operand(&statement.target),
                    value,
                    self.tile.clone(),
                    self.lowering.source(id),
                );
                for (cell, truth) in &statement.when {
                    let Operand::Register(register) = self.operand(cell) else {
                        unreachable!("a boolean has no size")
                    };
                    assign.when.push((register, *truth));
                }
                self.confine(assign, &statement.domain, at, true)
            }
            Schedule::Loop(counter, body) => self.holding(node, at, |walk| {
                let domains = self.lowering.domains(&node.statements());
                let steps = |walk: &Walk, at: &Position| {
                    Ok(match at.open(*counter, &domains)? {
                        Some(steps) => steps.finished(
                            1,
                            Code::Sequence(vec![walk.prefetches(node)?, walk.node(body, &steps.inside)?]),
                        ),
                        None => Code::NOTHING,
                    })
                };
                if !body.loops().is_empty() || !staging::has_candidates(walk, node) {
                    return steps(walk, at);
                }
                let (first, size) = (
                    self.lowering.setting.new_counter(),
                    self.lowering.setting.size(staging::CHUNK * i128::from(self.width().max(8)), 11),
                );
                let Some(chunks) = at.open_tiles(*counter, first, size, &domains)? else {
                    return Ok(Code::NOTHING);
                };
                let at = &chunks.inside;
                Ok(chunks.finished(1, staging::around(walk, node, at, |walk| steps(walk, at))?))
            }),
            _ => unreachable!("lanes hold only sequences, loops and statements"),
        }
    }

    /// For a long innermost loop that goes down columns, asks for the rows that it will soon reach.
    fn prefetches(&self, node: &Schedule) -> Result<Code> {
        let &[counter] = &node.loops()[..] else { return Ok(Code::NOTHING) };
        let mut parts = Vec::new();
        let is_column = |e: &Element| {
            Stride::of(e, self.lanes().0) == Stride::Unit && Stride::of(e, counter) == Stride::Far
        };
        let columns = self
            .uses(node)
            .into_iter()
            .filter_map(|(id, cell)| Some((id, cell.as_element().filter(|e| is_column(e))?)));
        // To find a row of a table takes a load, which could fault.
        for (id, element) in
            columns.filter(|(_, e)| e.offset.split_row().0.is_none()).unique_by(|(_, e)| e.base)
        {
            let is_long =
                span(counter, &self.statement(id).domain)?.is_none_or(|span| span > staging::MAX_WINDOW);
            let ahead = Cell::Element(element.with(counter, &(Poly::from(counter) + STEPS_AHEAD)));
            if let (true, None, Operand::Memory(access)) = (is_long, &self.tile.rows, self.operand(&ahead)) {
                parts.push(Code::Prefetch(access, self.tile.clone()));
            }
        }
        Ok(Code::Sequence(parts))
    }

    /// The counter of the lanes, the first lane, and how many there are.
    pub fn lanes(&self) -> (Counter, &Poly, i128) {
        let (axis, _) = self.tile.lanes.as_ref().expect("the tile has lanes");
        (axis.counter, &axis.origin, axis.length.into())
    }

    pub fn width(&self) -> u32 {
        self.tile.lanes.as_ref().map_or(1, |&(_, width)| width)
    }
}
