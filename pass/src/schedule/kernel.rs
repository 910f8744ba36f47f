//! Finding statements that suit a register tile, and choosing the tile.
//!
//! Nothing here knows matrix multiplication. A statement qualifies if one loop reduces into an
//! output that two other loops index, whatever the operators, types, layouts and bounds.

use itertools::Itertools;

use super::Setting;
use super::cost::{self, Stride};
use super::dependences::{Dependence, Link};
use super::lanes::{is_lanewise, is_maskable};
use super::tree::Kernel;
use crate::ir::{Def, FloatOp, Function, Type};
use crate::math::{Cond, Counter, SetExt};
use crate::model::{Cell, Node, Scop, Stmt};
use crate::refusal::Result;

/// Which of a kernel's loops a value changes with.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Varies {
    pub rows: bool,
    pub lanes: bool,
    pub reduction: bool,
}

impl Varies {
    /// Shared by all lanes of a row.
    pub const ROW_OPERAND: Varies = Varies { rows: true, lanes: false, reduction: true };
    /// Shared by all rows.
    pub const LANE_OPERAND: Varies = Varies { rows: false, lanes: true, reduction: true };
}

/// The register tile, and the blocks that keep its operands in cache.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub rows: u32,
    pub vectors: u32,
    /// The lanes of one vector.
    pub width: u32,
    pub row_block: i128,
    pub lane_block: i128,
    pub reduction_block: i128,
}

impl Shape {
    pub fn lanes(&self) -> u32 {
        self.vectors * self.width
    }
}

/// A kernel for the loops of `id` from `depth` inwards, of which those in `parallel` are independent.
pub fn find(
    scop: &Scop,
    setting: &Setting,
    id: Stmt,
    depth: usize,
    parallel: &[Counter],
    open: &[&Dependence],
) -> Result<Option<Kernel>> {
    let statement = &scop.statements[id];
    let reductions = statement.loops[depth..].iter().copied().filter(|c| !parallel.contains(c)).collect_vec();
    let (&[first, second], &[reduction]) = (parallel, &reductions[..]) else { return Ok(None) };
    let indexes = |counter: Counter| match &statement.target {
        Cell::Element(element) => element.offset.mentions(counter),
        Cell::Scalar(scalar) => scop.scopes[*scalar].contains(&counter),
    };
    let has_size =
        |cell: &Cell| cell.as_scalar().is_none_or(|scalar| scop.scalars[scalar].ty.bytes().is_some());
    let domain = statement.domain.to_cond()?;
    let is_possible = statement.when.is_empty()
        && statement.effect.is_none()
        && [first, second, reduction].map(indexes) == [true, true, false]
        && statement.reads(&statement.target)
        && statement.cells().all(has_size)
        && open.iter().all(|dependence| dependence.link == Link::Update)
        && is_lanewise(scop, setting, statement)
        && !matches!(domain, Cond::Any(_))
        && is_maskable(&domain, &[first, second, reduction]);
    if !is_possible {
        return Ok(None);
    }
    // Lanes go where the output is contiguous.
    let stride = |counter| match &statement.target {
        Cell::Element(element) => Stride::of(element, counter),
        Cell::Scalar(scalar) if cost::contiguous_loop(scop, *scalar) == Some(counter) => Stride::Unit,
        Cell::Scalar(_) => Stride::Far,
    };
    let (rows, lanes) = if stride(first) < stride(second) { (second, first) } else { (first, second) };
    let kernel = Kernel { statement: id, rows, lanes, reduction, shape: Shape::default(), in_place: None };
    let shared =
        operands(scop, setting.function, &kernel).into_iter().map(|(_, varies)| varies).collect_vec();
    let is_product = shared.contains(&Varies::ROW_OPERAND) && shared.contains(&Varies::LANE_OPERAND);
    Ok(is_product.then(|| Kernel { shape: shape(scop, setting, &kernel), ..kernel }))
}

/// What each node of the statement's expression changes with.
pub fn variation(scop: &Scop, kernel: &Kernel) -> Vec<Varies> {
    let with = |mentions: &dyn Fn(Counter) -> bool| Varies {
        rows: mentions(kernel.rows),
        lanes: mentions(kernel.lanes),
        reduction: mentions(kernel.reduction),
    };
    let statement = &scop.statements[kernel.statement];
    let mut all: Vec<Varies> = Vec::new();
    for node in statement.value.nodes() {
        all.push(match node {
            Node::Read(cell) if *cell == statement.target => with(&|_| true),
            Node::Read(Cell::Element(element)) => with(&|counter| element.offset.mentions(counter)),
            Node::Read(Cell::Scalar(scalar)) => with(&|counter| scop.scopes[*scalar].contains(&counter)),
            Node::Index(poly, _) => with(&|counter| poly.mentions(counter)),
            Node::Bits(..) | Node::Outside(_) => Varies::default(),
            Node::Op(_, operands) => {
                operands.iter().map(|&operand| all[operand]).fold(Varies::default(), |a, b| Varies {
                    rows: a.rows || b.rows,
                    lanes: a.lanes || b.lanes,
                    reduction: a.reduction || b.reduction,
                })
            }
        });
    }
    all
}

/// The type of a node of a statement's expression.
pub fn type_of(scop: &Scop, function: &Function, node: &Node<Cell>) -> Type {
    match node {
        Node::Read(Cell::Element(element)) => element.ty,
        Node::Read(Cell::Scalar(scalar)) => scop.scalars[*scalar].ty,
        Node::Index(_, ty) | Node::Bits(_, ty) => *ty,
        Node::Outside(value) | Node::Op(value, _) => function[*value].ty,
    }
}

/// The largest parts of the expression that a whole row or all rows share. These are packed.
pub fn operands(scop: &Scop, function: &Function, kernel: &Kernel) -> Vec<(usize, Varies)> {
    let value = &scop.statements[kernel.statement].value;
    let varies = variation(scop, kernel);
    let def = |index: usize| {
        if let Node::Op(op, _) = value.nodes()[index] { Some(&function[op].def) } else { None }
    };
    let mut found = Vec::new();
    let mut is_needed = vec![false; varies.len()];
    let mut feeds_sum = vec![false; varies.len()];
    is_needed[value.root()] = true;
    for (index, node) in value.nodes().iter().enumerate().rev() {
        // A product that the back end may fuse into a sum stays beside that sum.
        let is_fused = feeds_sum[index] && def(index) == Some(&Def::Float(FloatOp::Mul { contract: true }));
        let is_shared = [Varies::ROW_OPERAND, Varies::LANE_OPERAND].contains(&varies[index]);
        if is_needed[index] && is_shared && !is_fused && type_of(scop, function, node).bytes().is_some() {
            found.push((index, varies[index]));
        } else if let (true, Node::Op(_, operands)) = (is_needed[index], node) {
            for &operand in operands {
                is_needed[operand] = true;
                feeds_sum[operand] |=
                    matches!(def(index), Some(Def::Float(FloatOp::Add | FloatOp::Sub | FloatOp::Negate)));
            }
        }
    }
    found
}

/// The packed block of lane operands takes this much, to stay in a second-level cache.
const LANE_BLOCK_BYTES: i128 = 512 << 10;
/// The packed operands of one tile's rows take this much, to stay in the first-level cache.
const ROW_SLIVER_BYTES: i128 = 12 << 10;
/// Without a heap, all packed operands of a kernel take about this much.
const STACK_BYTES: i128 = 24 << 10;
const MAX_ROWS: u32 = 6;

fn shape(scop: &Scop, setting: &Setting, kernel: &Kernel) -> Shape {
    let nodes = scop.statements[kernel.statement].value.nodes();
    let bytes = |index: usize| type_of(scop, setting.function, &nodes[index]).bytes().unwrap_or(1);
    let operands = operands(scop, setting.function, kernel);
    let of_kind = |kind: Varies| {
        operands.iter().filter(move |(_, varies)| *varies == kind).map(|&(index, _)| bytes(index))
    };
    let varies = variation(scop, kernel);
    let in_tile = (0..nodes.len()).filter(|&index| varies[index].rows && varies[index].lanes).map(bytes);
    let widest = in_tile.chain(of_kind(Varies::LANE_OPERAND)).max().unwrap_or(1);
    let width = (setting.target.vector_bytes / widest as u32).max(1);

    // Beside the outputs, registers hold each lane operand, each row operand, and one temporary.
    let registers = setting.target.vector_registers;
    let [lane_operands, row_operands] =
        [Varies::LANE_OPERAND, Varies::ROW_OPERAND].map(|kind| of_kind(kind).count() as u32);
    let rows_for = |vectors: u32| {
        (registers.saturating_sub(vectors * lane_operands + row_operands + 1) / vectors).clamp(1, MAX_ROWS)
    };
    let vectors = (1..=(registers / 8).max(1))
        .max_by_key(|&vectors| vectors * rows_for(vectors))
        .expect("one vector fits");
    let rows = rows_for(vectors);

    let (tall, wide) = (i128::from(rows), i128::from(vectors * width));
    let [lane_bytes, row_bytes] =
        [Varies::LANE_OPERAND, Varies::ROW_OPERAND].map(|kind| of_kind(kind).sum::<i128>());
    let (row_tiles, lane_tiles, reduction_block) = if setting.options.small_tiles {
        (2, 2, 5)
    } else if setting.may_allocate() {
        let depth = (ROW_SLIVER_BYTES / (i128::from(MAX_ROWS) * row_bytes)).clamp(32, 512);
        (16, (LANE_BLOCK_BYTES / (depth * wide * lane_bytes)).max(1), depth)
    } else {
        (1, 1, (STACK_BYTES / (wide * lane_bytes + tall * row_bytes)).max(1))
    };
    Shape {
        rows,
        vectors,
        width,
        row_block: row_tiles * tall,
        lane_block: lane_tiles * wide,
        reduction_block,
    }
}
