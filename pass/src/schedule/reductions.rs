//! Updates whose order does not matter.
//!
//! Integer sums, products, extremes and bit operations give the same bits in any order. A
//! floating-point sum or product counts only if the input lets it be reassociated.

use crate::ir::{Binary, CallKind, Def, FloatOp, Function, Sign, Value};
use crate::model::{Node, Statement};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Sum,
    Product,
    And,
    Or,
    Xor,
    Min(Sign),
    Max(Sign),
}

/// The operator of a statement of the form `x = x ⊕ e ⊕ ..`, in which no `e` is made from `x`.
pub fn operator(function: &Function, statement: &Statement) -> Option<Operator> {
    let nodes = statement.value.nodes();
    let mut node =
        nodes.iter().position(|node| matches!(node, Node::Read(cell) if *cell == statement.target))?;
    let mut found = None;
    while node != statement.value.root() {
        let mut uses = nodes.iter().enumerate().flat_map(|(user, each)| match each {
            Node::Op(op, operands) => operands
                .iter()
                .enumerate()
                .filter(|&(_, &o)| o == node)
                .map(|(at, _)| (user, *op, at))
                .collect(),
            _ => Vec::new(),
        });
        let (Some((user, op, position)), None) = (uses.next(), uses.next()) else { return None };
        let step = combines(function, op, position)?;
        if *found.get_or_insert(step) != step {
            return None;
        }
        node = user;
    }
    found
}

/// How an instruction combines its operand at `position` with its other operands.
fn combines(function: &Function, op: Value, position: usize) -> Option<Operator> {
    let may_reassociate = function[op].may_reassociate;
    Some(match &function[op].def {
        Def::Binary(Binary::Add) => Operator::Sum,
        Def::Binary(Binary::Sub) if position == 0 => Operator::Sum,
        Def::Binary(Binary::Mul) => Operator::Product,
        Def::Binary(Binary::And) => Operator::And,
        Def::Binary(Binary::Or { .. }) => Operator::Or,
        Def::Binary(Binary::Xor) => Operator::Xor,
        Def::Call { kind: CallKind::Min(sign), .. } => Operator::Min(*sign),
        Def::Call { kind: CallKind::Max(sign), .. } => Operator::Max(*sign),
        Def::Float(FloatOp::Add) if may_reassociate => Operator::Sum,
        Def::Float(FloatOp::Sub) if may_reassociate && position == 0 => Operator::Sum,
        Def::Float(FloatOp::Mul { .. }) if may_reassociate => Operator::Product,
        Def::Call { callee, .. }
            if may_reassociate && position == 2 && callee.starts_with("llvm.fmuladd.") =>
        {
            Operator::Sum
        }
        _ => return None,
    })
}
