//! Independent rows whose inner loops are serial, so that only the outer loop can go in lanes.

use super::notation::{Cell, if_less, if_unequal, span};
use crate::generate::builder::Builder;
use crate::program::{Op, Param, Stmt};
use crate::random::Draw;

/// Filters along each row, forwards, backwards or one after the other, with their state in memory or scalars.
pub fn recurrence(b: &mut Builder) -> Vec<Stmt> {
    let ([n, m], [i, j]) = (b.extents(), b.counters());
    let out = b.output(&[n, m]);
    let mut source = if b.rng.percent(70) { b.input(b.element, &[n, m]) } else { out };
    let mut row = vec![];
    for &backward in b.rng.pick(&[&[false][..], &[false], &[true], &[false, true]]) {
        let (target, sample) = (out.at([i, j]), source.get([i, j]));
        let sample = if b.rng.percent(20) { b.root(sample) } else { sample };
        let decay = b.coefficient(b.element);
        let next = |previous: &Cell| previous.get().apply(Op::Mul, decay).apply(Op::Add, sample.clone());
        let (columns, mut body) = if b.rng.bool() {
            let (columns, previous) =
                if backward { (span(j, 0, m - 1), j + 1) } else { (span(j, 1, m), j - 1) };
            (columns, vec![target.set(next(&out.at([i, previous])))])
        } else {
            let (last, older) = (b.variable(), b.variable());
            row.extend([last.set(b.constant(0)), older.set(b.constant(1))]);
            let store = target.set(next(&last).apply(Op::Sub, older.get()));
            (span(j, 0, m), vec![store, older.set(last.get()), last.set(target.get())])
        };
        if b.rng.percent(20) {
            body.push(if_less(b.constant(1), target.get(), [target.set(b.constant(0))]));
        }
        row.push(columns.backward_if(backward).run(body));
        source = out;
    }
    vec![span(i, 0, n).run(row)]
}

/// Several sums for each row of a matrix, or for each record of a few fields, as in an n-body step.
pub fn dot_products(b: &mut Builder) -> Vec<Stmt> {
    let (ty, [n], [i, j]) = (b.element, b.extents(), b.counters());
    let m = if b.rng.percent(30) { n } else { b.extent(Param::Size) };
    let (sums, fields) = (b.rng.i64(1..=3), b.rng.i64(2..=4));
    let stride = if b.rng.bool() { fields.max(sums) } else { sums };
    let (out, others) = (b.output(&[n * stride]), b.input(ty, &[m * sums]));
    let matrix = b.rng.percent(55).then(|| b.input(ty, &[n, m]));
    let records = b.input(ty, &[n * fields]);

    let (mut before, mut body, mut after) = (vec![], vec![], vec![]);
    for field in 0..sums {
        let (sum, other) = (b.variable(), others.get([j * sums + field]));
        let term = match matrix {
            Some(matrix) => matrix.get([i, j]).apply(Op::Mul, other),
            None => records.get([i * fields + field % fields]).apply(Op::Sub, other),
        };
        let term = if b.rng.percent(25) { b.root(term) } else { term };
        before.push(sum.set(b.constant(0)));
        body.push(match b.rng.u32(..8) {
            0 => if_less(term.clone(), sum.get(), [sum.set(term)]),
            1 => if_less(b.constant(0), others.get([j * sums]), [sum.update(Op::Add, term)]),
            2 => if_less(term.clone(), b.constant(1), [sum.update(Op::Sub, term)]),
            _ => sum.update(Op::Add, term),
        });
        after.push(out.at([i * stride + field]).set(sum.get()));
    }
    if b.rng.percent(25) {
        body = vec![if_unequal(j, i, body)];
    }
    before.push(span(j, 0, m).backward_if(b.rng.percent(20)).run(body));
    vec![span(i, 0, n).run([before, after].concat())]
}
