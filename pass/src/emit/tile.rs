//! One assignment, for every point of a tile.
//!
//! Each node is computed once for each row and each vector that it changes with. So an operand that
//! the rows share is loaded once, and one that the lanes share stays scalar until a vector needs it.

use std::collections::HashMap;

use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode as Op;
use itertools::Itertools;

use super::access::is_transposed;
use super::arithmetic::{Arithmetic, join};
use super::code::Emitter;
use crate::host::{Builder, Val};
use crate::ir::{CallKind, Def, Type, Value};
use crate::math::{Cond, Counter, Poly};
use crate::model::{Effect, Node};
use crate::schedule::plan::{Assign, Axis, Operand, Register, Tile};

/// A point of a tile, or several points side by side.
#[derive(Clone, Copy)]
pub struct Spot<'t, 'ctx> {
    pub tile: &'t Tile,
    pub row: u32,
    pub lane: u32,
    /// The lanes that the tests of data let through, if there are such tests.
    pub active: Option<Val<'ctx>>,
    /// The counter that advances from lane to lane, and the number of lanes.
    pub along: Option<(Counter, u32)>,
}

/// A lane mask compares numbers that are clamped to this, which fits 32 bits with room to spare.
const MASK_RANGE: i128 = 1 << 24;

impl Spot<'_, '_> {
    /// The value at the first point.
    pub fn at(&self, poly: &Poly) -> Poly {
        let lanes = self.tile.lanes.as_ref().map(|(axis, _)| (axis, self.lane));
        let axes = self.tile.rows.as_ref().map(|axis| (axis, self.row)).into_iter().chain(lanes);
        axes.fold(poly.clone(), |poly, (axis, index)| poly.with(axis.counter, &axis.at(index)))
    }

    /// The step from lane to lane.
    pub fn stride(&self, poly: &Poly) -> Poly {
        self.along
            .map_or_else(Poly::default, |(counter, _)| poly.stride(counter).expect("lanes have a stride"))
    }
}

impl<'ctx> Emitter<'_, 'ctx> {
    pub fn assign(&mut self, assign: &Assign) {
        let Assign { target, value, tile, mask, when, .. } = assign;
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
            let point = (row * vectors + vector) as usize;
            let test = |&(register, truth): &(Register, bool)| {
                // Idle lanes, and those that an earlier test has stopped, may hold poison.
                let value = in_each_lane(b, b.freeze(self.read(register, point)), width);
                if truth { value } else { b.binary(Op::Xor, value, b.splat(b.int(1, 1), width)) }
            };
            let active = when.iter().map(test).reduce(|x, y| b.binary(Op::And, x, y));
            let whole = Spot { tile, row, lane: vector * width, along, active };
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
                    Node::Read(Operand::Register(register)) => self.read(*register, point),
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
                        let operands = operands
                            .map(|value| if by_lanes[index] { widen(value) } else { value })
                            .collect_vec();
                        self.operation(assign, *op, &operands, whole)
                    }
                };
                values.insert(key(index, row, vector), result);
            }
            let result = widen(values[&key(value.root(), row, vector)]);
            match target {
                // A large tile is stored as it is computed, if it can be, so that it needs few registers.
                Operand::Memory(access)
                    if rows > 1 && assign.accesses().skip(1).all(|read| read.base != access.base) =>
                {
                    self.store(access, whole, result)
                }
                _ => results.push((whole, result)),
            }
        }
        match target {
            Operand::Memory(access) => {
                results.into_iter().for_each(|(spot, result)| self.store(access, spot, result))
            }

            Operand::Register(register) => {
                let masked = |(index, (spot, result))| match self.taking_part(mask, spot) {
                    Some(mask) => b.select(mask, result, self.registers[register][index]),
                    None => result,
                };
                let results = results.into_iter().enumerate().map(masked).collect();
                self.registers.insert(*register, results);
            }
        }
    }

    fn read(&self, register: Register, point: usize) -> Val<'ctx> {
        self.registers[&register][if let Register::Tile(_) = register { point } else { 0 }]
    }

    /// An instruction of the source once more.
    fn operation(
        &mut self,
        assign: &Assign,
        op: Value,
        operands: &[Val<'ctx>],
        spot: Spot<'_, 'ctx>,
    ) -> Val<'ctx> {
        let (b, function) = (self.builder, self.nest.function);
        let usual = || match function[op].def {
            // An offset's constants are folded in, and a sum in another order may wrap on the way.
            Def::Offset { .. } | Def::Binary(_) => b.redo(function, op, operands),
            // Idle points compute too, and must not be poison where a mask is made from them.
            _ if assign.tile != Tile::default() => b.redo(function, op, operands),
            // Its flags hold, as it sees the source's operands.
            _ => b.copy(op, operands),
        };
        match function[op].def {
            Def::Call { kind: CallKind::Math, .. }
                if self.scop.statements[assign.statement].effect == Some(Effect::DomainError) =>
            {
                let mut is_negative = b.freeze(b.is_negative(operands[0]));
                if let Some((_, width)) = spot.along {
                    let counted = self.taking_part(&assign.mask, spot).into_iter().chain([is_negative]);
                    is_negative =
                        b.any(join(b, true, counted.map(|each| in_each_lane(b, each, width)).collect()));
                }
                self.note_domain_error(is_negative);
                b.intrinsic("llvm.sqrt", &[operands[0].get_type()], operands)
            }
            _ if self.nest.target.avoids_fusion => b.unfused(function, op, operands, usual),
            _ => usual(),
        }
    }

    /// Where `cond` holds and the tests of data pass. `None` for everywhere.
    pub fn taking_part(&mut self, cond: &Cond, spot: Spot<'_, 'ctx>) -> Option<Val<'ctx>> {
        let b = self.builder;
        match (self.mask(cond, spot), spot.active.zip(spot.along)) {
            (Some(mask), Some((active, (_, width)))) => {
                Some(b.binary(Op::And, in_each_lane(b, mask, width), active))
            }
            (mask, active) => mask.or(active.map(|(active, _)| active)),
        }
    }

    /// A polynomial in each lane.
    pub fn spread(&mut self, poly: &Poly, spot: Spot<'_, 'ctx>) -> Val<'ctx> {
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
    fn mask(&mut self, cond: &Cond, spot: Spot<'_, 'ctx>) -> Option<Val<'ctx>> {
        let Some((_, width)) =
            spot.along.filter(|_| cond.polys().iter().any(|poly| !spot.stride(poly).is_zero()))
        else {
            return (*cond != Cond::TRUE).then(|| self.cond(&cond.map(&|poly| spot.at(poly))));
        };
        Some(self.lane_mask(cond, spot, width))
    }

    /// All masks of a tile compare the same few vectors with constants.
    fn lane_mask(&mut self, cond: &Cond, spot: Spot<'_, 'ctx>, width: u32) -> Val<'ctx> {
        let b = self.builder;
        match cond {
            Cond::NonNegative(poly) | Cond::Zero(poly) => {
                let stride = spot.stride(poly).as_constant().expect("a mask has constant coefficients");
                let (here, corner) = (spot.at(poly), Spot { row: 0, lane: 0, ..spot }.at(poly));
                let (first, gap) = (&here - &corner).as_constant().map_or((here, 0), |gap| (corner, gap));
                let first = self.poly(&first.least(MASK_RANGE.into()).greatest((-MASK_RANGE).into()));
                let first = b.splat(b.cast(Op::Trunc, first, Type::Int(32)), width);
                let predicate =
                    if matches!(cond, Cond::Zero(_)) { IntPredicate::EQ } else { IntPredicate::SGE };
                b.compare(
                    predicate,
                    first,
                    b.ints(32, (0..width).map(|lane| -gap - stride * i128::from(lane))),
                )
            }
            Cond::All(parts) | Cond::Any(parts) => {
                let parts = parts.iter().map(|part| self.lane_mask(part, spot, width)).collect();
                join(b, matches!(cond, Cond::All(_)), parts)
            }
        }
    }
}

pub fn in_each_lane<'ctx>(b: &Builder<'_, 'ctx>, value: Val<'ctx>, width: u32) -> Val<'ctx> {
    if value.is_vector_value() { value } else { b.splat(value, width) }
}

/// For each node, whether it changes along an axis of the tile.
fn varies_with(assign: &Assign, axis: Option<&Axis>) -> Vec<bool> {
    let mut varies: Vec<bool> = Vec::new();
    for node in assign.value.nodes() {
        varies.push(axis.is_some_and(|&Axis { counter, .. }| match node {
            Node::Read(Operand::Memory(access)) => !assign.when.is_empty()
                || access.mask.polys().into_iter().chain([&access.offset]).any(|poly| poly.mentions(counter)),
            Node::Read(Operand::Register(register)) => {
                matches!(register, Register::Tile(_))
            }
            Node::Index(poly, _) => poly.mentions(counter),
            Node::Bits(..) | Node::Outside(_) => false,
            Node::Op(_, operands) => operands.iter().any(|&operand| varies[operand]),
        }));
    }
    varies
}
