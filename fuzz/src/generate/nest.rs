//! Free-form nests. Arrays are indexed in any order and often met again at a neighbouring element, which
//! invites interchange, distribution and tiling, and sometimes forbids them.

use super::builder::{Axis, Bounds, Builder, Subscript};
use crate::program::{
    Access, ArrayId, Comparison, Condition, Index, Language, MAX_RANK, Op, Param, ScalarId, Stmt, Value,
};
use crate::random::Draw;
use crate::types::Type;

/// Chances, in percent.
#[derive(Clone, Copy)]
struct Profile {
    /// That a loop has a statement before it, after it, or a sibling.
    imperfect: u32,
    /// That a loop covers only part of its axis.
    partial: u32,
    /// That an access goes to an array that is already in use.
    reuse: u32,
    /// That a subscript is more than a counter or its neighbour.
    odd_subscript: u32,
    /// That a statement involves a scalar.
    scalar: u32,
    conditional: u32,
    mixed_types: u32,
    /// That a loop has a `memset` or `memcpy` beside it.
    block: u32,
    /// That a float is passed to the maths library.
    maths: u32,
    /// That an innermost loop has a statement that forbids rescheduling.
    obstacle: u32,
}

/// Mostly rectangular nests that a scheduler can do much with.
pub fn regular(b: &mut Builder) -> Vec<Stmt> {
    let depth = b.rng.weighted(&[(12, 2), (7, 3), (1, 4)]);
    rectangular(b, depth, 0)
}

/// Regular nests with a gather, a histogram, an early exit or an opaque call.
pub fn second_tier(b: &mut Builder) -> Vec<Stmt> {
    let depth = b.rng.weighted(&[(3, 1), (6, 2), (1, 3)]);
    rectangular(b, depth, 100)
}

fn rectangular(b: &mut Builder, depth: usize, obstacle: u32) -> Vec<Stmt> {
    let reuse = b.rng.pick(&[10, 35, 60]);
    let profile = Profile {
        imperfect: 12,
        partial: 10,
        reuse,
        odd_subscript: 5,
        scalar: 8,
        conditional: 3,
        mixed_types: 8,
        block: 20,
        maths: b.rng.pick(&[0, 0, 50]),
        obstacle,
    };
    Nest::generate(b, profile, depth)
}

/// Everything at once.
pub fn irregular(b: &mut Builder) -> Vec<Stmt> {
    let profile = Profile {
        imperfect: 22,
        partial: 35,
        reuse: 45,
        odd_subscript: 20,
        scalar: 30,
        conditional: 25,
        mixed_types: 25,
        block: 15,
        maths: 8,
        obstacle: 4,
    };
    let depth = b.rng.weighted(&[(4, 1), (10, 2), (5, 3), (1, 4)]);
    Nest::generate(b, profile, depth)
}

/// Once there are this many arrays, accesses go to old ones where types allow.
const ENOUGH_ARRAYS: usize = 5;

struct Nest<'a> {
    b: &'a mut Builder,
    profile: Profile,
    /// The size of the loops at each depth.
    sizes: Vec<Index>,
    /// The axes of the enclosing loops, outermost first.
    scope: Vec<Axis>,
    /// Each array, with the depth of the loop that usually indexes each of its dimensions.
    arrays: Vec<(ArrayId, Vec<usize>)>,
    /// The scalars that expressions may read.
    readable: Vec<ScalarId>,
    /// Private sums that the next innermost loop must add to.
    sums: Vec<ScalarId>,
}

impl Nest<'_> {
    fn generate(b: &mut Builder, profile: Profile, depth: usize) -> Vec<Stmt> {
        let mut sizes = vec![b.size(Param::Size)];
        while sizes.len() < depth {
            let small = sizes.len() == 3 || (sizes.len() == 2 && b.rng.percent(30));
            sizes.push(match small {
                true => b.size(Param::SmallSize),
                false if b.rng.percent(30) => sizes[0].clone(),
                false => b.size(Param::Size),
            });
        }
        let mut nest =
            Nest { b, profile, sizes, scope: vec![], arrays: vec![], readable: vec![], sums: vec![] };
        let mut body = nest.block();
        if nest.chance(profile.imperfect) {
            nest.sizes.truncate(nest.b.rng.usize(1..=depth));
            body.push(nest.looped());
        }
        body
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.b.rng.percent(percent)
    }

    /// The body of the innermost loop in scope, or of the kernel.
    fn block(&mut self) -> Vec<Stmt> {
        if self.scope.len() == self.sizes.len() {
            return self.innermost();
        }
        if self.scope.is_empty() {
            return vec![self.looped()];
        }
        let mut body = vec![];
        if self.chance(self.profile.imperfect) {
            body.extend(self.statement());
        }
        if self.chance(20) {
            body.extend(self.private_sum());
        } else {
            let inner = vec![self.looped()];
            body.extend(self.perhaps_conditional(inner, self.profile.conditional / 3));
        }
        if self.chance(self.profile.imperfect) {
            body.push(self.looped());
        }
        if self.chance(self.profile.imperfect) {
            body.extend(self.statement());
        }
        if self.chance(self.profile.block) {
            body.insert(self.b.rng.pick(&[0, body.len()]), self.row_block());
        }
        body
    }

    /// Sets or copies a row, if possible of an array that the inner loops use.
    fn row_block(&mut self) -> Stmt {
        let inner = self.scope.len();
        let mut old = self.arrays.clone();
        old.retain(|(_, depths)| depths.last().is_some_and(|last| (inner..self.sizes.len()).contains(last)));
        let (array, depths) = self
            .b
            .rng
            .choice(old)
            .unwrap_or_else(|| (self.b.array(self.b.element, 2), vec![inner - 1, inner]));
        let (&last, leading) = depths.split_last().expect("an array has a dimension");
        let column = self.b.axis(self.sizes[last].clone(), 0);
        let row = |nest: &mut Self, array, stencil| {
            let subscripts = leading.iter().map(|&depth| nest.subscript(depth, stencil));
            let subscripts = subscripts.chain([column.subscript()]).collect();
            nest.b.access(array, subscripts)
        };
        let own = row(self, array, false);
        let other = match self.b.rng.u32(..10) {
            0..4 => return self.b.block(&own, None, column.size),
            4 => array,
            _ => self.b.array(self.b.program().arrays[array].element, depths.len()),
        };
        let other = row(self, other, other == array);
        let (target, source) = if self.chance(50) { (own, other) } else { (other, own) };
        self.b.block(&target, Some(&source), column.size)
    }

    fn obstacle(&mut self) -> Stmt {
        let ty = self.b.element;
        let integer = self.b.rng.pick(&[Type::Unsigned(8), Type::Signed(32), Type::U64]);
        match self.b.rng.u32(..10) {
            0..3 => {
                let gathered = Value::Gather(self.b.lookup(ty, false), Box::new(self.loaded(integer)));
                let target = self.access(ty, |element| element == ty);
                let sum = self.b.load(ty, &target).apply(Op::Add, gathered);
                self.b.store(&target, sum)
            }
            3 => Stmt::Count(self.b.lookup(ty, true), self.loaded(integer)),
            4..6 => Stmt::Call(self.operand(ty)),
            // Exits are rare, so that some iterations run first.
            _ => {
                let condition = if ty.is_float() {
                    let scaled = self.loaded(ty).apply(Op::Mul, Value::Const(ty, 50));
                    Condition::Data(Comparison::AtLeast, scaled, Value::Const(ty, 49))
                } else {
                    let byte = Type::Unsigned(8);
                    Condition::Data(Comparison::Equal, self.loaded(byte), Value::Const(byte, 7))
                };
                Stmt::If(condition, vec![self.b.rng.pick(&[Stmt::Break, Stmt::Return])], vec![])
            }
        }
    }

    fn looped(&mut self) -> Stmt {
        let size = self.sizes[self.scope.len()].clone();
        let small = match size {
            Index::Param(param) => self.b.program().params[param] == Param::SmallSize,
            _ => matches!(size, Index::Const(..=4)),
        };
        let margin = if small { 0 } else { self.b.rng.weighted(&[(6, 0), (5, 1), (1, 2)]) };
        let axis = self.b.axis(size, margin);
        self.scope.push(axis.clone());
        let body = self.block();
        self.scope.pop();
        let partial = self.b.rng.weighted(&[
            (4, Bounds::Lower),
            (4, Bounds::Upper),
            (2, Bounds::Band),
            (3, Bounds::Clamped),
            (1, Bounds::Half),
            (4, Bounds::Strided),
            (u32::from(self.sizes.len() < 4), Bounds::Tiled),
        ]);
        let bounds = if self.chance(self.profile.partial) { partial } else { Bounds::Whole };
        self.b.looped(&axis, &self.scope, bounds, body)
    }

    fn private_sum(&mut self) -> Vec<Stmt> {
        let ty = self.b.element;
        let sum = self.b.scalar(ty, false);
        let initial = if self.chance(60) { Value::Const(ty, 0) } else { self.operand(ty) };
        self.sums.push(sum);
        vec![Stmt::Assign(sum, initial), self.looped(), self.store_with(sum)]
    }

    fn innermost(&mut self) -> Vec<Stmt> {
        let mut body = vec![];
        while let Some(sum) = self.sums.pop() {
            let update = vec![self.accumulate(sum)];
            body.extend(self.perhaps_conditional(update, self.profile.conditional));
        }
        let extra = self.b.rng.weighted(&[(14, 0), (5, 1), (1, 2)]);
        for _ in 0..extra + usize::from(body.is_empty()) {
            body.extend(self.statement());
        }
        if self.chance(self.profile.obstacle) {
            body.insert(self.b.rng.usize(..=body.len()), self.obstacle());
        }
        body
    }

    fn statement(&mut self) -> Vec<Stmt> {
        let body =
            if self.chance(self.profile.scalar) { self.scalar_statement() } else { vec![self.store()] };
        self.perhaps_conditional(body, self.profile.conditional)
    }

    fn scalar_statement(&mut self) -> Vec<Stmt> {
        let ty = self.b.element;
        let live_out = self.chance(40);
        let scalar = self.b.scalar(ty, live_out);
        let body = match self.b.rng.u32(..5) {
            // A temporary, a value from the previous iteration, a running total, and a reduction.
            0..2 => vec![Stmt::Assign(scalar, self.value(ty, 1)), self.store_with(scalar)],
            2 => vec![self.store_with(scalar), Stmt::Assign(scalar, self.value(ty, 1))],
            3 => vec![self.accumulate(scalar), self.store_with(scalar)],
            _ => {
                let total = self.b.scalar(ty, true);
                return vec![self.accumulate(total)];
            }
        };
        self.readable.push(scalar);
        body
    }

    fn accumulate(&mut self, scalar: ScalarId) -> Stmt {
        let ty = self.b.program().scalars[scalar].ty;
        let op = self.b.rng.weighted(&[(8, Op::Add), (1, Op::Sub), (1, Op::Max)]);
        Stmt::Assign(scalar, Value::Scalar(scalar).apply(op, self.value(ty, 1)))
    }

    fn store_with(&mut self, scalar: ScalarId) -> Stmt {
        let ty = self.b.program().scalars[scalar].ty;
        let target = self.access(ty, |element| ty.casts_to(element));
        let mut value = Value::Scalar(scalar);
        if self.chance(50) {
            value = value.apply(self.b.op(ty), self.operand(ty));
        }
        self.b.store(&target, value)
    }

    fn store(&mut self) -> Stmt {
        let fresh = self.b.source_type(self.b.element, self.profile.mixed_types);
        let target = self.access(fresh, |_| true);
        let ty = self.b.program().arrays[target.array].element;
        let depth = self.b.rng.weighted(&[(2, 0), (5, 1), (3, 2)]);
        let mut value = self.value(ty, depth);
        // Where iterations share an element, a plain store would hide all but the last of them.
        if self.chance(if target.subscripts.len() < self.scope.len() { 85 } else { 30 }) {
            value = self.b.load(ty, &target).apply(self.b.op(ty), value);
        }
        self.b.store(&target, value)
    }

    fn perhaps_conditional(&mut self, body: Vec<Stmt>, chance: u32) -> Vec<Stmt> {
        if !self.chance(chance) {
            return body;
        }
        let axis = self.b.rng.pick(&self.scope);
        let (counter, other) = (axis.index(), self.b.rng.pick(&self.scope).index());
        let comparison = self.b.rng.weighted(&[
            (3, Comparison::Less),
            (3, Comparison::AtLeast),
            (1, Comparison::Equal),
            (1, Comparison::Unequal),
        ]);
        let ty = self.b.element;
        let condition = match self.b.rng.u32(..10) {
            0..2 if counter != other => Condition::Affine(comparison, counter, other),
            0..3 => Condition::Affine(comparison, counter + other, axis.size),
            3 => Condition::Affine(comparison, counter, self.b.param(Param::Offset)),
            4 => Condition::Affine(comparison, counter.apply(Op::Rem, Index::Const(3)), Index::Const(1)),
            5 => return self.guarded_neighbour(&axis, body),
            _ => Condition::Data(comparison, self.loaded(ty), self.operand(ty)),
        };
        let otherwise = if self.chance(30) { vec![self.store()] } else { vec![] };
        vec![Stmt::If(condition, body, otherwise)]
    }

    /// Follows `body` with an access that only its condition keeps in bounds.
    fn guarded_neighbour(&mut self, axis: &Axis, mut body: Vec<Stmt>) -> Vec<Stmt> {
        let ty = self.b.element;
        let (distance, condition) = match self.b.rng.bool() {
            true => (-1, Condition::Affine(Comparison::AtLeast, axis.index(), Index::Const(1))),
            false => (1, Condition::Affine(Comparison::Less, axis.index().shifted(1), axis.size.clone())),
        };
        let source = self.b.fresh(ty, vec![axis.neighbour(distance)]);
        let target = self.access(ty, |element| element == ty);
        let value = self.b.load(ty, &target).apply(Op::Add, Value::Load(source));
        body.push(Stmt::If(condition, vec![self.b.store(&target, value)], vec![]));
        body
    }

    fn value(&mut self, ty: Type, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1) else { return self.loaded(ty) };
        let left = self.value(ty, depth);
        let right = if self.chance(50) { self.value(ty, depth) } else { self.operand(ty) };
        left.apply(self.b.op(ty), right)
    }

    fn operand(&mut self, ty: Type) -> Value {
        let scalar = self.b.rng.choice(&self.readable).map(|&scalar| Value::Scalar(scalar));
        let value = match (self.b.rng.u32(..10), scalar) {
            (0..3, Some(scalar)) if self.b.program().type_of(&scalar).casts_to(ty) => scalar,
            (3, _) => Value::Index(self.b.rng.pick(&self.scope).index()),
            (4..6, _) => Value::Const(ty, self.b.rng.i64(1..=7)),
            (6, _) => self.b.coefficient(ty),
            _ => self.loaded(ty),
        };
        self.b.cast(ty, value)
    }

    fn loaded(&mut self, ty: Type) -> Value {
        let fresh = self.b.source_type(ty, self.profile.mixed_types);
        let access = self.access(fresh, |element| element.casts_to(ty));
        let value = self.b.load(ty, &access);
        if !(ty.is_float()
            && self.b.program().style.language == Language::C
            && self.chance(self.profile.maths))
        {
            return value;
        }
        // Errors are common, rare or absent. `exp` gives ERANGE, `sqrt` EDOM, and `log` either.
        let function = self.b.rng.pick(&["sqrt", "sqrt", "log", "exp"]);
        let overflows = if ty.bits() == 32 { 90 } else { 720 };
        let argument = match self.b.rng.u32(..3) {
            0 => value,
            1 => value.apply(Op::Max, Value::Const(ty, 0)),
            _ if function == "exp" => value.apply(Op::Mul, Value::Const(ty, overflows)),
            _ => value.apply(Op::Mul, Value::Const(ty, 50)).apply(Op::Add, Value::Const(ty, 49)),
        };
        Value::Math(function, Box::new(argument))
    }

    /// An access to an old array whose element type `suits`, or to a new one of `fresh` elements.
    fn access(&mut self, fresh: Type, suits: impl Fn(Type) -> bool) -> Access {
        let declared = &self.b.program().arrays;
        let old: Vec<_> =
            self.arrays.iter().filter(|(array, _)| suits(declared[*array].element)).cloned().collect();
        let reuse = self.arrays.len() >= ENOUGH_ARRAYS || self.chance(self.profile.reuse);
        let (array, mut depths) = match self.b.rng.choice(old) {
            Some(array) if reuse => array,
            _ => self.new_array(fresh),
        };
        if self.chance(8) {
            self.b.rng.shuffle(&mut depths);
        }
        let stencil = self.chance(if reuse { 65 } else { 15 });
        let subscripts = depths.iter().map(|&depth| self.subscript(depth, stencil)).collect();
        self.b.access(array, subscripts)
    }

    fn new_array(&mut self, element: Type) -> (ArrayId, Vec<usize>) {
        let mut depths: Vec<usize> = (0..self.scope.len()).collect();
        self.b.rng.shuffle(&mut depths);
        let dropped = self.b.rng.weighted(&[(12, 0), (6, 1), (1, 2)]);
        depths.truncate(depths.len().saturating_sub(dropped).clamp(1, MAX_RANK));
        match self.b.rng.u32(..3) {
            0 => depths.sort(),
            1 => depths.sort_by(|a, b| b.cmp(a)),
            _ => {}
        }
        let array = (self.b.array(element, depths.len()), depths);
        self.arrays.push(array.clone());
        array
    }

    fn subscript(&mut self, depth: usize, stencil: bool) -> Subscript {
        let other = self.b.rng.pick(&self.scope);
        let axis = self.scope.get(depth).unwrap_or(&other).clone();
        if !self.chance(self.profile.odd_subscript) {
            let reach = if stencil { axis.margin.max(1) } else { 0 };
            return axis.neighbour(self.b.rng.i64(-axis.margin.min(reach)..=reach));
        }
        match self.b.rng.u32(..8) {
            0..2 => axis.mirrored(),
            2..5 => (axis.index() + other.index()).into(),
            5 => (axis.index() * Index::Const(2)).shifted(self.b.rng.i64(0..=1)).into(),
            6 => (axis.index() + self.b.param(Param::Offset)).into(),
            _ => Index::Const(self.b.rng.i64(0..=2)).into(),
        }
    }
}
