//! Statements like `c[i][j] += a[i][k] * b[k][j]`, which reach the register tiler, its packing and its edge
//! tiles.

use super::builder::{Axis, Bounds, Builder, Subscript};
use crate::program::{Access, Index, Op, Param, Stmt, Value};
use crate::random::Draw;
use crate::types::Type;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    General,
    Batched,
    /// Two summed axes.
    Tensor,
    MatrixVector,
    /// `a[i][j + k] * b[k]`.
    Convolution,
    /// Both operands are one array, as in syrk.
    Symmetric,
    /// An operand is the output, as in trmm and Floyd-Warshall.
    InPlace,
}

struct Contraction {
    free: Vec<Axis>,
    summed: Vec<Axis>,
    /// The chance that a loop is bounded by an outer counter.
    triangular: u32,
    ty: Type,
    output: Access,
    reduce: Op,
    term: Value,
}

pub fn generate(b: &mut Builder) -> Vec<Stmt> {
    let contraction = Contraction::new(b);
    if b.rng.percent(45) { contraction.with_private_sum(b) } else { contraction.in_memory(b) }
}

impl Contraction {
    fn new(b: &mut Builder) -> Self {
        let kind = b.rng.weighted(&[
            (12, Kind::General),
            (3, Kind::Batched),
            (1, Kind::Tensor),
            (1, Kind::MatrixVector),
            (1, Kind::Convolution),
            (3, Kind::Symmetric),
            (2, Kind::InPlace),
        ]);
        let n = b.size(Param::Size);
        let square = b.rng.percent(20);
        let mut axis = |same: bool| {
            let size = if same || square { n.clone() } else { b.size(Param::Size) };
            b.axis(size, 0)
        };
        let (i, j, k) = (axis(true), axis(kind == Kind::Symmetric), axis(kind == Kind::InPlace));
        let [si, sj, sk] = [&i, &j, &k].map(Axis::subscript);
        let window = Subscript::from(j.index() + k.index());
        let (mut free, mut summed) = (vec![i, j], vec![k]);

        // The subscripts of the output and of the two operands.
        let mut shapes = match kind {
            Kind::MatrixVector => {
                free.pop();
                [vec![si.clone()], vec![si, sk.clone()], vec![sk]]
            }
            Kind::Convolution => [vec![si.clone(), sj], vec![si, window], vec![sk]],
            Kind::Symmetric => [vec![si.clone(), sj.clone()], vec![si, sk.clone()], vec![sj, sk]],
            _ => [vec![si.clone(), sj.clone()], vec![si, sk.clone()], vec![sk, sj]],
        };
        let together = b.rng.percent(30);
        for shape in &mut shapes {
            let tied = matches!(kind, Kind::Symmetric | Kind::InPlace);
            if if tied { together } else { b.rng.percent(30) } {
                shape.reverse();
            }
        }
        if let Kind::Batched | Kind::Tensor = kind {
            let size = b.size(Param::SmallSize);
            let extra = b.axis(size, 0);
            let (axes, users) = match kind {
                Kind::Batched => (&mut free, 0..b.rng.usize(2..=3)),
                _ => (&mut summed, 1..3),
            };
            shapes[users].iter_mut().for_each(|shape| shape.insert(0, extra.subscript()));
            axes.insert(0, extra);
        }

        let ty = b.element;
        let narrow = b.source_type(ty, 25);
        let [output, left, right] = shapes;
        let (output, left) = (b.fresh(ty, output), b.fresh(narrow, left));
        let right = match kind {
            Kind::Symmetric => b.access(left.array, right),
            Kind::InPlace => b.access(output.array, right),
            _ => {
                let element = b.source_type(narrow, 10);
                b.fresh(element, right)
            }
        };
        let (reduce, term) = term(b, ty, &left, &right);
        let triangular = if square || matches!(kind, Kind::Symmetric | Kind::InPlace) { 45 } else { 3 };
        Contraction { free, summed, triangular, ty, output, reduce, term }
    }

    /// Accumulates in the output, in any loop order, perhaps after initialising it.
    fn in_memory(&self, b: &mut Builder) -> Vec<Stmt> {
        let sum = self.accumulate(b, Value::Load(self.output.clone()));
        let update = b.store(&self.output, sum);
        let mut axes = [&self.free[..], &self.summed].concat();
        b.rng.shuffle(&mut axes);
        if b.rng.bool() {
            return self.nest(b, &[], &axes, vec![update]);
        }
        // Initialise inside some of the free loops that enclose the whole sum.
        let is_free = |axis: &&Axis| self.free.iter().any(|free| free.index() == axis.index());
        let (outer, inner) = axes.split_at(b.rng.usize(..=axes.iter().take_while(is_free).count()));
        let rest: Vec<Axis> = inner.iter().filter(is_free).cloned().collect();
        let mut body = match rest.iter().position(|axis| self.output.subscripts.last() == Some(&axis.index()))
        {
            Some(column) if b.rng.percent(40) => {
                let mut rows = rest.clone();
                let clear = b.block(&self.output, None, rows.remove(column).size);
                self.nest(b, outer, &rows, vec![clear])
            }
            _ => {
                let initial = self.initial(b);
                let initialise = b.store(&self.output, initial);
                self.nest(b, outer, &rest, vec![initialise])
            }
        };
        body.extend(self.nest(b, outer, inner, vec![update]));
        if b.rng.percent(20) {
            let result = self.result(b, Value::Load(self.output.clone()));
            let finish = b.store(&self.output, result);
            body.extend(self.nest(b, outer, &rest, vec![finish]));
        }
        self.nest(b, &[], outer, body)
    }

    /// Accumulates in a scalar, between an initial and a final statement.
    fn with_private_sum(&self, b: &mut Builder) -> Vec<Stmt> {
        let mut free = self.free.clone();
        b.rng.shuffle(&mut free);
        let live_out = b.rng.percent(5);
        let sum = b.scalar(self.ty, live_out);
        let update = Stmt::Assign(sum, self.accumulate(b, Value::Scalar(sum)));
        let mut body = vec![Stmt::Assign(sum, self.initial(b))];
        body.extend(self.nest(b, &free, &self.summed, vec![update]));
        let result = self.result(b, Value::Scalar(sum));
        body.push(b.store(&self.output, result));
        self.nest(b, &[], &free, body)
    }

    fn accumulate(&self, b: &mut Builder, sum: Value) -> Value {
        let term = self.term.clone();
        if b.rng.percent(85) { sum.apply(self.reduce, term) } else { term.apply(self.reduce, sum) }
    }

    fn initial(&self, b: &mut Builder) -> Value {
        let old = Value::Load(self.output.clone());
        match b.rng.u32(..10) {
            0..5 => Value::Const(self.ty, 0),
            5 => b.coefficient(self.ty),
            6 => old,
            7 => self.bias(b),
            _ => old.apply(Op::Mul, b.coefficient(self.ty)),
        }
    }

    fn result(&self, b: &mut Builder, sum: Value) -> Value {
        let old = Value::Load(self.output.clone());
        match b.rng.u32(..10) {
            0..4 => sum,
            4 => old.apply(Op::Add, sum),
            5 => sum.apply(Op::Mul, b.coefficient(self.ty)),
            6 => sum.apply(Op::Add, self.bias(b)).apply(Op::Max, Value::Const(self.ty, 0)),
            7 => sum.apply(b.op(self.ty), b.cast(self.ty, Value::Index(self.free[0].index()))),
            _ => {
                let scaled = b.coefficient(self.ty).apply(Op::Mul, sum);
                scaled.apply(Op::Add, b.coefficient(self.ty).apply(Op::Mul, old))
            }
        }
    }

    fn bias(&self, b: &mut Builder) -> Value {
        let subscript = b.rng.pick(&self.free).subscript();
        Value::Load(b.fresh(self.ty, vec![subscript]))
    }

    /// Wraps `body` in loops over `axes`, inside the loops over `outer`.
    fn nest(&self, b: &mut Builder, outer: &[Axis], axes: &[Axis], body: Vec<Stmt>) -> Vec<Stmt> {
        axes.iter().enumerate().rfold(body, |body, (depth, axis)| {
            let bounds = if b.rng.percent(self.triangular) && !matches!(axis.size, Index::Const(..=4)) {
                b.rng.weighted(&[(5, Bounds::Lower), (5, Bounds::Upper), (1, Bounds::Band)])
            } else {
                b.rng.weighted(&[(60, Bounds::Whole), (2, Bounds::Clamped), (1, Bounds::Strided)])
            };
            vec![b.looped(axis, &[outer, &axes[..depth]].concat(), bounds, body)]
        })
    }
}

/// The operator that reduces, and what it takes in on each iteration.
fn term(b: &mut Builder, ty: Type, left: &Access, right: &Access) -> (Op, Value) {
    let [narrow, other] = [left, right].map(|access| b.program().arrays[access.array].element);
    let (x, y) = (b.load(ty, left), b.load(ty, right));
    match b.rng.u32(..20) {
        0..10 => (Op::Add, x.apply(Op::Mul, y)),
        10 => (Op::Sub, x.apply(Op::Mul, y)),
        11..13 => (Op::Add, b.coefficient(ty).apply(Op::Mul, x).apply(Op::Mul, y)),
        13 => (Op::Add, x.apply(Op::Mul, y).apply(Op::Mul, b.coefficient(ty))),
        14..16 => (b.rng.pick(&[Op::Min, Op::Max]), x.apply(Op::Add, y)),
        16 => {
            let difference = x.apply(Op::Sub, y);
            (Op::Add, difference.clone().apply(Op::Mul, difference))
        }
        // The product is formed before it is widened.
        17 if other.casts_to(narrow) => {
            (Op::Add, b.cast(ty, b.load(narrow, left).apply(Op::Mul, b.load(narrow, right))))
        }
        _ => (b.op(ty), x.apply(b.op(ty), y)),
    }
}
