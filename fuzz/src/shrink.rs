//! Reduces a failing program by small edits, each kept if the failure stays.
//!
//! Every edit gives a valid program, since inputs are fitted afresh. Declarations are never removed: the
//! printer leaves out unused ones, and keeping them keeps the inputs alike from one step to the next.

use anyhow::Result;

use crate::program::{
    Access, Check, Condition, CounterId, DeadEnd, Index, Layout, Op, Order, Overflow, Passing, Program,
    Range, Source, Stmt, Style, Value,
};
use crate::types::Type;

/// Returns a program for which `fails` holds, and for none of whose edits it does.
pub fn shrink(mut program: Program, mut fails: impl FnMut(&Program) -> Result<bool>) -> Result<Program> {
    loop {
        // After a success, go on from the same position: earlier edits will probably fail again.
        let (mut position, mut shrunk) = (0, false);
        while let Some(candidate) = edits(&program).into_iter().nth(position) {
            if fails(&candidate)? {
                (program, shrunk) = (candidate, true);
            } else {
                position += 1;
            }
        }
        if !shrunk {
            return Ok(program);
        }
    }
}

fn edits(program: &Program) -> Vec<Program> {
    let mut bodies = cuts(&program.body);
    bodies.extend(Simplifier(program).block(&program.body));
    let mut edits: Vec<_> = bodies.into_iter().map(|body| Program { body, ..program.clone() }).collect();

    let style = program.style;
    let styles = [
        Style { dead_end: DeadEnd::Call, ..style },
        Style { check: Check::Unsigned, ..style },
        Style { passing: Passing::Pointer, ..style },
        Style { overflow: Overflow::Wraps, ..style },
        Style { counter: Type::U64, subscript: Type::U64, ..style },
    ];
    edits.extend(
        styles.into_iter().filter(|new| *new != style).map(|style| Program { style, ..program.clone() }),
    );

    for (id, array) in program.arrays.iter().enumerate() {
        if let Layout::Flat { pitches, offset: Some(_) } = &array.layout {
            let mut edit = program.clone();
            edit.arrays[id].layout = Layout::Flat { pitches: pitches.clone(), offset: None };
            edits.push(edit);
        }
    }
    edits
}

/// Every list that results from replacing one of `items` by one of its `replacements`.
fn splices<T: Clone>(items: &[T], replacements: impl Fn(&T) -> Vec<Vec<T>>) -> Vec<Vec<T>> {
    let at = |i: usize| {
        replacements(&items[i]).into_iter().map(move |new| [&items[..i], &new, &items[i + 1..]].concat())
    };
    (0..items.len()).flat_map(at).collect()
}

/// The replacements for `stmt` that result from editing one of the blocks inside it.
fn inside(stmt: &Stmt, edit: impl Fn(&[Stmt]) -> Vec<Vec<Stmt>>) -> Vec<Stmt> {
    match stmt {
        Stmt::For(range, body) => edit(body).into_iter().map(|body| Stmt::For(range.clone(), body)).collect(),
        Stmt::If(condition, then, otherwise) => {
            let arms = pairs(then, edit(then), otherwise, edit(otherwise));
            arms.map(|(then, otherwise)| Stmt::If(condition.clone(), then, otherwise)).collect()
        }
        _ => vec![],
    }
}

/// The pairs in which one of `a` and `b` is replaced by one of its edits.
fn pairs<A: Clone, B: Clone>(a: &A, a_edits: Vec<A>, b: &B, b_edits: Vec<B>) -> impl Iterator<Item = (A, B)> {
    a_edits.into_iter().map(|a| (a, b.clone())).chain(b_edits.into_iter().map(|b| (a.clone(), b)))
}

/// The edits that remove a statement, a loop or a condition. They gain the most, so they go first.
fn cuts(body: &[Stmt]) -> Vec<Vec<Stmt>> {
    splices(body, |stmt| {
        let mut replacements = vec![vec![]];
        match stmt {
            Stmt::For(range, body) => {
                let mut body = body.clone();
                Pin(range.counter, &range.start).block(&mut body);
                replacements.push(body);
            }
            Stmt::If(_, then, otherwise) => replacements.extend([then.clone(), otherwise.clone()]),
            _ => {}
        }
        replacements.extend(inside(stmt, cuts).into_iter().map(|stmt| vec![stmt]));
        replacements
    })
}

/// Replaces the counter of a removed loop by the loop's start if that is constant, and otherwise by zero.
struct Pin<'a>(CounterId, &'a Index);

impl Pin<'_> {
    fn block(&self, body: &mut [Stmt]) {
        for stmt in body {
            match stmt {
                Stmt::For(range, body) => {
                    self.indices([&mut range.start, &mut range.end]);
                    self.block(body);
                }
                Stmt::If(condition, then, otherwise) => {
                    match condition {
                        Condition::Affine(_, left, right) => self.indices([left, right]),
                        Condition::Data(_, left, right) => {
                            [left, right].into_iter().for_each(|v| self.value(v))
                        }
                    }
                    self.block(then);
                    self.block(otherwise);
                }
                Stmt::Store(access, value) => {
                    self.indices(&mut access.subscripts);
                    self.value(value);
                }
                Stmt::Assign(_, value) | Stmt::Count(_, value) | Stmt::Call(value) => self.value(value),
                Stmt::Block(block) => {
                    self.indices(&mut block.target.subscripts);
                    if let Source::Row(source) = &mut block.source {
                        self.indices(&mut source.subscripts);
                    }
                }
                Stmt::Swap(..) | Stmt::Break | Stmt::Return => {}
            }
        }
    }

    fn value(&self, value: &mut Value) {
        match value {
            Value::Const(..) | Value::Scalar(_) => {}
            Value::Load(access) => self.indices(&mut access.subscripts),
            Value::Index(index) => self.indices([index]),
            Value::Cast(_, value) | Value::Gather(_, value) | Value::Math(_, value) => self.value(value),
            Value::Binary(_, left, right) => [left, right].into_iter().for_each(|value| self.value(value)),
        }
    }

    fn indices<'a>(&self, indices: impl IntoIterator<Item = &'a mut Index>) {
        for index in indices {
            match index {
                Index::Counter(counter) if *counter == self.0 => {
                    *index = if let Index::Const(_) = self.1 { self.1.clone() } else { Index::Const(0) }
                }
                Index::Binary(_, left, right) => self.indices([&mut **left, &mut **right]),
                _ => {}
            }
        }
    }
}

/// The edits that simplify a range, a subscript or a value.
struct Simplifier<'a>(&'a Program);

impl Simplifier<'_> {
    fn block(&self, body: &[Stmt]) -> Vec<Vec<Stmt>> {
        splices(body, |stmt| {
            let own = match stmt {
                Stmt::For(range, body) => {
                    ranges(range).into_iter().map(|new| Stmt::For(new, body.clone())).collect()
                }
                Stmt::If(..)
                | Stmt::Count(..)
                | Stmt::Block(_)
                | Stmt::Swap(..)
                | Stmt::Break
                | Stmt::Return => vec![],
                Stmt::Call(value) => self.values(value).into_iter().map(Stmt::Call).collect(),
                Stmt::Store(access, value) => {
                    let values = pairs(value, self.values(value), access, accesses(access));
                    values.map(|(value, access)| Stmt::Store(access, value)).collect()
                }
                Stmt::Assign(scalar, value) => {
                    self.values(value).into_iter().map(|value| Stmt::Assign(*scalar, value)).collect()
                }
            };
            own.into_iter().chain(inside(stmt, |body| self.block(body))).map(|stmt| vec![stmt]).collect()
        })
    }

    fn values(&self, value: &Value) -> Vec<Value> {
        let mut edits = vec![Value::Const(self.0.type_of(value), 1)];
        match value {
            Value::Const(..) => return vec![],
            Value::Scalar(_) | Value::Index(_) | Value::Gather(..) => {}
            Value::Math(_, argument) => edits.push((**argument).clone()),
            Value::Load(access) => edits.extend(accesses(access).into_iter().map(Value::Load)),
            Value::Cast(ty, inner) => {
                edits.extend(self.values(inner).into_iter().map(|inner| Value::Cast(*ty, Box::new(inner))));
            }
            Value::Binary(op, left, right) => {
                let (left, right) = (&**left, &**right);
                edits.extend([left.clone(), right.clone()]);
                let operands = pairs(left, self.values(left), right, self.values(right));
                edits.extend(operands.map(|(left, right)| left.apply(*op, right)));
            }
        }
        edits
    }
}

fn ranges(range: &Range) -> Vec<Range> {
    let bounds = pairs(&range.start, indices(&range.start), &range.end, indices(&range.end));
    let mut edits = vec![
        Range { order: Order::Up(1), ..range.clone() },
        Range { start: Index::Const(0), ..range.clone() },
    ];
    edits.retain(|edit| edit != range);
    edits.extend(bounds.map(|(start, end)| Range { start, end, ..range.clone() }));
    edits
}

fn accesses(access: &Access) -> Vec<Access> {
    let subscripts =
        splices(&access.subscripts, |index| indices(index).into_iter().map(|new| vec![new]).collect());
    subscripts.into_iter().map(|subscripts| Access { array: access.array, subscripts }).collect()
}

fn indices(index: &Index) -> Vec<Index> {
    match index {
        Index::Binary(Op::Div | Op::Rem, left, _) => vec![(**left).clone()],
        Index::Binary(_, left, right) => vec![(**left).clone(), (**right).clone()],
        _ => vec![],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate;
    use crate::program::Language;

    #[test]
    fn only_the_culprit_remains() {
        let has_max = |program: &Program| format!("{:?}", program.body).contains("Binary(Max, Load");
        let programs = (0..300).map(|seed| generate::program(seed, Language::C));
        let failing: Vec<_> = programs.filter(has_max).collect();
        assert!(failing.len() > 10);
        for program in failing {
            let shrunk = shrink(program, |program| Ok(has_max(program))).unwrap();
            assert!(has_max(&shrunk));
            assert!(
                matches!(shrunk.body[..], [Stmt::Store(..) | Stmt::Assign(..) | Stmt::Call(_)]),
                "{:?}",
                shrunk.body
            );
        }
    }
}
