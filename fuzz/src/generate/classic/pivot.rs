//! Loops in which every iteration reads an element that one of them writes, as in Floyd-Warshall.

use super::notation::{if_less, if_unequal, nest, span};
use crate::generate::builder::Builder;
use crate::program::{Op, Stmt};
use crate::random::Draw;

pub fn generate(b: &mut Builder) -> Vec<Stmt> {
    let ([n], [i, j, k]) = (b.extents(), b.counters());
    let mut loops = [k, i, j].map(|counter| span(counter, 0, n).backward_if(b.rng.percent(6))).to_vec();
    let (target, pivot, other) = if b.rng.percent(65) {
        let d = b.output(&[n, n]);
        if b.rng.percent(10) {
            b.rng.shuffle(&mut loops);
        }
        (d.at([i, j]), d.get([i, k]), d.get([k, j]))
    } else {
        // One row of it, as in Bellman-Ford.
        loops.remove(1);
        let (d, edges) = (b.output(&[n]), b.input(b.element, &[n, n]));
        (d.at([j]), d.get([k]), edges.get([k, j]))
    };
    // With sums and xor the pivot itself changes, so the iterations after it see another value.
    let (outer, inner) = b.rng.weighted(&[
        (4, (Op::Min, Op::Add)),
        (1, (Op::Max, Op::Min)),
        (2, (Op::Sub, Op::Mul)),
        (2, (Op::Add, b.division())),
    ]);
    let path = pivot.apply(inner, other);
    let update = match b.rng.u32(..10) {
        0..2 => if_less(path.clone(), target.get(), [target.set(path)]),
        2 => if_unequal(j, b.rng.pick(&[k, k + 1]), [target.update(outer, path)]),
        _ => target.update(outer, path),
    };
    vec![nest(&loops, [update])]
}
