//! Dynamic programming over intervals, as in Nussinov's folding. Blocks are legal only if the updates commute.

use super::notation::{nest, span};
use crate::generate::builder::Builder;
use crate::program::{Op, Stmt};
use crate::random::Draw;
use crate::types::Type;

pub fn generate(b: &mut Builder) -> Vec<Stmt> {
    if b.element.is_float() && b.rng.percent(85) {
        b.element = b.rng.pick(&[Type::Signed(32), Type::Unsigned(32), Type::Signed(16), Type::Signed(64)]);
    }
    let ([n], [i, j, k]) = (b.extents(), b.counters());
    let best = b.output(&[n, n]);
    let target = best.at([i, j]);
    let operators = [Op::Min, Op::Max, Op::Add, Op::Sub, b.division()];
    let op = b.rng.pick(&operators);

    let mut body = vec![];
    for neighbour in [[i, j - 1], [i + 1, j], [i + 1, j - 1]] {
        if b.rng.percent(35) {
            // Two operators do not commute with each other.
            let op = if b.rng.percent(20) { b.rng.pick(&operators) } else { op };
            body.push(target.update(op, best.get(neighbour)));
        }
    }
    let (first, right) = b.rng.pick(&[(i + 1, k + 1), (i, k + 1), (i + 1, k)]);
    let split = best.get([i, k]).apply(b.rng.pick(&[Op::Add, Op::Add, Op::Mul]), best.get([right, j]));
    let weights = b.rng.percent(25).then(|| b.input(b.element, &[n]));
    let splits = span(k, first, j).backward_if(b.rng.percent(15));
    let reduction = b.reduction(&target, splits, (op, split), |_, x| match weights {
        Some(weights) => x.apply(Op::Add, weights.get([j])),
        None => x,
    });
    let at = b.rng.pick(&[0, body.len(), body.len()]);
    body.splice(at..at, reduction);

    let by_rows = [span(i, 0, n).backward_if(true), span(j, i + 1, n)];
    let by_columns = [span(j, 1, n), span(i, 0, j).backward_if(true)];
    vec![nest(&b.rng.pick(&[by_rows, by_rows, by_columns]), body)]
}
