//! A rough cost, in cycles, of running statements in a given order.
//!
//! Trip counts are mostly unknown, so the model compares orders and predicts no times. It knows
//! three things: the stride of each access in the innermost loop, whether that loop is a recurrence,
//! and that a deeper loop runs more often.

use itertools::Itertools;

use super::kernel::type_of;
use crate::ir::{Function, Type};
use crate::math::{Counter, Poly};
use crate::model::{Cell, Element, Node, Scalar, Scop, Statement, Stmt, scope};
use crate::target::CACHE_LINE;

/// The trip count that a loop is taken to have, unless it has a smaller constant one.
pub const TYPICAL_TRIPS: f64 = 256.0;

/// The side of a cache tile.
pub const TILE: i128 = 32;

/// The rows of a tile that is there to overlap recurrences.
pub const OVERLAPPED_ROWS: i128 = 4;

/// An iteration of a register-tiled kernel, which does many at once.
pub const KERNEL: f64 = 0.05;

/// An iteration of a tile that reads its operands in place.
pub const JAM: f64 = 0.2;

/// The same, if the tile has to turn squares of an operand.
pub const TURNED_JAM: f64 = 0.9;

/// The wait for the previous iteration's result.
pub const RECURRENCE: f64 = 3.0;

/// Entering an innermost loop.
pub const LOOP_ENTRY: f64 = 8.0;

/// Writing a scalar to scratch memory and reading it back.
pub const EXPANSION: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stride {
    /// The same element in each iteration.
    Fixed,
    /// The next or the previous element.
    Unit,
    /// Within a cache line.
    Near,
    Far,
}

impl Stride {
    pub fn of(element: &Element, counter: Counter) -> Stride {
        if element.offset.split_row().0.is_some_and(|(_, field)| field.mentions(counter)) {
            return Stride::Far;
        }
        match element.offset.stride(counter).as_ref().map(Poly::as_constant) {
            Some(Some(0)) => Stride::Fixed,
            Some(Some(bytes)) if bytes.abs() == element.bytes() => Stride::Unit,
            Some(Some(bytes)) if bytes.abs() < CACHE_LINE => Stride::Near,
            // Inside a minimum or a quotient the counter moves the address by little, if at all.
            None if element
                .offset
                .filter(|m| !m.invariant.is_empty())
                .stride(counter)
                .is_some_and(|s| s.is_zero()) =>
            {
                Stride::Near
            }
            _ => Stride::Far,
        }
    }

    /// In a tile, the lines that a far stride touches stay in cache until they are used up.
    fn cost(self, is_tiled: bool) -> f64 {
        match self {
            Stride::Fixed => 0.0,
            Stride::Unit => 0.25,
            Stride::Near => 0.75,
            Stride::Far if is_tiled => 1.25,
            Stride::Far => 4.0,
        }
    }
}

pub fn elements(statement: &Statement) -> impl Iterator<Item = &Element> {
    statement.cells().filter_map(Cell::as_element).unique()
}

/// The memory cost of one instance with `innermost` as the inner loop, in tiles with `partner`.
pub fn accesses(statement: &Statement, innermost: Counter, partner: Option<Counter>) -> f64 {
    let is_tiled =
        |element: &Element| partner.is_some_and(|partner| Stride::of(element, partner) != Stride::Far);
    elements(statement).map(|element| Stride::of(element, innermost).cost(is_tiled(element))).sum::<f64>()
        + 0.25
}

/// Whether LLVM may split a reduction into lanes, so that it is no chain.
pub fn is_reassociable(scop: &Scop, function: &Function, statement: &Statement) -> bool {
    let root = &statement.value.nodes()[statement.value.root()];
    matches!(type_of(scop, function, root), Type::Int(_))
        || matches!(root, Node::Op(op, _) if function[*op].may_reassociate)
}

/// The loop along which a scalar is contiguous, should it become an array. That follows the arrays
/// that it is combined with at its own depth, and otherwise it is the innermost loop of its scope.
pub fn contiguous_loop(scop: &Scop, scalar: Scalar) -> Option<Counter> {
    let scope = scope(scop.statements.values(), scalar);
    let peers = scop
        .users(scalar)
        .into_iter()
        .map(|user| &scop.statements[user])
        .filter(|user| user.loops == scope)
        .collect_vec();
    let cost = |counter: Counter| peers.iter().map(|peer| accesses(peer, counter, None)).sum::<f64>();
    scope.iter().rev().copied().min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
}

/// The cost of the scalars that a group shares with other groups, and that are thus in memory.
pub fn expanded(scop: &Scop, group: &[Stmt], innermost: Counter) -> f64 {
    let scalars =
        group.iter().flat_map(|&id| scop.statements[id].cells()).filter_map(Cell::as_scalar).unique();
    let is_expanded = |&scalar: &Scalar| {
        scope(scop.statements.values(), scalar).contains(&innermost)
            && !scop.users(scalar).iter().all(|user| group.contains(user))
    };
    let stride =
        |scalar| if contiguous_loop(scop, scalar) == Some(innermost) { Stride::Unit } else { Stride::Far };
    scalars.filter(is_expanded).map(|scalar| stride(scalar).cost(false)).sum()
}
