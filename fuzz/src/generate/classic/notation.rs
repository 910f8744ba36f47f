//! Lets a family write a kernel much as a textbook does: `span(j, 1, n).run([a.at([i, j]).set(..)])`.

use std::ops;

use crate::generate::builder::{Builder, Subscript};
use crate::program::{
    Access, ArrayId, Comparison, Condition, CounterId, Index, Op, Order, Param, ParamId, Range, ScalarId,
    Stmt, Value,
};
use crate::random::Draw;
use crate::types::Type;

/// `scale * variable + shift`. Unlike an [`Index`], it is `Copy`.
#[derive(Clone, Copy)]
pub struct Term {
    variable: Option<Variable>,
    scale: i64,
    shift: i64,
}

#[derive(Clone, Copy)]
enum Variable {
    Counter(CounterId),
    Param(ParamId),
}

impl Term {
    fn of(variable: Variable) -> Self {
        Term { variable: Some(variable), scale: 1, shift: 0 }
    }

    pub fn index(self) -> Index {
        let variable = match self.variable {
            None => return Index::Const(self.shift),
            Some(Variable::Counter(counter)) => Index::Counter(counter),
            Some(Variable::Param(param)) => Index::Param(param),
        };
        if self.scale == 1 { variable } else { variable * Index::Const(self.scale) }.shifted(self.shift)
    }
}

impl From<i64> for Term {
    fn from(shift: i64) -> Self {
        Term { variable: None, scale: 1, shift }
    }
}

impl ops::Add<i64> for Term {
    type Output = Term;
    fn add(self, by: i64) -> Term {
        Term { shift: self.shift + by, ..self }
    }
}

impl ops::Sub<i64> for Term {
    type Output = Term;
    fn sub(self, by: i64) -> Term {
        Term { shift: self.shift - by, ..self }
    }
}

impl ops::Mul<i64> for Term {
    type Output = Term;
    fn mul(self, by: i64) -> Term {
        Term { scale: self.scale * by, shift: self.shift * by, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Grid {
    array: ArrayId,
    transposed: bool,
}

impl Grid {
    pub fn at(self, subscripts: impl AsRef<[Term]>) -> Cell {
        let mut subscripts: Vec<_> = subscripts.as_ref().iter().map(|term| term.index()).collect();
        if self.transposed {
            subscripts.reverse();
        }
        Cell::Element(Access { array: self.array, subscripts })
    }

    pub fn get(self, subscripts: impl AsRef<[Term]>) -> Value {
        self.at(subscripts).get()
    }
}

#[derive(Clone)]
pub enum Cell {
    Element(Access),
    Scalar(ScalarId),
}

impl Cell {
    pub fn get(&self) -> Value {
        match self {
            Cell::Element(access) => Value::Load(access.clone()),
            Cell::Scalar(scalar) => Value::Scalar(*scalar),
        }
    }

    pub fn set(&self, value: Value) -> Stmt {
        match self {
            Cell::Element(access) => Stmt::Store(access.clone(), value),
            Cell::Scalar(scalar) => Stmt::Assign(*scalar, value),
        }
    }

    pub fn update(&self, op: Op, operand: Value) -> Stmt {
        self.set(self.get().apply(op, operand))
    }
}

impl Builder {
    pub fn counters<const N: usize>(&mut self) -> [Term; N] {
        [(); N].map(|()| Term::of(Variable::Counter(self.counter())))
    }

    pub fn extent(&mut self, kind: Param) -> Term {
        match self.size(kind) {
            Index::Param(param) => Term::of(Variable::Param(param)),
            Index::Const(size) => size.into(),
            _ => unreachable!("a size is a parameter or a constant"),
        }
    }

    pub fn extents<const N: usize>(&mut self) -> [Term; N] {
        [(); N].map(|()| self.extent(Param::Size))
    }

    /// An array that is only read.
    pub fn input(&mut self, element: Type, sizes: &[Term]) -> Grid {
        let transposed = sizes.len() == 2 && self.rng.percent(12);
        let mut shape: Vec<_> = sizes.iter().map(|size| Subscript::anywhere_below(size.index())).collect();
        if transposed {
            shape.reverse();
        }
        Grid { array: self.fresh(element, shape).array, transposed }
    }

    pub fn output(&mut self, sizes: &[Term]) -> Grid {
        let grid = self.input(self.element, sizes);
        self.mark_written(grid.array);
        grid
    }

    pub fn variable(&mut self) -> Cell {
        let live_out = self.rng.percent(3);
        Cell::Scalar(self.scalar(self.element, live_out))
    }

    pub fn constant(&self, value: i64) -> Value {
        Value::Const(self.element, value)
    }

    /// A square root if the data are floats. Most arguments are kept positive, since NaNs hide differences.
    pub fn root(&mut self, value: Value) -> Value {
        if !self.element.is_float() {
            return value.apply(Op::Xor, self.constant(5));
        }
        let positive = value.clone().apply(Op::Mul, value.clone()).apply(Op::Add, self.constant(1));
        Value::Math("sqrt", Box::new(if self.rng.percent(75) { positive } else { value }))
    }

    /// Division, or a stand-in that is total on integers.
    pub fn division(&self) -> Op {
        if self.element.is_float() { Op::Div } else { Op::Xor }
    }

    /// Folds `term` into `target` over `span`, in memory or in a scalar, and then applies `finish`.
    pub fn reduction(
        &mut self,
        target: &Cell,
        span: Span,
        (op, term): (Op, Value),
        finish: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Vec<Stmt> {
        let sum = if self.rng.percent(35) { self.variable() } else { target.clone() };
        let result = finish(self, sum.get());
        let start = (sum.get() != target.get()).then(|| sum.set(target.get()));
        let end = (result != target.get()).then(|| target.set(result));
        start.into_iter().chain([span.run([sum.update(op, term)])]).chain(end).collect()
    }
}

/// The head of a loop.
#[derive(Clone, Copy)]
pub struct Span {
    counter: Term,
    start: Term,
    end: Term,
    backward: bool,
}

pub fn span(counter: Term, start: impl Into<Term>, end: Term) -> Span {
    Span { counter, start: start.into(), end, backward: false }
}

impl Span {
    pub fn backward_if(self, backward: bool) -> Span {
        Span { backward, ..self }
    }

    pub fn run(self, body: impl Into<Vec<Stmt>>) -> Stmt {
        let Some(Variable::Counter(counter)) = self.counter.variable else { panic!("not a counter") };
        let order = if self.backward { Order::Down } else { Order::Up(1) };
        Stmt::For(Range { counter, start: self.start.index(), end: self.end.index(), order }, body.into())
    }
}

/// A perfect nest, outermost loop first.
pub fn nest(spans: &[Span], body: impl Into<Vec<Stmt>>) -> Stmt {
    let (outer, inner) = spans.split_first().expect("a nest has a loop");
    if inner.is_empty() { outer.run(body) } else { outer.run([nest(inner, body)]) }
}

pub fn if_less(left: Value, right: Value, then: impl Into<Vec<Stmt>>) -> Stmt {
    Stmt::If(Condition::Data(Comparison::Less, left, right), then.into(), vec![])
}

pub fn if_unequal(left: Term, right: Term, then: impl Into<Vec<Stmt>>) -> Stmt {
    Stmt::If(Condition::Affine(Comparison::Unequal, left.index(), right.index()), then.into(), vec![])
}
