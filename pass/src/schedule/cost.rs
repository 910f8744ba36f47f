//! A rough cost, in cycles, of running statements in a given order.
//!
//! Trip counts are mostly unknown, so the model compares orders and predicts no times. It knows the
//! stride of each access in the innermost loop or across the lanes, whether operations run in vectors,
//! whether the loop is a recurrence, and that a deeper loop runs more often.

use itertools::Itertools;

use crate::ir::{Binary, Def, FloatOp, Function};
use crate::math::{Counter, Poly};
use crate::model::{Cell, Element, Node, Scalar, Scop, Statement, Stmt};
use crate::target::CACHE_LINE;

/// The trip count that a loop is taken to have, unless it has a smaller constant one.
pub const TYPICAL_TRIPS: f64 = 1024.0;

/// The side of a cache tile.
pub const TILE: i128 = 32;

/// The rows of a tile that is there to overlap recurrences.
pub const OVERLAPPED_ROWS: i128 = 4;

pub const VECTOR_OPERATION: f64 = 0.03;
pub const SCALAR_OPERATION: f64 = 0.4;

/// One element for all lanes.
pub const BROADCAST: f64 = 0.02;
/// An element of a vector that is in the first-level cache.
pub const CACHED: f64 = 0.08;
/// An element of a vector in a long walk down a column, which the prefetcher does not follow.
pub const COLUMN: f64 = 0.9;
/// An element of a square that is turned in registers.
pub const TURNED: f64 = 0.6;
/// An entry of a table whose rows are in lanes: turned both ways, and waited for.
pub const WAVEFRONT: f64 = 1.6;

/// What is left of a sweep's cost when its data comes from the second-level cache.
pub const TIME_TILED: f64 = 0.7;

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
    pub fn cost(self, is_tiled: bool) -> f64 {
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

/// The operations of one instance, in additions.
pub fn arithmetic(function: &Function, statement: &Statement) -> f64 {
    let weight = |node: &Node<Cell>| match node {
        Node::Op(op, _) => match &function[*op].def {
            Def::Float(FloatOp::Div) | Def::Binary(Binary::Div(_) | Binary::Rem(_)) => 6.0,
            Def::Call { callee, .. } if callee.contains("sqrt") || !callee.starts_with("llvm.") => 8.0,
            _ => 1.0,
        },
        _ => 0.0,
    };
    statement.value.nodes().iter().map(weight).sum()
}

/// An iteration of a packed kernel whose rows, lanes and reduction are so long.
pub fn kernel([rows, lanes, reduction]: [f64; 3]) -> f64 {
    let idle = (TILE as f64 / 4.0 / rows).max(1.0) * (TILE as f64 / lanes).max(1.0);
    0.05 * idle + 1.0 / rows + 1.0 / lanes + 0.5 / reduction
}

/// The loop along which a scalar is contiguous, should it become an array. That follows the arrays
/// that it is combined with at its own depth, and otherwise it is the innermost loop of its scope.
pub fn contiguous_loop(scop: &Scop, scalar: Scalar) -> Option<Counter> {
    let scope = &scop.scopes[scalar][..];
    let peers = scop
        .users(scalar)
        .into_iter()
        .map(|user| &scop.statements[user])
        .filter(|user| user.loops == scope)
        .collect_vec();
    let cost = |counter: Counter| peers.iter().map(|peer| accesses(peer, counter, None)).sum::<f64>();
    scope.iter().rev().copied().min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
}

/// The cost to a statement of the scalars that its group shares with other groups, and that are thus in
/// memory. It walks them along `along`, and holds them while the loops of `inner` run.
pub fn expanded(scop: &Scop, group: &[Stmt], id: Stmt, along: Counter, inner: &[Counter]) -> f64 {
    let is_walked = |&scalar: &Scalar| {
        let scope = &scop.scopes[scalar];
        scope.contains(&along)
            && inner.last().is_none_or(|counter| scope.contains(counter))
            && !scop.users(scalar).iter().all(|user| group.contains(user))
    };
    let stride =
        |scalar| if contiguous_loop(scop, scalar) == Some(along) { Stride::Unit } else { Stride::Far };
    let scalars = scop.statements[id].cells().filter_map(Cell::as_scalar).unique();
    scalars.filter(is_walked).map(|scalar| stride(scalar).cost(false)).sum()
}
