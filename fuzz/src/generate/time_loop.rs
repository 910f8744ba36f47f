//! Stencils that read one buffer and write another, and swap the two after each time step.

use super::builder::{Axis, Bounds, Builder};
use crate::program::{Param, Stmt};
use crate::random::Draw;

pub fn generate(b: &mut Builder) -> Vec<Stmt> {
    let (ty, rank) = (b.element, b.rng.pick(&[1, 2, 2]));
    let mut axis = |kind, margin| {
        let size = b.size(kind);
        b.axis(size, margin)
    };
    let time = axis(Param::SmallSize, 0);
    let mut axes: Vec<Axis> = (0..rank).map(|_| axis(Param::Size, 1)).collect();

    let centre = || axes.iter().map(Axis::subscript).collect();
    let (old, new) = (b.fresh(ty, centre()), b.fresh(ty, centre()));
    let mut value = b.load(ty, &old);
    for _ in 0..b.rng.usize(1..=3) {
        let subscripts = axes.iter().map(|axis| axis.neighbour(b.rng.i64(-1..=1))).collect();
        let neighbour = b.access(old.array, subscripts);
        value = value.apply(b.op(ty), b.load(ty, &neighbour));
    }

    b.rng.shuffle(&mut axes);
    let update = b.store(&new, value);
    let sweep = axes.iter().fold(update, |body, axis| b.looped(axis, &[], Bounds::Whole, vec![body]));
    let step = vec![sweep, b.swap(old.array, new.array)];
    vec![b.looped(&time, &[], Bounds::Whole, step)]
}
