//! Loads and stores for the lanes of a tile: adjacent, reversed, spaced, turned or gathered.

use inkwell::attributes::AttributeLoc;
use itertools::Itertools;

use super::arithmetic::Arithmetic;
use super::code::Emitter;
use super::tile::{Spot, in_each_lane};
use crate::host::{Ty, Val};
use crate::ir::Type;
use crate::math::Poly;
use crate::schedule::plan::{Access, Base, Tile};
use crate::target::CACHE_LINE;

/// Lanes up to this many elements apart are picked from whole vectors.
const MAX_SPACING: i128 = 4;

impl<'ctx> Emitter<'_, 'ctx> {
    pub fn prefetch(&mut self, access: &Access, tile: &Tile) {
        let Some((lanes, _)) = &tile.lanes else { return };
        let rows = tile.rows.as_ref().map_or(1, |axis| axis.length);
        let Some(stride) = access.offset.stride(lanes.counter).and_then(|stride| stride.as_constant()) else {
            return;
        };
        let b = self.builder;
        let prefetch = b.declare_intrinsic("llvm.prefetch", &[b.ty(Type::Pointer)]);
        let step = (CACHE_LINE / stride.abs().max(1)).max(1) as usize;
        for (row, lane) in (0..rows).cartesian_product((0..lanes.length).step_by(step)) {
            let (address, ..) = self.place(access, Spot { tile, row, lane, along: None, active: None });
            let (read, second_level, data) = (0, 2, 1);
            b.call(prefetch, &[address, b.int(32, read), b.int(32, second_level), b.int(32, data)]);
        }
    }

    /// The pointer that an access starts from, and the offset from there. Rows that differ from
    /// lane to lane give a vector of pointers.
    fn origin(
        &mut self,
        access: &Access,
        spot: Spot<'_, 'ctx>,
        mask: Option<Val<'ctx>>,
    ) -> (Val<'ctx>, Poly) {
        let (row, offset) = access.offset.split_row();
        let Some((table, field)) = row else { return (self.inputs.bases[&access.base], offset) };
        let b = self.builder;
        let entry = Access {
            base: Base::Array(table),
            offset: field.clone(),
            ty: Type::Pointer,
            align: 1,
            mask: access.mask.clone(),
        };
        if spot.along.is_some_and(|(counter, _)| field.mentions(counter)) {
            return (self.load(&entry, spot), offset);
        }
        // The row exists if any lane uses it.
        let address = self.address(self.inputs.bases[&entry.base], &spot.at(field));
        let pointer = match mask {
            None => b.load(b.ty(Type::Pointer), address, 1),
            Some(mask) => self.load_if_any(Type::Pointer, address, 1, mask),
        };
        (pointer, offset)
    }

    /// One element, which must be there only if some lane of `mask` is set.
    fn load_if_any(&self, ty: Type, address: Val<'ctx>, align: u32, mask: Val<'ctx>) -> Val<'ctx> {
        let b = self.builder;
        b.first_lane(self.masked_load(ty, address, align, b.splat(b.any(mask), 1)))
    }

    fn masked_load(&self, ty: Type, address: Val<'ctx>, align: u32, mask: Val<'ctx>) -> Val<'ctx> {
        let b = self.builder;
        let vector = b.vector_of(b.ty(ty), mask.into_vector_value().get_type().get_size());
        let name = if address.is_vector_value() { "llvm.masked.gather" } else { "llvm.masked.load" };
        self.masked(name, vector, align, &[address, mask, vector.const_zero()], 0)
            .expect("a load has a result")
    }

    /// Loads lanes that are all one element or lie a few apart, without a gather.
    fn load_spaced(&mut self, access: &Access, spot: Spot<'_, 'ctx>) -> Option<Val<'ctx>> {
        let (b, (_, width)) = (
            self.builder,
            spot.along.filter(|&(_, width)| width > 1 && access.offset.split_row().0.is_none())?,
        );
        let stride = spot.stride(&access.offset);
        let spacing = stride
            .exact_div(access.ty.bytes()?)?
            .as_constant()
            .filter(|s| s.abs() != 1 && s.abs() <= MAX_SPACING)?;
        let mask = in_each_lane(b, self.taking_part(&access.mask, spot).unwrap_or(b.int(1, 1)), width);
        let lowest = spot.at(&access.offset) + stride * if spacing < 0 { i128::from(width - 1) } else { 0 };
        let address = self.address(self.inputs.bases[&access.base], &lowest);
        if spacing == 0 {
            return Some(b.splat(self.load_if_any(access.ty, address, access.align, mask), width));
        }
        let (apart, lane) =
            (spacing.unsigned_abs() as u32, |index| if spacing < 0 { width - 1 - index } else { index });
        let spread =
            (0..apart * width).map(|index| if index % apart == 0 { lane(index / apart) } else { width });
        let loaded = self.masked_load(
            access.ty,
            address,
            access.align,
            b.shuffle(mask, mask.get_type().const_zero(), spread),
        );
        Some(b.shuffle(loaded, loaded, (0..width).map(|index| lane(index) * apart)))
    }

    /// Points of a tile share all of their address but the constant.
    fn address(&mut self, pointer: Val<'ctx>, offset: &Poly) -> Val<'ctx> {
        let (b, constant) = (self.builder, offset.constant_term());
        let shared = b.offset(pointer, self.poly(&(offset - constant)));
        if constant == 0 { shared } else { b.offset(shared, b.int(64, constant)) }
    }

    /// The address and the mask of an access, and whether its lanes lie in memory backwards.
    /// Lanes that are not adjacent get a vector of addresses.
    fn place(&mut self, access: &Access, spot: Spot<'_, 'ctx>) -> (Val<'ctx>, Option<Val<'ctx>>, bool) {
        let b = self.builder;
        let width = spot.along.map_or(1, |(_, width)| width);
        let mask = self.taking_part(&access.mask, spot).map(|mask| in_each_lane(b, mask, width));
        let bytes = access.ty.bytes().expect("an element has a size");
        let (pointer, offset) = self.origin(access, spot, mask);
        match spot.stride(&offset).as_constant().filter(|_| !pointer.is_vector_value()) {
            stride if (width == 1 && !pointer.is_vector_value()) || stride == Some(bytes) => {
                (self.address(pointer, &spot.at(&offset)), mask, false)
            }
            Some(stride) if stride == -bytes => {
                let last = spot.at(&offset) + stride * i128::from(width - 1);
                (self.address(pointer, &last), mask.map(|mask| self.reverse(mask)), true)
            }
            _ => (
                b.offset(pointer, self.spread(&offset, spot)),
                mask.or(Some(b.splat(b.int(1, 1), width))),
                false,
            ),
        }
    }

    fn reverse(&self, vector: Val<'ctx>) -> Val<'ctx> {
        self.builder.shuffle(vector, vector, (0..vector.into_vector_value().get_type().get_size()).rev())
    }

    pub fn load(&mut self, access: &Access, spot: Spot<'_, 'ctx>) -> Val<'ctx> {
        if let Some(loaded) = self.load_spaced(access, spot) {
            return loaded;
        }
        let b = self.builder;
        let (address, mask, is_reversed) = self.place(access, spot);
        let vector = b.vector_of(b.ty(access.ty), spot.along.map_or(1, |(_, width)| width));
        let loaded = match mask {
            None => {
                b.load(if spot.along.is_some() { vector } else { b.ty(access.ty) }, address, access.align)
            }
            Some(mask) => {
                let loaded = self.masked_load(access.ty, address, access.align, mask);
                if spot.along.is_some() { loaded } else { b.first_lane(loaded) }
            }
        };
        if is_reversed { self.reverse(loaded) } else { loaded }
    }

    pub fn store(&mut self, access: &Access, spot: Spot<'_, 'ctx>, value: Val<'ctx>) {
        let (address, mask, is_reversed) = self.place(access, spot);
        let value = if is_reversed { self.reverse(value) } else { value };
        let Some(mask) = mask else { return self.builder.store(value, address, access.align) };

        let name = if address.is_vector_value() { "llvm.masked.scatter" } else { "llvm.masked.store" };
        self.masked(name, value.get_type(), access.align, &[value, address, mask], 1);
    }

    /// Calls a masked intrinsic whose argument number `pointer` is its address.
    fn masked(
        &self,
        name: &str,
        vector: Ty<'ctx>,
        align: u32,
        arguments: &[Val<'ctx>],
        pointer: usize,
    ) -> Option<Val<'ctx>> {
        let b = self.builder;
        let callee = b.declare_intrinsic(name, &[vector, arguments[pointer].get_type()]);
        // Before LLVM 22 the alignment is an argument.
        if callee.count_params() as usize > arguments.len() {
            return b.call(
                callee,
                &[&arguments[..=pointer], &[b.int(32, align.into())], &arguments[pointer + 1..]].concat(),
            );
        }
        let result = b.call(callee, arguments);
        b.annotate_call(AttributeLoc::Param(pointer as u32), "align", align.into());
        result
    }

    /// Loads a square along its rows, where it is contiguous, and returns one vector for each row.
    pub fn load_transposed(&mut self, access: &Access, spot: Spot<'_, 'ctx>) -> Vec<Val<'ctx>> {
        let rows = spot.tile.rows.as_ref().expect("a square has rows");
        let width = rows.length;
        let column =
            |lane| Spot { row: 0, lane: spot.lane + lane, along: Some((rows.counter, width)), ..spot };
        let mut vectors = (0..width).map(|lane| self.load(access, column(lane))).collect_vec();
        // Each round swaps one bit of the row number with the same bit of the lane number.
        for bit in (0..width.ilog2()).map(|round| 1 << round) {
            for low in (0..width).filter(|row| row & bit == 0) {
                let (upper, lower) = (vectors[low as usize], vectors[(low | bit) as usize]);
                let pick = |half: u32| {
                    (0..width).map(move |lane| (lane & !bit | half) + if lane & bit == 0 { 0 } else { width })
                };
                vectors[low as usize] = self.builder.shuffle(upper, lower, pick(0));
                vectors[(low | bit) as usize] = self.builder.shuffle(upper, lower, pick(bit));
            }
        }
        vectors
    }
}

/// Whether an access is better loaded along the rows of a square tile.
pub fn is_transposed(access: &Access, spot: Spot) -> bool {
    let (Some(rows), Some((lanes, width))) = (&spot.tile.rows, spot.along) else { return false };
    let is_unit = |stride: Option<Poly>| {
        stride.and_then(|stride| stride.as_constant()).map(i128::abs) == access.ty.bytes()
    };
    rows.length == width
        && rows.last.is_none()
        && spot.active.is_none()
        && width.is_power_of_two()
        && is_unit(access.offset.stride(rows.counter))
        && !is_unit(access.offset.stride(lanes))
}
