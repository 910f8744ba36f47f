//! One small slip in a kernel. It still looks like the textbook's, but the usual transformation may be wrong.

use fastrand::Rng;

use crate::program::{Access, Order, Stmt, Value};
use crate::random::Draw;

/// Slips at a statement on a random path down from `body`.
pub fn introduce(rng: &mut Rng, body: &mut [Stmt]) {
    let at = rng.usize(..body.len());
    if at > 0 && rng.percent(15) {
        return body.swap(at - 1, at);
    }
    match &mut body[at] {
        Stmt::For(range, inner) => match rng.u32(..20) {
            0..2 => range.order = if range.order == Order::Down { Order::Up(1) } else { Order::Down },
            2 => range.order = Order::Through,
            3 => range.start = range.start.clone().shifted(1),
            _ => introduce(rng, inner),
        },
        Stmt::If(_, then, _) => introduce(rng, then),
        Stmt::Store(target, _) if rng.percent(20) => displace(rng, target),
        Stmt::Store(_, value) | Stmt::Assign(_, value) => {
            if let Some(access) = rng.choice(loads(value)) {
                displace(rng, access);
            }
        }
        _ => {}
    }
}

fn displace(rng: &mut Rng, access: &mut Access) {
    let subscripts = &mut access.subscripts;
    if subscripts.len() > 1 && rng.percent(25) {
        return subscripts.reverse();
    }
    // Only upwards, since a negative subscript would fail its check on every input.
    let dim = rng.usize(..subscripts.len());
    subscripts[dim] = subscripts[dim].clone().shifted(rng.pick(&[1, 1, 1, 2, 5]));
}

fn loads(value: &mut Value) -> Vec<&mut Access> {
    match value {
        Value::Load(access) => vec![access],
        Value::Cast(_, inner) | Value::Math(_, inner) | Value::Gather(_, inner) => loads(inner),
        Value::Binary(_, left, right) => loads(left).into_iter().chain(loads(right)).collect(),
        Value::Const(..) | Value::Scalar(_) | Value::Index(_) => vec![],
    }
}
