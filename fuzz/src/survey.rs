//! Follows a program's loops for given parameters, without data, to learn how large its arrays must be and
//! whether the run is defined and short. This is what lets inputs fit exactly, and be extreme safely.

use std::array;
use std::collections::BTreeSet;

use crate::program::{
    Access, ArrayId, Block, Comparison, Condition, CounterId, INDIRECT_RANGE, Index, Language, MAX_RANK, Op,
    Order, Overflow, Program, Range, Source, Stmt, Value,
};
use crate::types::Type;

/// What a survey assumes and allows.
#[derive(Clone, Copy)]
pub struct Budget {
    /// Checks of subscripts from here up fail.
    pub limit: u64,
    /// Of all loops together.
    pub iterations: u64,
    /// How many indices may wrap, and checks fail.
    pub events: u64,
}

/// What a run asks of one array. It holds for any limits up to `least_failure`: lower ones only end the run
/// sooner.
#[derive(Clone, Debug)]
pub struct Extent {
    /// One more than the greatest subscript that passed each check.
    pub checked: [u64; MAX_RANK],
    /// The same for each dimension before flattening.
    pub dims: [u64; MAX_RANK],
    pub least_failure: u64,
}

impl Extent {
    fn union(&self, other: &Extent) -> Extent {
        Extent {
            checked: array::from_fn(|d| self.checked[d].max(other.checked[d])),
            dims: array::from_fn(|d| self.dims[d].max(other.dims[d])),
            least_failure: self.least_failure.min(other.least_failure),
        }
    }
}

/// Returns `None` if the run would be undefined or over budget.
pub fn survey(program: &Program, params: &[i64], budget: Budget) -> Option<Vec<Extent>> {
    let extent = Extent { checked: [0; MAX_RANK], dims: [0; MAX_RANK], least_failure: u64::MAX };
    let mut walker = Walker {
        program,
        params: params.iter().map(|&param| program.style.counter.wrap(param.into())).collect(),
        counters: vec![0; program.counters],
        budget,
        arrays: vec![extent; program.arrays.len()],
        events: 0,
        swapped: BTreeSet::new(),
    };
    let outcome = walker.block(&program.body);
    for &(a, b) in &walker.swapped {
        walker.arrays[a] = walker.arrays[a].union(&walker.arrays[b]);
        walker.arrays[b] = walker.arrays[a].clone();
    }
    (outcome != Err(Stop::Invalid) && walker.events <= budget.events).then_some(walker.arrays)
}

#[derive(PartialEq)]
enum Stop {
    DeadEnd,
    Invalid,
}

type Walk<T = ()> = Result<T, Stop>;

struct Walker<'a> {
    program: &'a Program,
    params: Vec<i128>,
    counters: Vec<i128>,
    budget: Budget,
    arrays: Vec<Extent>,
    /// Counts wraps and failed checks.
    events: u64,
    /// Disjoint pairs of arrays, each of which must serve for the other.
    swapped: BTreeSet<(ArrayId, ArrayId)>,
}

impl Walker<'_> {
    fn block(&mut self, body: &[Stmt]) -> Walk {
        body.iter().try_for_each(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> Walk {
        match stmt {
            Stmt::For(range, body) => match self.repeat(range, body) {
                // A `break` could avoid the dead end, and go on to code that was not surveyed.
                Err(Stop::DeadEnd) if breaks(body) => Err(Stop::Invalid),
                outcome => outcome,
            },
            Stmt::If(Condition::Affine(comparison, left, right), then, otherwise) => {
                let ty = self.program.style.counter;
                let order = self.index(left, ty)?.cmp(&self.index(right, ty)?);
                let holds = match comparison {
                    Comparison::Less => order.is_lt(),
                    Comparison::AtLeast => order.is_ge(),
                    Comparison::Equal => order.is_eq(),
                    Comparison::Unequal => order.is_ne(),
                };
                self.block(if holds { then } else { otherwise })
            }
            Stmt::If(Condition::Data(_, left, right), then, otherwise) => {
                self.value(left)?;
                self.value(right)?;
                // Either arm may run, so a dead end in one does not end the walk.
                let invalid = [then, otherwise].iter().any(|arm| self.block(arm) == Err(Stop::Invalid));
                if invalid { Err(Stop::Invalid) } else { Ok(()) }
            }
            Stmt::Store(access, value) => self.value(value).and_then(|()| self.access(access)),
            Stmt::Assign(_, value) | Stmt::Call(value) => self.value(value),
            Stmt::Count(array, selector) => self.indirect(*array, selector),
            Stmt::Block(block) => self.runs(block),
            Stmt::Swap(a, b) => {
                self.swapped.insert((*a, *b));
                Ok(())
            }
            Stmt::Break | Stmt::Return => Ok(()),
        }
    }

    fn runs(&mut self, block: &Block) -> Walk {
        if self.index(&block.count, self.program.style.counter)? <= 0 {
            return Ok(());
        }
        let events = self.events;
        let source = if let Source::Row(source) = &block.source { Some(source) } else { None };
        for first in source.into_iter().chain([&block.target]) {
            self.access(first)?;
            self.access(&block.last(first))?;
        }
        // After a wrap, checks of the ends say nothing of what lies between.
        if self.events == events { Ok(()) } else { Err(Stop::Invalid) }
    }

    fn indirect(&mut self, array: ArrayId, selector: &Value) -> Walk {
        self.value(selector)?;
        self.arrays[array].checked[0] = INDIRECT_RANGE;
        Ok(())
    }

    fn repeat(&mut self, range: &Range, body: &[Stmt]) -> Walk {
        let style = self.program.style;
        let (start, end) = (self.index(&range.start, style.counter)?, self.index(&range.end, style.counter)?);
        let (first, step, span) = match range.order {
            Order::Up(step) => (start, step.into(), end - start),
            Order::Through => (start, 1, end - start + 1),
            Order::Down => (end - 1, -1_i128, end - start),
        };
        let trips = (span.max(0) + step.abs() - 1) / step.abs();
        let iteration = |walker: &mut Self, trip: i128| {
            walker.counters[range.counter] = first + trip * step;
            walker.spend(1)?;
            walker.block(body)
        };

        // Subscripts are affine in the counter. So if all iterations take one path and neither end is
        // eventful, nothing between the ends is.
        let (events, before) = (self.events, self.budget.iterations);
        let mut quiet = |trip| iteration(self, trip).is_ok() && self.events == events;
        if trips > 2 && !steers(range.counter, body) && quiet(0) && quiet(trips - 1) {
            let each = (before - self.budget.iterations) / 2;
            self.spend((trips - 2) * i128::from(each))?;
        } else {
            (0..trips).try_for_each(|trip| iteration(self, trip))?;
        }

        // A C loop steps once past its last iteration.
        let past = first + trips * step;
        let overruns = style.language == Language::C && step > 0 && style.counter.wrap(past) != past;
        if overruns { Err(Stop::Invalid) } else { Ok(()) }
    }

    fn spend(&mut self, iterations: i128) -> Walk {
        let left = i128::from(self.budget.iterations) - iterations;
        self.budget.iterations = left.try_into().map_err(|_| Stop::Invalid)?;
        if self.events > self.budget.events { Err(Stop::Invalid) } else { Ok(()) }
    }

    fn value(&mut self, value: &Value) -> Walk {
        match value {
            Value::Const(..) | Value::Scalar(_) => Ok(()),
            Value::Load(access) => self.access(access),
            Value::Index(index) => self.index(index, self.program.style.counter).map(drop),
            Value::Cast(_, value) | Value::Math(_, value) => self.value(value),
            Value::Gather(array, selector) => self.indirect(*array, selector),
            Value::Binary(_, left, right) => self.value(left).and_then(|()| self.value(right)),
        }
    }

    fn access(&mut self, access: &Access) -> Walk {
        let ty = self.program.style.subscript;
        for (check, index) in self.program.arrays[access.array].checked(&access.subscripts).iter().enumerate()
        {
            let x = self.index(index, ty)? as u64;
            let extent = &mut self.arrays[access.array];
            if x >= self.budget.limit {
                extent.least_failure = extent.least_failure.min(x);
                self.events += 1;
                return Err(Stop::DeadEnd);
            }
            extent.checked[check] = extent.checked[check].max(x + 1);
        }
        for (dim, index) in access.subscripts.iter().enumerate() {
            let x = self.index(index, ty)?.clamp(0, self.budget.limit.into()) as u64;
            let known = &mut self.arrays[access.array].dims[dim];
            *known = (*known).max(x + 1);
        }
        Ok(())
    }

    fn index(&mut self, index: &Index, ty: Type) -> Walk<i128> {
        let exact = match index {
            Index::Const(value) => (*value).into(),
            Index::Param(param) => self.params[*param],
            Index::Counter(counter) => self.counters[*counter],
            Index::Binary(op, left, right) => apply(*op, self.index(left, ty)?, self.index(right, ty)?),
        };
        let wrapped = ty.wrap(exact);
        if wrapped == exact {
            return Ok(exact);
        }
        self.events += 1;
        match (index, self.program.style.overflow, ty) {
            (Index::Binary(..), Overflow::Fails, _) => Err(Stop::DeadEnd),
            (Index::Binary(..), Overflow::Undefined, Type::Signed(32..)) => Err(Stop::Invalid),
            _ => Ok(wrapped),
        }
    }
}

/// Whether a bound or an affine condition in `body` depends on `counter`.
fn steers(counter: CounterId, body: &[Stmt]) -> bool {
    body.iter().any(|stmt| match stmt {
        Stmt::For(range, body) => {
            range.start.uses(counter) || range.end.uses(counter) || steers(counter, body)
        }
        Stmt::If(Condition::Affine(_, left, right), ..) if left.uses(counter) || right.uses(counter) => true,
        Stmt::If(_, then, otherwise) => steers(counter, then) || steers(counter, otherwise),
        _ => false,
    })
}

/// Whether `body` can break out of the loop around it.
fn breaks(body: &[Stmt]) -> bool {
    body.iter().any(|stmt| match stmt {
        Stmt::If(_, then, otherwise) => breaks(then) || breaks(otherwise),
        _ => *stmt == Stmt::Break,
    })
}

fn apply(op: Op, left: i128, right: i128) -> i128 {
    match op {
        Op::Add => left + right,
        Op::Sub => left - right,
        Op::Mul => left.wrapping_mul(right),
        Op::Div => left / right,
        Op::Rem => left % right,
        Op::Xor => left ^ right,
        Op::Min => left.min(right),
        Op::Max => left.max(right),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate;
    use crate::program::{Array, Layout, Param, Style};

    const BUDGET: Budget = Budget { limit: 1000, iterations: 5000, events: u64::MAX };

    /// `for i in 0..n0 { for j in 0..i { a[i * n1 + j] = 0 } }`
    fn triangle(ty: Type, overflow: Overflow) -> Program {
        let over = |counter, end, stmt| {
            Stmt::For(Range { counter, start: Index::Const(0), end, order: Order::Up(1) }, vec![stmt])
        };
        let access = Access { array: 0, subscripts: vec![Index::Counter(0), Index::Counter(1)] };
        let layout = Layout::Flat { pitches: vec![Index::Param(1)], offset: None };
        let base = generate::program(0, Language::C);
        Program {
            style: Style { counter: ty, subscript: ty, overflow, ..base.style },
            params: vec![Param::Size; 2],
            arrays: vec![Array { element: ty, rank: 2, layout, written: true }],
            counters: 2,
            body: vec![over(
                0,
                Index::Param(0),
                over(1, Index::Counter(0), Stmt::Store(access, Value::Const(ty, 0))),
            )],
            ..base
        }
    }

    #[test]
    fn extents_are_exact() {
        let survey = survey(&triangle(Type::U64, Overflow::Wraps), &[10, 12], BUDGET).unwrap();
        assert_eq!((survey[0].checked[0], survey[0].dims), (9 * 12 + 8 + 1, [10, 9, 0]));
    }

    #[test]
    fn a_wrap_inside_a_row_is_seen() {
        let program = triangle(Type::Unsigned(8), Overflow::Wraps);
        assert_eq!(survey(&program, &[11, 25], BUDGET).unwrap()[0].checked[0], 256);
        assert!(survey(&program, &[11, 25], Budget { events: 0, ..BUDGET }).is_none());
    }

    #[test]
    fn a_huge_loop_must_end_by_a_check() {
        let program = triangle(Type::U64, Overflow::Wraps);
        assert_eq!(survey(&program, &[-1, 100], BUDGET).unwrap()[0].least_failure, 1000);
        assert!(survey(&program, &[-1, 0], BUDGET).is_none());
    }

    #[test]
    fn only_undefined_overflow_is_invalid() {
        let budget = Budget { limit: 1 << 40, ..BUDGET };
        let valid = |overflow| survey(&triangle(Type::Signed(32), overflow), &[3, 1 << 30], budget).is_some();
        assert_eq!([Overflow::Wraps, Overflow::Fails, Overflow::Undefined].map(valid), [true, true, false]);
    }
}
