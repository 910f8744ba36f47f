//! Triangular nests that feed on their own results, and so need blocks.

use super::notation::{Span, Term, nest, span};
use crate::generate::builder::Builder;
use crate::program::{Op, Stmt, Value};
use crate::random::Draw;

/// The order in which `0..n` is eliminated. "Before" and "after" follow it.
#[derive(Clone, Copy)]
struct Sweep {
    n: Term,
    backward: bool,
}

impl Sweep {
    fn new(b: &mut Builder) -> Self {
        let [n] = b.extents();
        Sweep { n, backward: b.rng.percent(25) }
    }

    fn all(self, counter: Term) -> Span {
        span(counter, 0, self.n).backward_if(self.backward)
    }

    fn before(self, counter: Term, limit: Term) -> Span {
        self.side(counter, limit, self.backward, false)
    }

    fn through(self, counter: Term, limit: Term) -> Span {
        self.side(counter, limit, self.backward, true)
    }

    fn after(self, counter: Term, limit: Term) -> Span {
        self.side(counter, limit, !self.backward, false)
    }

    fn from(self, counter: Term, limit: Term) -> Span {
        self.side(counter, limit, !self.backward, true)
    }

    fn side(self, counter: Term, limit: Term, above: bool, inclusive: bool) -> Span {
        let side = match above {
            true => span(counter, limit + i64::from(!inclusive), self.n),
            false => span(counter, 0, limit + i64::from(inclusive)),
        };
        side.backward_if(self.backward)
    }
}

pub fn lu(b: &mut Builder) -> Vec<Stmt> {
    let (s, [i, j, k], divide) = (Sweep::new(b), b.counters(), b.division());
    let a = b.output(&[s.n, s.n]);
    let (target, product) = (a.at([i, j]), a.get([i, k]).apply(Op::Mul, a.get([k, j])));
    let eliminate = target.update(Op::Sub, product.clone());
    let scale = a.at([i, k]).update(divide, a.get([k, k]));
    vec![match b.rng.u32(..5) {
        0..2 => {
            let term = (Op::Sub, product);
            let lower =
                b.reduction(&target, s.before(k, j), term.clone(), |_, x| x.apply(divide, a.get([j, j])));
            let upper = b.reduction(&target, s.before(k, i), term, |_, x| x);
            s.all(i).run([s.before(j, i).run(lower), s.from(j, i).run(upper)])
        }
        2 => nest(&[s.all(i), s.before(k, i)], [scale, s.after(j, k).run([eliminate])]),
        3 => nest(&[s.all(k), s.after(i, k)], [scale, s.after(j, k).run([eliminate])]),
        _ => {
            let mut trailing = [s.after(i, k), s.after(j, k)];
            b.rng.shuffle(&mut trailing);
            s.all(k).run([s.after(i, k).run([scale]), nest(&trailing, [eliminate])])
        }
    }]
}

pub fn cholesky(b: &mut Builder) -> Vec<Stmt> {
    let (s, [i, j, k], divide) = (Sweep::new(b), b.counters(), b.division());
    let a = b.output(&[s.n, s.n]);
    let product = |i, j| a.get([i, k]).apply(Op::Mul, a.get([j, k]));
    if b.rng.percent(30) {
        let root = a.at([k, k]).set(b.root(a.get([k, k])));
        let scale = s.after(i, k).run([a.at([i, k]).update(divide, a.get([k, k]))]);
        let trailing = nest(&[s.after(j, k), s.from(i, j)], [a.at([i, j]).update(Op::Sub, product(i, j))]);
        return vec![s.all(k).run([root, scale, trailing])];
    }
    let scale = |_: &mut Builder, x: Value| x.apply(divide, a.get([j, j]));
    let below = b.reduction(&a.at([i, j]), s.before(k, j), (Op::Sub, product(i, j)), scale);
    let by_rows = b.rng.percent(60);
    let d = if by_rows { i } else { j };
    let mut body = b.reduction(&a.at([d, d]), s.before(k, d), (Op::Sub, product(d, d)), Builder::root);
    if by_rows {
        body.insert(0, s.before(j, i).run(below));
    } else {
        body.push(s.after(i, j).run(below));
    }
    vec![s.all(d).run(body)]
}

/// trsm, trmm, and their forms with one right-hand side.
pub fn solve(b: &mut Builder) -> Vec<Stmt> {
    let (s, [i, j, k], divide) = (Sweep::new(b), b.counters(), b.division());
    let width = b.rng.percent(55).then(|| b.extents::<1>()[0]);
    let l = b.input(b.element, &[s.n, s.n]);
    let x = b.output(&Vec::from_iter([s.n].into_iter().chain(width)));
    let row = |i| x.at(Vec::from_iter([i].into_iter().chain(width.map(|_| j))));
    let across = |body: Vec<Stmt>| match width {
        Some(width) => vec![span(j, 0, width).run(body)],
        None => body,
    };
    let (op, product) =
        (b.rng.pick(&[Op::Sub, Op::Sub, Op::Add]), l.get([i, k]).apply(Op::Mul, row(k).get()));
    let unit_diagonal = b.rng.percent(25);
    let scale = |i| if unit_diagonal { vec![] } else { across(vec![row(i).update(divide, l.get([i, i]))]) };
    // A solve reads rows that are final, and a product those that are still untouched.
    let terms =
        b.rng.weighted(&[(12, s.before(k, i)), (5, s.after(k, i)), (1, s.through(k, i)), (1, s.from(k, i))]);
    let update = across(vec![row(i).update(op, product.clone())]);
    match b.rng.u32(..5) {
        0 => vec![s.all(k).run([scale(k), vec![s.after(i, k).run(update)]].concat())],
        1 => vec![s.all(i).run([vec![terms.run(update)], scale(i)].concat())],
        order => {
            let finish =
                |_: &mut Builder, x: Value| if unit_diagonal { x } else { x.apply(divide, l.get([i, i])) };
            let body = b.reduction(&row(i), terms, (op, product), finish);
            if order == 2 { across(vec![s.all(i).run(body)]) } else { vec![s.all(i).run(across(body))] }
        }
    }
}
