//! Stencils in a time loop, which invite time tiles. Each step has several sweeps, in place or between grids.

use super::notation::{Grid, Span, Term, nest, span};
use crate::generate::builder::Builder;
use crate::program::{Op, Param, Stmt};
use crate::random::Draw;

struct Space {
    counters: Vec<Term>,
    sizes: Vec<Term>,
    /// How far a neighbour can be, along each axis.
    radius: i64,
}

pub fn generate(b: &mut Builder) -> Vec<Stmt> {
    let rank = b.rng.weighted(&[(6, 1), (5, 2), (1, 3)]);
    let ([t], [steps]) = (b.counters(), b.extents());
    let steps = if rank == 3 { b.extent(Param::SmallSize) } else { steps };
    let space = Space {
        counters: b.counters::<3>()[..rank].to_vec(),
        sizes: (0..rank).map(|_| b.extent(Param::Size)).collect(),
        radius: b.rng.pick(&[1, 1, 1, 2]),
    };
    let count = b.rng.weighted(&[(3, 1), (6, 2), (u32::from(rank == 1), 3)]);
    let grids: Vec<_> = (0..count).map(|_| b.output(&space.sizes)).collect();
    let mut step: Vec<_> = (0..count).map(|g| space.sweep(b, grids[(g + 1) % count], grids[g])).collect();
    if b.rng.percent(25) {
        let boundary = space.boundary(b, grids[0], t, steps);
        step.insert(b.rng.usize(..=count), boundary);
    }
    vec![span(t, 0, steps).run(step)]
}

impl Space {
    fn sweep(&self, b: &mut Builder, target: Grid, source: Grid) -> Stmt {
        let mut value = b.rng.pick(&[source, source, target]).get(&self.counters);
        for _ in 0..b.rng.usize(1..=2) {
            let neighbour = self.counters.iter().map(|&x| x + b.rng.i64(-self.radius..=self.radius));
            let neighbour = source.get(Vec::from_iter(neighbour));
            value = value.apply(b.rng.pick(&[Op::Add, Op::Add, Op::Sub]), neighbour);
        }
        if b.element.is_float() {
            value = value.apply(Op::Div, b.constant(2));
        }
        let mut loops = self.interior();
        for each in &mut loops {
            *each = each.backward_if(b.rng.percent(4));
        }
        nest(&loops, [target.at(&self.counters).set(value)])
    }

    fn interior(&self) -> Vec<Span> {
        self.counters.iter().zip(&self.sizes).map(|(&x, &n)| span(x, self.radius, n - self.radius)).collect()
    }

    /// Sets one face from a source, from the layer beside it, or from the far side, which no slope allows.
    fn boundary(&self, b: &mut Builder, grid: Grid, t: Term, steps: Term) -> Stmt {
        let axis = b.rng.usize(..self.sizes.len());
        let layer = |x| {
            let mut point = self.counters.clone();
            point[axis] = x;
            grid.at(point)
        };
        let (n, first) = (self.sizes[axis], Term::from(0));
        let (face, near, far) = b.rng.pick(&[(first, first + 1, n - 2), (n - 1, n - 2, first + 1)]);
        let store = layer(face).set(match b.rng.u32(..5) {
            0..2 => b.input(b.element, &[steps]).get([t]),
            2..4 => layer(near).get(),
            _ => layer(far).get(),
        });
        let mut loops = self.interior();
        loops.remove(axis);
        if loops.is_empty() { store } else { nest(&loops, [store]) }
    }
}
