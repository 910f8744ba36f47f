//! A temporary row that each outer iteration fills and then reads, as in doitgen.

use super::notation::{nest, span};
use crate::generate::builder::Builder;
use crate::program::{Op, Stmt};
use crate::random::Draw;

pub fn generate(b: &mut Builder) -> Vec<Stmt> {
    let ([n, m], [i, j, k]) = (b.extents(), b.counters());
    let (a, row, weights) = (b.output(&[n, m]), b.output(&[m]), b.input(b.element, &[m, m]));
    let (columns, terms, sum) = (span(j, 0, m), span(k, 0, m), row.at([j]));
    let clear = sum.set(b.constant(0));
    let add = sum.update(Op::Add, a.get([i, k]).apply(Op::Mul, weights.get([k, j])));
    let mut body = match b.rng.u32(..10) {
        0..5 => vec![columns.run([clear, terms.run([add])])],
        5..8 => vec![columns.run([clear]), nest(&[terms, columns], [add])],
        // These carry all or part of the row from one iteration to the next.
        8 => vec![nest(&[columns, terms], [add])],
        _ => vec![span(j, 1, m).run([clear]), nest(&[columns, terms], [add])],
    };
    let out = if b.rng.percent(70) { a } else { b.output(&[n, m]) };
    body.push(columns.run([out.at([i, j]).set(sum.get())]));
    vec![span(i, 0, n).run(body)]
}
