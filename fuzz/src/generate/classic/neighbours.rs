//! Two or three nests in a row over one matrix, as in mvt and gemver. Each may read what the last one wrote.

use super::notation::{nest, span};
use crate::generate::builder::Builder;
use crate::program::{Op, Stmt};
use crate::random::Draw;

pub fn generate(b: &mut Builder) -> Vec<Stmt> {
    let ([n], [i, j]) = (b.extents(), b.counters());
    let a = b.output(&[n, n]);
    let mut vector = b.input(b.element, &[n]);
    let mut body = vec![];
    for _ in 0..b.rng.pick(&[2, 2, 3]) {
        let element = a.at(b.rng.pick(&[[i, j], [i, j], [j, i]]));
        let update = if b.rng.percent(30) {
            element.update(Op::Add, vector.get([i]).apply(Op::Mul, vector.get([j])))
        } else {
            let (result, operand) = (b.output(&[n]), vector.get([b.rng.pick(&[j, j, i])]));
            vector = b.rng.pick(&[vector, result]);
            result.at([i]).update(Op::Add, element.get().apply(Op::Mul, operand))
        };
        let first = i64::from(b.rng.percent(15));
        body.push(nest(&[span(i, first, n), span(j, 0, n)], [update]));
    }
    body
}
