//! One assignment, for every point of a tile.
//!
//! Each node is computed once for each row and each vector that it changes with. So an operand that
//! the rows share is loaded once, and one that the lanes share stays scalar until a vector needs it.

use std::collections::HashMap;

use inkwell::attributes::AttributeLoc;
use inkwell::values::InstructionOpcode as Op;
use inkwell::{FloatPredicate, IntPredicate};
use itertools::Itertools;

use super::arithmetic::{Arithmetic, join};
use super::code::Emitter;
use crate::host::{Ty, Val};
use crate::ir::{CallKind, Def, Type, Value};
use crate::math::{Cond, Counter, Poly};
use crate::model::{Effect, Node};
use crate::schedule::plan::{Access, Assign, Axis, Base, Operand, Register, Tile};
use crate::target::CACHE_LINE;

/// A point of a tile, or several points side by side.
#[derive(Clone, Copy)]
struct Spot<'t> {
    tile: &'t Tile,
    row: u32,
    lane: u32,
    /// The counter that advances from lane to lane, and the number of lanes.
    along: Option<(Counter, u32)>,
}

/// A lane mask compares numbers that are clamped to this, which fits 32 bits with room to spare.
const MASK_RANGE: i128 = 1 << 24;

impl Spot<'_> {
    /// The value at the first point.
    fn at(&self, poly: &Poly) -> Poly {
        let lanes = self.tile.lanes.as_ref().map(|(axis, _)| (axis, self.lane));
        let axes = self.tile.rows.as_ref().map(|axis| (axis, self.row)).into_iter().chain(lanes);
        axes.fold(poly.clone(), |poly, (axis, index)| {
            poly.with(axis.counter, &(&axis.origin + i128::from(index)))
        })
    }

    /// The step from lane to lane.
    fn stride(&self, poly: &Poly) -> Poly {
        self.along
            .map_or_else(Poly::default, |(counter, _)| poly.stride(counter).expect("lanes have a stride"))
    }
}

impl<'ctx> Emitter<'_, 'ctx> {
    pub fn assign(&mut self, assign: &Assign) {
        let Assign { target, value, tile, mask, .. } = assign;
        let rows = tile.rows.as_ref().map_or(1, |axis| axis.length);
        let (vectors, width) =
            tile.lanes.as_ref().map_or((1, 1), |(axis, width)| (axis.length / width, *width));
        let along = tile.lanes.as_ref().map(|(axis, width)| (axis.counter, *width));
        let by_rows = varies_with(assign, tile.rows.as_ref());
        let by_lanes = varies_with(assign, tile.lanes.as_ref().map(|(axis, _)| axis));

        // Outputs in registers go row by row, which keeps few operands live. A transposed tile goes
        // square by square.
        let mut points = (0..rows).cartesian_product(0..vectors).collect_vec();
        let is_register = matches!(target, Operand::Register(_));
        points.sort_by_key(|&(row, vector)| if is_register { (row, vector) } else { (vector, row) });
        let key = |node: usize, row: u32, vector: u32| {
            (node, if by_rows[node] { row } else { 0 }, if by_lanes[node] { vector } else { 0 })
        };
        let mut values: HashMap<(usize, u32, u32), Val<'ctx>> = HashMap::new();
        let mut splats: HashMap<Val<'ctx>, Val<'ctx>> = HashMap::new();
        let b = self.builder;
        let mut widen = |value: Val<'ctx>| match along {
            Some(_) if !value.is_vector_value() => {
                *splats.entry(value).or_insert_with(|| b.splat(value, width))
            }
            _ => value,
        };

        let mut results = Vec::new();
        for &(row, vector) in &points {
            let whole = Spot { tile, row, lane: vector * width, along };
            for (index, node) in value.nodes().iter().enumerate() {
                if values.contains_key(&key(index, row, vector)) {
                    continue;
                }
                let spot = Spot { along: along.filter(|_| by_lanes[index]), ..whole };
                let result = match node {
                    Node::Read(Operand::Memory(access)) if is_transposed(access, spot) => {
                        let square = self.load_transposed(access, spot);
                        values.extend(
                            square.iter().zip(0..).map(|(&loaded, row)| (key(index, row, vector), loaded)),
                        );
                        continue;
                    }
                    Node::Read(Operand::Memory(access)) => self.load(access, spot),
                    Node::Read(Operand::Register(register @ Register::Scalar(_))) => {
                        self.registers[register][0]
                    }
                    Node::Read(Operand::Register(Register::Chain)) => {
                        self.registers[&Register::Chain][vector as usize]
                    }
                    Node::Read(Operand::Register(register)) => {
                        self.registers[register][(row * vectors + vector) as usize]
                    }
                    Node::Index(poly, ty) => b.cast(Op::Trunc, self.spread(poly, spot), *ty),
                    Node::Bits(bits, Type::Pointer) => {
                        b.cast(Op::IntToPtr, b.int(64, (*bits).into()), Type::Pointer)
                    }
                    Node::Bits(bits, ty) => b.cast(
                        Op::BitCast,
                        b.int(ty.bytes().map_or(1, |bytes| 8 * bytes as u32), (*bits).into()),
                        *ty,
                    ),
                    Node::Outside(value) => self
                        .inputs
                        .outside
                        .get(value)
                        .copied()
                        .unwrap_or_else(|| self.nest.source.value(*value)),
                    Node::Op(op, operands) => {
                        let operands = operands.iter().map(|&operand| values[&key(operand, row, vector)]);
                        match (spot.along, *tile == Tile::default()) {
                            (Some(_), _) => {
                                b.redo(self.nest.function, *op, &operands.map(&mut widen).collect_vec())
                            }
                            // Idle points compute too, and must not be poison where a mask is made from them.
                            (None, false) => b.redo(self.nest.function, *op, &operands.collect_vec()),
                            (None, true) => self.repeat(assign, *op, &operands.collect_vec()),
                        }
                    }
                };
                values.insert(key(index, row, vector), result);
            }
            let result = widen(values[&key(value.root(), row, vector)]);
            match target {
                Operand::Memory(access) if assign.accesses().skip(1).all(|read| read.base != access.base) => {
                    self.store(access, whole, result)
                }
                Operand::Register(Register::Chain) if tile.rows.is_some() => {
                    let old = self.registers[&Register::Chain][vector as usize];
                    let new = self.mask(mask, whole).map_or(result, |mask| b.select(mask, result, old));
                    self.registers.get_mut(&Register::Chain).expect("it was just read")[vector as usize] =
                        new;
                }
                _ => results.push((whole, result)),
            }
        }
        match target {
            Operand::Memory(access) => {
                results.into_iter().for_each(|(spot, result)| self.store(access, spot, result))
            }
            Operand::Register(_) if results.is_empty() => {}
            Operand::Register(register) => {
                let masked = |(index, (spot, result))| match self.mask(mask, spot) {
                    Some(mask) => b.select(mask, result, self.registers[register][index]),
                    None => result,
                };
                let results = results.into_iter().enumerate().map(masked).collect();
                self.registers.insert(*register, results);
            }
        }
    }

    /// An instruction of the source once more. Its flags hold, as it sees the source's operands.
    fn repeat(&mut self, assign: &Assign, op: Value, operands: &[Val<'ctx>]) -> Val<'ctx> {
        let (b, function) = (self.builder, self.nest.function);
        match function[op].def {
            // An offset's operands are not those of its instruction, since constants are folded in.
            Def::Offset { .. } => b.redo(function, op, operands),
            Def::Call { kind: CallKind::Math, .. }
                if self.scop.statements[assign.statement].effect == Some(Effect::DomainError) =>
            {
                let operand = operands[0].into_float_value();
                let is_negative = b.inner.build_float_compare(
                    FloatPredicate::OLT,
                    operand,
                    operand.get_type().const_zero(),
                    "",
                );
                let any = b.binary(
                    Op::Or,
                    self.registers[&Register::DomainError][0],
                    is_negative.expect("the builder is in a block").into(),
                );
                self.registers.insert(Register::DomainError, vec![any]);
                b.intrinsic("llvm.sqrt", &[operands[0].get_type()], operands)
            }
            _ => b.copy(op, operands),
        }
    }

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
            let (address, ..) = self.place(access, Spot { tile, row, lane, along: None });
            let (read, second_level, data) = (0, 2, 1);
            b.call(prefetch, &[address, b.int(32, read), b.int(32, second_level), b.int(32, data)]);
        }
    }

    /// A polynomial in each lane.
    fn spread(&mut self, poly: &Poly, spot: Spot) -> Val<'ctx> {
        let (b, first) = (self.builder, self.poly(&spot.at(poly)));
        let Some((_, width)) = spot.along else { return first };
        let steps = b.binary(
            Op::Mul,
            b.splat(self.poly(&spot.stride(poly)), width),
            b.ints(64, 0..i128::from(width)),
        );
        b.binary(Op::Add, b.splat(first, width), steps)
    }

    /// Where `cond` holds, as one boolean if that is the same in all lanes. `None` for everywhere.
    fn mask(&mut self, cond: &Cond, spot: Spot) -> Option<Val<'ctx>> {
        let b = self.builder;
        let Some((_, width)) =
            spot.along.filter(|_| cond.polys().iter().any(|poly| !spot.stride(poly).is_zero()))
        else {
            return (*cond != Cond::TRUE).then(|| self.cond(&cond.map(&|poly| spot.at(poly))));
        };
        Some(match cond {
            Cond::NonNegative(poly) | Cond::Zero(poly) => {
                let stride = spot.stride(poly).as_constant().expect("a mask has constant coefficients");
                let first = self.poly(&spot.at(poly).least(MASK_RANGE.into()).greatest((-MASK_RANGE).into()));
                let first = b.splat(b.cast(Op::Trunc, first, Type::Int(32)), width);
                let predicate =
                    if matches!(cond, Cond::Zero(_)) { IntPredicate::EQ } else { IntPredicate::SGE };
                b.compare(predicate, first, b.ints(32, (0..width).map(|lane| -stride * i128::from(lane))))
            }
            Cond::All(parts) | Cond::Any(parts) => {
                let parts = parts
                    .iter()
                    .filter_map(|part| self.mask(part, spot))
                    .map(|mask| in_each_lane(b, mask, width))
                    .collect();
                join(b, matches!(cond, Cond::All(_)), parts)
            }
        })
    }

    /// The pointer that an access starts from, and the offset from there. Rows that differ from
    /// lane to lane give a vector of pointers.
    fn origin(&mut self, access: &Access, spot: Spot, mask: Option<Val<'ctx>>) -> (Val<'ctx>, Poly) {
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
            Some(mask) => {
                let is_used = b.splat(b.intrinsic("llvm.vector.reduce.or", &[mask.get_type()], &[mask]), 1);
                let vector = b.vector_of(b.ty(Type::Pointer), 1);
                b.first_lane(
                    self.masked("llvm.masked.load", vector, 1, &[address, is_used, vector.const_zero()], 0)
                        .expect("a load has a result"),
                )
            }
        };
        (pointer, offset)
    }

    /// Points of a tile share all of their address but the constant.
    fn address(&mut self, pointer: Val<'ctx>, offset: &Poly) -> Val<'ctx> {
        let (b, constant) = (self.builder, offset.constant_term());
        let shared = b.offset(pointer, self.poly(&(offset - constant)));
        if constant == 0 { shared } else { b.offset(shared, b.int(64, constant)) }
    }

    /// The address and the mask of an access, and whether its lanes lie in memory backwards.
    /// Lanes that are not adjacent get a vector of addresses.
    fn place(&mut self, access: &Access, spot: Spot) -> (Val<'ctx>, Option<Val<'ctx>>, bool) {
        let b = self.builder;
        let width = spot.along.map_or(1, |(_, width)| width);
        let mask = self.mask(&access.mask, spot).map(|mask| in_each_lane(b, mask, width));
        let bytes = access.ty.bytes().expect("an element has a size");
        let (pointer, offset) = self.origin(access, spot, mask);
        match spot.stride(&offset).as_constant().filter(|_| !pointer.is_vector_value()) {
            stride if spot.along.is_none() || stride == Some(bytes) => {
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

    fn load(&mut self, access: &Access, spot: Spot) -> Val<'ctx> {
        let b = self.builder;
        let (address, mask, is_reversed) = self.place(access, spot);
        let vector = b.vector_of(b.ty(access.ty), spot.along.map_or(1, |(_, width)| width));
        let loaded = match mask {
            None => {
                b.load(if spot.along.is_some() { vector } else { b.ty(access.ty) }, address, access.align)
            }
            Some(mask) => {
                let name = if address.is_vector_value() { "llvm.masked.gather" } else { "llvm.masked.load" };
                let loaded = self
                    .masked(name, vector, access.align, &[address, mask, vector.const_zero()], 0)
                    .expect("a load has a result");
                if spot.along.is_some() { loaded } else { b.first_lane(loaded) }
            }
        };
        if is_reversed { self.reverse(loaded) } else { loaded }
    }

    fn store(&mut self, access: &Access, spot: Spot, value: Val<'ctx>) {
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
    fn load_transposed(&mut self, access: &Access, spot: Spot) -> Vec<Val<'ctx>> {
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

fn in_each_lane<'ctx>(b: &crate::host::Builder<'_, 'ctx>, value: Val<'ctx>, width: u32) -> Val<'ctx> {
    if value.is_vector_value() { value } else { b.splat(value, width) }
}

/// Whether an access is better loaded along the rows of a square tile.
fn is_transposed(access: &Access, spot: Spot) -> bool {
    let (Some(rows), Some((lanes, width))) = (&spot.tile.rows, spot.along) else { return false };
    let is_unit = |stride: Option<Poly>| {
        stride.and_then(|stride| stride.as_constant()).map(i128::abs) == access.ty.bytes()
    };
    rows.length == width
        && width.is_power_of_two()
        && is_unit(access.offset.stride(rows.counter))
        && !is_unit(access.offset.stride(lanes))
}

/// For each node, whether it changes along an axis of the tile.
fn varies_with(assign: &Assign, axis: Option<&Axis>) -> Vec<bool> {
    let mut varies: Vec<bool> = Vec::new();
    for node in assign.value.nodes() {
        varies.push(axis.is_some_and(|&Axis { counter, .. }| match node {
            Node::Read(Operand::Memory(access)) => {
                access.mask.polys().into_iter().chain([&access.offset]).any(|poly| poly.mentions(counter))
            }
            Node::Read(Operand::Register(register)) => {
                matches!(register, Register::Accumulator | Register::Chain)
            }
            Node::Index(poly, _) => poly.mentions(counter),
            Node::Bits(..) | Node::Outside(_) => false,
            Node::Op(_, operands) => operands.iter().any(|&operand| varies[operand]),
        }));
    }
    varies
}
