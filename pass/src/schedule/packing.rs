//! The loops of a kernel: cache blocks, packed operands and register tiles.
//!
//! ```text
//! for each block of lanes
//!   for each block of the reduction            in order, so each output sees the original order
//!     pack the lane operands                   stays in the second-level cache
//!     for each block of rows
//!       pack the row operands                  one tile's share stays in the first-level cache
//!       for each tile
//!         load the outputs; reduce; store them
//! ```
//!
//! A tile starts from the stored outputs, not from zero, so blocking the reduction changes no bit.
//! A tile that is not wholly inside the domain masks each access to the elements that the original
//! accesses. So nothing is read past an array's end, and no neighbour's output is written back.

use super::cost::Stride;
use super::kernel::{self, Shape, Varies};
use super::lower::Lowering;
use super::masks::{Masks, on_corners};
use super::plan::{Access, Assign, Axis, Base, Code, Operand, Register, Tile};
use super::scan::{Header, Position};
use super::tree::Kernel;
use crate::math::{Cond, Counter, Poly, Set, SetExt, counters};
use crate::model::{Cell, Expr, Statement};
use crate::refusal::Result;
use crate::target::CACHE_LINE;

struct Builder<'l, 'a> {
    lowering: &'l Lowering<'a>,
    kernel: &'l Kernel,
    statement: &'a Statement,
    shape: Shape,
    /// `[params] -> { [outer counters, rows, lanes, reduction] }`: what the kernel has to run.
    domain: Set,
    /// The first row and the first lane of a register tile.
    first_row: Counter,
    first_lane: Counter,
    /// Each packed node of the expression, and where its value is.
    packed: Vec<(usize, Access)>,
    packed_bytes: i128,
}

/// Unwraps a loop's header, or ends the function if the loop would be empty.
macro_rules! header {
    ($header:expr) => {
        match $header? {
            Some(header) => header,
            None => return Ok(Code::NOTHING),
        }
    };
}

const ACCUMULATOR: Register = Register::Tile(0);
const UNROLL: u32 = 4;
const STEPS_AHEAD: i128 = 12;

pub fn lower(lowering: &Lowering, kernel: &Kernel, at: &Position) -> Result<Code> {
    let statement = &lowering.scop.statements[kernel.statement];
    let shape = kernel.shape;
    let [first_row, first_lane] = [(); 2].map(|()| lowering.setting.new_counter());
    let domain = at.restrict(&statement.domain);
    Builder {
        lowering,
        kernel,
        statement,
        shape,
        domain,
        first_row,
        first_lane,
        packed: Vec::new(),
        packed_bytes: 0,
    }
    .blocks(at)
}

impl Builder<'_, '_> {
    fn tiles(
        &self,
        at: &Position,
        counter: Counter,
        first: Counter,
        size: impl Into<i128>,
    ) -> Result<Option<Header>> {
        at.open_tiles(counter, first, size.into(), &[&self.domain])
    }

    fn blocks(&mut self, at: &Position) -> Result<Code> {
        let &Kernel { rows, lanes, reduction, .. } = self.kernel;
        let [row_block, lane_block, reduction_block] = [(); 3].map(|()| self.lowering.setting.new_counter());
        let lane_blocks = header!(self.tiles(at, lanes, lane_block, self.shape.lane_block));
        let reduction_blocks =
            header!(self.tiles(&lane_blocks.inside, reduction, reduction_block, self.shape.reduction_block));
        let row_blocks = header!(self.tiles(&reduction_blocks.inside, rows, row_block, self.shape.row_block));

        let (mut lane_packs, mut row_packs) = (Vec::new(), Vec::new());
        for (node, varies) in
            kernel::operands(self.lowering.scop, self.lowering.setting.function, self.kernel)
        {
            if varies == Varies::LANE_OPERAND {
                lane_packs.push(self.pack_lanes(
                    node,
                    &reduction_blocks.inside,
                    [lane_block, reduction_block],
                )?);
            } else {
                row_packs.push(self.pack_rows(node, &row_blocks.inside, [row_block, reduction_block])?);
            }
        }
        let row_tiles =
            row_blocks.inside.steps(rows, self.first_row, row_block, self.shape.rows, &self.domain)?;
        let lane_tiles =
            row_tiles.inside.steps(lanes, self.first_lane, lane_block, self.shape.lanes(), &self.domain)?;
        row_packs.push(row_tiles.finished(1, lane_tiles.finished(1, self.tile_variants(&lane_tiles)?)));
        lane_packs.push(row_blocks.finished(1, Code::Sequence(row_packs)));
        Ok(lane_blocks.finished(1, reduction_blocks.finished(1, Code::Sequence(lane_packs))))
    }

    /// Makes room for one packed operand. `index` counts in elements.
    fn buffer(&mut self, node: usize, elements: i128, index: Poly) -> Access {
        let ty = kernel::type_of(
            self.lowering.scop,
            self.lowering.setting.function,
            &self.statement.value.nodes()[node],
        );
        let bytes = ty.bytes().expect("a packed operand has a size");
        let start = self.packed_bytes;
        self.packed_bytes += (elements * bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
        let base = Base::Buffer(
            self.lowering.plan.borrow_mut().packing_buffer(self.packed_bytes, &self.lowering.selected),
        );
        let access =
            Access { base, offset: index * bytes + start, ty, align: bytes as u32, mask: Cond::TRUE };
        self.packed.push((node, access.clone()));
        access
    }

    /// Whether every array in an operand is contiguous along `counter`, or fixed.
    fn runs_along(&self, node: usize, counter: Counter) -> bool {
        let part = self.statement.value.part(node);
        part.reads().filter_map(Cell::as_element).all(|element| Stride::of(element, counter) <= Stride::Unit)
    }

    /// Packs one panel for each tile of lanes, in the order in which the tile reads it.
    fn pack_lanes(&mut self, node: usize, at: &Position, [block, first_step]: [Counter; 2]) -> Result<Code> {
        let &Kernel { lanes, reduction, .. } = self.kernel;
        let Shape { width, lane_block, .. } = self.shape;
        let depth = self.padded_depth();
        let index = (Poly::from(self.first_lane) - block) * depth
            + (Poly::from(reduction) - first_step) * i128::from(self.shape.lanes())
            + (Poly::from(lanes) - self.first_lane);
        let packed = self.buffer(node, lane_block * depth, index);

        let across = Some((Axis::new(lanes, self.first_lane, self.shape.lanes()), width));
        if self.runs_along(node, reduction) && !self.runs_along(node, lanes) {
            // Square tiles let the emitter load along the reduction and transpose in registers.
            let first = self.lowering.setting.new_counter();
            let panels = at.steps(lanes, self.first_lane, block, self.shape.lanes(), &self.domain)?;
            let steps = panels.inside.steps(reduction, first, first_step, width, &self.domain)?;
            let tile = Tile { rows: Some(Axis::new(reduction, first, width)), lanes: across };
            return Ok(panels.finished(1, steps.finished(1, self.pack(node, packed, tile, &steps.inside)?)));
        }
        let steps = at.steps(reduction, reduction, first_step, 1, &self.domain)?;
        let panels = steps.inside.steps(lanes, self.first_lane, block, self.shape.lanes(), &self.domain)?;
        Ok(steps.finished(
            1,
            panels.finished(1, self.pack(node, packed, Tile { rows: None, lanes: across }, &panels.inside)?),
        ))
    }

    /// Packs a block of rows, in whichever of two layouts is the cheaper to fill.
    fn pack_rows(&mut self, node: usize, at: &Position, [block, first_step]: [Counter; 2]) -> Result<Code> {
        let &Kernel { rows, reduction, .. } = self.kernel;
        let Shape { width, row_block, .. } = self.shape;
        let (row, step) = (Poly::from(rows), Poly::from(reduction) - first_step);
        let down = Axis::new(rows, self.first_row, self.shape.rows);
        // The extra vector keeps rows and slivers in different cache sets.
        let pitch = self.padded_depth() + i128::from(width);
        if self.runs_along(node, rows) && !self.runs_along(node, reduction) {
            let index = (Poly::from(self.first_row) - block) * pitch
                + step * i128::from(self.shape.rows)
                + (row - self.first_row);
            let packed = self.buffer(node, row_block * pitch, index);
            let steps = at.steps(reduction, reduction, first_step, 1, &self.domain)?;
            let slivers = steps.inside.steps(rows, self.first_row, block, self.shape.rows, &self.domain)?;
            let tile = Tile { rows: None, lanes: Some((down, self.shape.rows)) };
            let ahead = self.prefetch(node, reduction, STEPS_AHEAD, &tile);
            return Ok(steps.finished(
                1,
                slivers.finished(
                    1,
                    Code::Sequence(vec![ahead, self.pack(node, packed, tile, &slivers.inside)?]),
                ),
            ));
        }

        let packed = self.buffer(node, row_block * pitch, (row - block) * pitch + step);
        let first = self.lowering.setting.new_counter();
        let slivers = at.steps(rows, self.first_row, block, self.shape.rows, &self.domain)?;
        let steps = slivers.inside.steps(reduction, first, first_step, width, &self.domain)?;
        let tile = Tile { rows: Some(down), lanes: Some((Axis::new(reduction, first, width), width)) };
        let ahead = self.prefetch(node, rows, 2 * i128::from(self.shape.rows), &tile);
        Ok(slivers.finished(
            1,
            steps.finished(1, Code::Sequence(vec![ahead, self.pack(node, packed, tile, &steps.inside)?])),
        ))
    }

    /// Asks for the tile of an operand that is `distance` further along `counter`. Packing reads short
    /// runs that are far apart, which the processor's own prefetcher does not follow.
    fn prefetch(&self, node: usize, counter: Counter, distance: i128, tile: &Tile) -> Code {
        let part = self.statement.value.part(node).map_reads(|cell| self.lowering.operand(cell));
        let ahead = |operand: &Operand| match operand {
            // To find a row of a table takes a load, which could fault.
            Operand::Memory(access) if access.offset.split_row().0.is_none() => {
                let offset = access.offset.with(counter, &(Poly::from(counter) + distance));
                Some(Code::Prefetch(Access { offset, ..access.clone() }, tile.clone()))
            }
            _ => None,
        };
        Code::Sequence(part.reads().filter_map(ahead).collect())
    }

    /// A block of the reduction in whole vectors, since packing writes those.
    fn padded_depth(&self) -> i128 {
        (self.shape.reduction_block as u32).next_multiple_of(self.shape.width).into()
    }

    /// Computes one tile of an operand into its buffer.
    fn pack(&self, node: usize, packed: Access, tile: Tile, at: &Position) -> Result<Code> {
        let part = self.statement.value.part(node);
        let assign = |value| {
            let target = Operand::Memory(packed.clone());
            Code::Assign(Assign::new(
                target,
                value,
                tile.clone(),
                self.lowering.source(self.kernel.statement),
            ))
        };
        let masked = self.masked(&part.map_reads(|cell| self.lowering.operand(cell)), at, &tile)?;
        let masks = masked.reads().filter_map(|operand| {
            if let Operand::Memory(access) = operand { Some(&access.mask) } else { None }
        });
        let is_whole = Cond::all(masks.map(|mask| on_corners(mask, &tile)));
        Ok(Code::either(is_whole, assign(part.map_reads(|cell| self.lowering.operand(cell))), assign(masked)))
    }

    fn masks<'m>(&'m self, at: &'m Position, tile: &'m Tile) -> Masks<'m> {
        Masks {
            domain: &self.domain,
            at,
            tile,
            inner: vec![self.kernel.rows, self.kernel.lanes, self.kernel.reduction],
        }
    }

    /// Packed operands are padded, and need no mask.
    fn masked(&self, value: &Expr<Operand>, at: &Position, tile: &Tile) -> Result<Expr<Operand>> {
        self.masks(at, tile).reads(value, |access| self.packed.iter().all(|(_, packed)| packed != access))
    }

    /// A whole tile, and for the edges a masked tile of each width.
    fn tile_variants(&self, lane_tiles: &Header) -> Result<Code> {
        let &Kernel { rows, lanes, reduction, .. } = self.kernel;
        let at = &lane_tiles.inside;
        let steps = header!(at.open(reduction, &[&self.domain]));
        let tile = |vectors: u32| Tile {
            rows: Some(Axis::new(rows, self.first_row, self.shape.rows)),
            lanes: Some((Axis::new(lanes, self.first_lane, vectors * self.shape.width), self.shape.width)),
        };
        let whole_tile = tile(self.shape.vectors);

        let Operand::Memory(output) = self.lowering.operand(&self.statement.target) else {
            unreachable!("a kernel's scalar is private to its rows and lanes");
        };
        let packed = |node| {
            self.packed
                .iter()
                .find(|(packed, _)| *packed == node)
                .map(|(_, access)| Operand::Memory(access.clone()))
        };
        let operand = |cell: &Cell| match *cell == self.statement.target {
            true => Operand::Register(ACCUMULATOR),
            false => self.lowering.operand(cell),
        };
        let value = self
            .statement
            .value
            .rewrite(|node| packed(node).map(Expr::read), |cell| Expr::read(operand(cell)));

        // Constraints on the outputs alone are left to the masks of the load and the store.
        let corner = Cond::all([Cond::le(self.first_row, rows), Cond::le(self.first_lane, lanes)]);
        let inside = self.domain.gist(&steps.inside.enforced.and(&corner)).to_cond()?;
        let is_active = Cond::all(
            inside.clone().into_conjuncts().into_iter().filter(|c| counters(c).contains(&reduction)),
        );
        let at_step = |step: &Poly| on_corners(&inside, &whole_tile).map(&|poly| poly.with(reduction, step));
        let is_whole = Cond::all([at_step(steps.low()), at_step(steps.high())]);

        let run = |tile: Tile, output: &Access, value: &Expr<Operand>, mask: &Cond, unroll| {
            let statement = self.lowering.source(self.kernel.statement);
            let assign =
                |target: &Operand, value| Assign::new(target.clone(), value, tile.clone(), statement);
            let (home, held) = (&Operand::Memory(output.clone()), &Operand::Register(ACCUMULATOR));
            let step = Assign { mask: mask.clone(), ..assign(held, value.clone()) };
            Code::Sequence(vec![
                Code::Assign(assign(held, Expr::read(home.clone()))),
                steps.finished(unroll, Code::Assign(step)),
                Code::Assign(assign(home, Expr::read(held.clone()))),
            ])
        };
        let edge_output = self.masks(at, &whole_tile).access(&output)?;
        let edge_value = self.masked(&value, &steps.inside, &whole_tile)?;
        let edge = |vectors| run(tile(vectors), &edge_output, &edge_value, &is_active, 1);
        let edges = (1..self.shape.vectors).rev().fold(edge(self.shape.vectors), |wider, vectors| {
            let fits = Cond::lt(
                lane_tiles.high(),
                Poly::from(self.first_lane) + i128::from(vectors * self.shape.width),
            );
            Code::either(fits, edge(vectors), wider)
        });

        let next = Access {
            offset: output.offset.with(lanes, &(Poly::from(lanes) + i128::from(self.shape.lanes()))),
            ..output.clone()
        };
        let whole = Code::Sequence(vec![
            Code::Prefetch(next, whole_tile.clone()),
            run(whole_tile, &output, &value, &Cond::TRUE, UNROLL),
        ]);
        let is_needed = Cond::all([at.residue(&self.domain, &[])?, Cond::le(steps.low(), steps.high())]);
        Ok(Code::when(is_needed, Code::either(is_whole, whole, edges)))
    }
}
