//! Tables whose entries depend on the row above and on the entry to the left, as in edit distance.

use super::notation::{if_less, span};
use crate::generate::builder::Builder;
use crate::program::{Op, Stmt, Value};
use crate::random::Draw;
use crate::types::Type;

pub fn generate(b: &mut Builder) -> Vec<Stmt> {
    let (ty, [n, m], [i, j]) = (b.element, b.extents(), b.counters());
    let table = b.output(&[n, m]);
    let entry = table.at([i, j]);
    let input = b.rng.pick(&[ty, Type::Unsigned(8)]);
    let cost = if b.rng.bool() {
        let (left, right) = (b.input(input, &[n]), b.input(input, &[m]));
        left.get([i]).apply(Op::Sub, right.get([j]))
    } else {
        b.input(input, &[n, m]).get([i, j])
    };
    let cost = b.cast(ty, cost);

    // Each column that the row above is read ahead adds one to the lag.
    let ahead = b.rng.weighted(&[(12, 0), (4, 1), (1, 2), (1, 3), (1, 4)]);
    let carried = b.rng.percent(30).then(|| b.variable());
    let left = carried.clone().unwrap_or(table.at([i, j - 1]));
    let operators = [Op::Min, Op::Max, Op::Add, Op::Sub];
    let neighbours = [table.get([i - 1, j + ahead]), table.get([i - 1, j - 1])];
    let mut value = left.get();
    for neighbour in neighbours.into_iter().take(b.rng.pick(&[1, 2, 2])) {
        let penalty = cost_of_step(b, &cost);
        value = value.apply(b.rng.pick(&operators), neighbour.apply(Op::Add, penalty));
    }
    let value = value.apply(Op::Add, cost.clone());

    let (mut row, mut body) = (vec![], vec![]);
    if b.rng.percent(20) {
        row.push(table.at([i, 0.into()]).set(b.coefficient(ty)));
    }
    if let Some(carried) = &carried {
        // Without this the scalar runs on from the end of the row above, and no lag is enough.
        if b.rng.percent(85) {
            row.push(carried.set(b.constant(0)));
        }
        body.extend([carried.set(value), entry.set(carried.get())]);
    } else if b.rng.percent(8) {
        body.push(if_less(cost, entry.get(), [entry.set(value)]));
    } else {
        body.push(entry.set(value));
    }
    row.push(span(j, 1, m - ahead).run(body));
    vec![span(i, 1, n).run(row)]
}

/// The scheduler leaves a table serial unless its entries take some arithmetic.
fn cost_of_step(b: &mut Builder, cost: &Value) -> Value {
    cost.clone().apply(Op::Mul, b.coefficient(b.element)).apply(Op::Sub, b.coefficient(b.element))
}
