//! Prints programs as source. The walk, and so the order of checks, is written once; a [`Syntax`] supplies
//! each language's spelling.
//!
//! A source file is a prelude, then a kernel and an entry for each program. The prelude's `run` calls an
//! entry and catches its failure, so the runner needs to know nothing of either language.

mod c;
mod rust;

use std::collections::BTreeSet;
use std::fmt;

use crate::program::{
    Access, Array, ArrayId, Block, Check, Comparison, Condition, CounterId, DeadEnd, Entry, INDIRECT_RANGE,
    Index, Language, Layout, Op, Order, Overflow, ParamId, Passing, Program, ScalarId, Source, Stmt, Strides,
    Value,
};
use crate::types::Type;

/// A kernel's parameter, and what its entry passes for it.
struct Argument {
    declaration: String,
    value: String,
}

/// Expressions go in and come out as text that needs no further parentheses.
trait Syntax {
    fn prelude(&self) -> &'static str;
    fn literal(&self, ty: Type, value: i128) -> String;
    fn cast(&self, ty: Type, value: &str) -> String;
    /// An integer sum, difference or product.
    fn arithmetic(&self, ty: Type, overflow: Overflow, op: Op, left: &str, right: &str) -> String;
    fn math(&self, ty: Type, function: &str, argument: &str) -> String;
    fn declare(&self, ty: Type, name: &str) -> String;
    fn define(&self, ty: Type, name: &str, value: &str) -> String;
    /// A loop, up to and including its opening brace.
    fn loop_head(&self, ty: Type, counter: &str, start: &str, end: &str, order: Order) -> String;
    /// Entry `position` of one of the entry's tables.
    fn table(&self, table: &str, position: usize) -> String;
    /// Passes the array that `view` describes.
    fn array(&self, array: &Array, passing: Passing, name: &str, view: &str) -> Argument;
    /// A field of the descriptor `name`.
    fn field(&self, name: &str, field: &str) -> String;
    fn element(&self, array: &Array, passing: Passing, name: &str, offset: &str) -> String;
    /// An element of the row at the untyped `pointer`.
    fn in_row(&self, element: Type, pointer: &str, offset: &str) -> String;
    /// The untyped address of an element.
    fn address(&self, place: &str, written: bool) -> String;
    fn swap(&self, a: &str, b: &str) -> String;
    /// Jumps to the shared dead end.
    fn leave(&self, arguments: &str) -> String;
    /// The kernel, around `body`, and its entry.
    fn functions(&self, program: &Program, declarations: &str, values: &str, body: &str) -> String;
}

fn syntax(language: Language) -> &'static dyn Syntax {
    match language {
        Language::C => &c::C,
        Language::Rust => &rust::Rust,
    }
}

/// One source file for programs of one language.
pub fn source(programs: &[Program]) -> String {
    let syntax = syntax(programs[0].style.language);
    let kernels = programs.iter().map(|program| Printer::new(program, syntax).kernel());
    kernels.fold(syntax.prelude().to_owned(), |source, kernel| source + "\n" + &kernel)
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Op::Add => "+",
            Op::Sub => "-",
            Op::Mul => "*",
            Op::Div => "/",
            Op::Rem => "%",
            Op::Xor => "^",
            Op::Min => "MIN",
            Op::Max => "MAX",
        })
    }
}

/// The operator's name as both languages' checked arithmetic has it: `add`, `sub` or `mul`.
fn mnemonic(op: Op) -> String {
    format!("{op:?}").to_lowercase()
}

/// The type that an array's argument points to, and whether the kernel writes it.
fn pointee(array: &Array) -> (String, bool) {
    match array.layout {
        Layout::Table(entry) => (format!("{entry:?}"), false),
        _ => (array.element.to_string(), array.written),
    }
}

struct Printer<'a> {
    program: &'a Program,
    syntax: &'a dyn Syntax,
    text: String,
    indent: usize,
    scope: Vec<CounterId>,
    /// Numbers temporaries and checks.
    names: usize,
    /// What the body mentions. A shrunk program keeps declarations that it no longer uses.
    params: BTreeSet<ParamId>,
    scalars: BTreeSet<ScalarId>,
    arrays: BTreeSet<ArrayId>,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program, syntax: &'a dyn Syntax) -> Self {
        let (params, scalars, arrays) = Default::default();
        Printer {
            program,
            syntax,
            text: String::new(),
            indent: 0,
            scope: vec![],
            names: 0,
            params,
            scalars,
            arrays,
        }
    }

    fn kernel(mut self) -> String {
        let program = self.program;
        self.block(&program.body);
        for scalar in self.scalars.clone().into_iter().filter(|&scalar| program.scalars[scalar].live_out) {
            self.text += &format!("    {}\n", self.observe(scalar));
        }
        let (declarations, values): (Vec<_>, Vec<_>) =
            self.arguments().into_iter().map(|argument| (argument.declaration, argument.value)).unzip();
        self.syntax.functions(program, &declarations.join(", "), &values.join(", "), &self.text)
    }

    fn arguments(&self) -> Vec<Argument> {
        let (syntax, style) = (self.syntax, self.program.style);
        let number = |ty, name: String, value| Argument { declaration: syntax.declare(ty, &name), value };
        let mut arguments = vec![];
        for &param in &self.params {
            let value = syntax.cast(style.counter, &syntax.table("params", param));
            arguments.push(number(style.counter, format!("n{param}"), value));
        }
        for &scalar in &self.scalars {
            let ty = self.program.scalars[scalar].ty;
            let whole = syntax.cast(ty, &syntax.table("scalars", scalar));
            // Sevenths are inexact, so that the order of operations shows.
            let value = if ty.is_float() { format!("{whole} / {}", syntax.literal(ty, 7)) } else { whole };
            arguments.push(number(ty, format!("s{scalar}"), value));
        }
        for &id in &self.arrays {
            let (array, view) = (&self.program.arrays[id], syntax.table("arrays", id));
            arguments.push(syntax.array(array, style.passing, &format!("a{id}"), &view));
            let fields = self.passed_fields(array).into_iter();
            arguments.extend(fields.map(|f| number(Type::U64, self.field(id, &f), format!("{view}.{f}"))));
        }
        arguments
    }

    /// The fields of an array's view that are arguments of their own.
    fn passed_fields(&self, array: &Array) -> Vec<String> {
        if self.program.style.passing == Passing::Descriptor {
            return vec![];
        }
        let fields = limit_fields(array).into_iter().chain(stride_fields(array));
        fields.filter(|field| !self.is_slice_length(field)).collect()
    }

    fn line(&mut self, line: String) {
        self.text += &format!("{}{line}\n", "    ".repeat(self.indent));
    }

    fn block(&mut self, body: &[Stmt]) {
        self.indent += 1;
        body.iter().for_each(|stmt| self.stmt(stmt));
        self.indent -= 1;
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::For(range, body) => {
                let ty = self.program.style.counter;
                let (start, end) = (self.index(&range.start, ty), self.index(&range.end, ty));
                self.line(self.syntax.loop_head(
                    ty,
                    &format!("c{}", range.counter),
                    &start,
                    &end,
                    range.order,
                ));
                self.scope.push(range.counter);
                self.block(body);
                self.scope.pop();
                self.line("}".into());
            }
            Stmt::If(condition, then, otherwise) => {
                let condition = self.condition(condition);
                self.line(format!("if ({condition}) {{"));
                self.block(then);
                if !otherwise.is_empty() {
                    self.line("} else {".into());
                    self.block(otherwise);
                }
                self.line("}".into());
            }
            Stmt::Store(access, value) => {
                let (value, place) = (self.value(value), self.place(access));
                self.line(format!("{place} = {value};"));
            }
            Stmt::Assign(scalar, value) => {
                let (value, place) = (self.value(value), self.scalar(*scalar));
                self.line(format!("{place} = {value};"));
            }
            Stmt::Count(array, selector) => {
                let (ty, place) = (self.program.arrays[*array].element, self.indirect(*array, selector));
                let old = self.temporary("v", ty, &place);
                let new = self.binary(ty, Overflow::Wraps, Op::Add, &old, &self.syntax.literal(ty, 1));
                self.line(format!("{place} = {new};"));
            }
            Stmt::Call(value) => {
                let (ty, value) = (self.program.type_of(value), self.value(value));
                self.line(self.report("opaque", ty, value));
            }
            Stmt::Block(block) => self.runs(block),
            Stmt::Swap(a, b) => self.swap(*a, *b),
            // The shrinker may have removed the loop.
            Stmt::Break if !self.scope.is_empty() => self.line("break;".into()),
            Stmt::Break | Stmt::Return => self.line("return;".into()),
        }
    }

    fn swap(&mut self, a: ArrayId, b: ArrayId) {
        self.arrays.extend([a, b]);
        self.line(self.syntax.swap(&format!("a{a}"), &format!("a{b}")));
        for field in self.passed_fields(&self.program.arrays[a]) {
            self.line(self.syntax.swap(&self.field(a, &field), &self.field(b, &field)));
        }
    }

    fn runs(&mut self, block: &Block) {
        let style = self.program.style;
        let count = self.index(&block.count, style.counter);
        self.line(format!("if ({count} > 0) {{"));
        self.indent += 1;
        let (function, source) = match &block.source {
            Source::Byte(byte) => ("MEMSET", byte.to_string()),
            Source::Row(source) => {
                let disjoint = style.passing == Passing::Exclusive && source.array != block.target.array;
                (if disjoint { "MEMCPY" } else { "MEMMOVE" }, self.run(block, source, false))
            }
        };
        let target = self.run(block, &block.target, true);
        let count = self.convert(style.counter, Type::U64, count);
        let size = self.program.arrays[block.target.array].element.bytes();
        self.line(format!("{function}({target}, {source}, {count} * {size});"));
        self.indent -= 1;
        self.line("}".into());
    }

    /// Prints the checks of both ends of a run, and returns its address.
    fn run(&mut self, block: &Block, first: &Access, written: bool) -> String {
        let place = self.checked_place(first, false);
        self.checked_place(&block.last(first), false);
        self.syntax.address(&place, written)
    }

    /// Prints the check of a data-dependent subscript, and returns its element.
    fn indirect(&mut self, id: ArrayId, selector: &Value) -> String {
        let style = self.program.style;
        self.arrays.insert(id);
        let selector = self.syntax.cast(Type::U64, &self.value(selector));
        let reduced = self.convert(Type::U64, style.subscript, format!("({selector} % {INDIRECT_RANGE})"));
        let x = self.temporary("x", style.subscript, &reduced);
        self.check(id, &x, &self.field(id, "len"));
        self.syntax.element(&self.program.arrays[id], style.passing, &format!("a{id}"), &x)
    }

    fn condition(&mut self, condition: &Condition) -> String {
        let ty = self.program.style.counter;
        let (comparison, left, right) = match condition {
            Condition::Affine(comparison, a, b) => (comparison, self.index(a, ty), self.index(b, ty)),
            Condition::Data(comparison, a, b) => (comparison, self.value(a), self.value(b)),
        };
        let symbol = match comparison {
            Comparison::Less => "<",
            Comparison::AtLeast => ">=",
            Comparison::Equal => "==",
            Comparison::Unequal => "!=",
        };
        format!("{left} {symbol} {right}")
    }

    fn index(&mut self, index: &Index, ty: Type) -> String {
        let style = self.program.style;
        match index {
            Index::Const(value) => self.syntax.literal(ty, ty.wrap((*value).into())),
            Index::Param(param) => {
                self.params.insert(*param);
                self.convert(style.counter, ty, format!("n{param}"))
            }
            Index::Counter(counter) => self.convert(style.counter, ty, format!("c{counter}")),
            Index::Binary(op, left, right) => {
                let (left, right) = (self.index(left, ty), self.index(right, ty));
                self.binary(ty, style.overflow, *op, &left, &right)
            }
        }
    }

    /// Prints the loads that `value` needs, and returns the rest of it as one expression.
    fn value(&mut self, value: &Value) -> String {
        let ty = self.program.type_of(value);
        match value {
            Value::Const(_, value) => self.syntax.literal(ty, (*value).into()),
            Value::Load(access) => {
                let place = self.place(access);
                self.temporary("v", ty, &place)
            }
            Value::Scalar(scalar) => self.scalar(*scalar),
            Value::Gather(array, selector) => {
                let place = self.indirect(*array, selector);
                self.temporary("v", ty, &place)
            }
            // A temporary fixes the order of the calls, and so the last `errno`.
            Value::Math(function, argument) => {
                let call = self.syntax.math(ty, function, &self.value(argument));
                self.temporary("v", ty, &call)
            }
            Value::Index(index) => self.index(index, ty),
            Value::Cast(_, value) => self.syntax.cast(ty, &self.value(value)),
            Value::Binary(op, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                self.binary(ty, Overflow::Wraps, *op, &left, &right)
            }
        }
    }

    fn binary(&self, ty: Type, overflow: Overflow, op: Op, left: &str, right: &str) -> String {
        match op {
            Op::Min | Op::Max => format!("{op}({left}, {right})"),
            Op::Add | Op::Sub | Op::Mul if !ty.is_float() => {
                self.syntax.arithmetic(ty, overflow, op, left, right)
            }
            _ => format!("({left} {op} {right})"),
        }
    }

    fn convert(&self, from: Type, to: Type, value: String) -> String {
        if from == to { value } else { self.syntax.cast(to, &value) }
    }

    fn scalar(&mut self, scalar: ScalarId) -> String {
        self.scalars.insert(scalar);
        format!("s{scalar}")
    }

    fn temporary(&mut self, prefix: &str, ty: Type, value: &str) -> String {
        self.names += 1;
        let name = format!("{prefix}{}", self.names);
        self.line(self.syntax.define(ty, &name, value));
        name
    }

    fn is_slice_length(&self, field: &str) -> bool {
        let style = self.program.style;
        field == "len" && style.language == Language::Rust && style.passing == Passing::Exclusive
    }

    /// The kernel's name for a field of an array's view.
    fn field(&self, array: ArrayId, field: &str) -> String {
        match self.program.style.passing {
            Passing::Descriptor => self.syntax.field(&format!("a{array}"), field),
            _ if self.is_slice_length(field) => format!("(a{array}.len() as u64)"),
            _ => format!("a{array}_{}", field.replace(['[', ']'], "")),
        }
    }

    /// Prints the checks of `access`, and returns its element.
    fn place(&mut self, access: &Access) -> String {
        self.checked_place(access, self.program.style.check == Check::Native)
    }

    /// With `native`, a slice's check is left to the element's own indexing.
    fn checked_place(&mut self, access: &Access, native: bool) -> String {
        let (id, style) = (access.array, self.program.style);
        let array = &self.program.arrays[id];
        self.arrays.insert(id);
        let mut subscripts = vec![];
        for (index, limit) in array.checked(&access.subscripts).iter().zip(limit_fields(array)) {
            let index = self.index(index, style.subscript);
            let x = self.temporary("x", style.subscript, &index);
            if native && self.is_slice_length(&limit) {
                return format!("a{id}[{x} as usize]");
            }
            let limit = if array.layout == Layout::Table(Entry::Row) && subscripts.len() == array.rank - 1 {
                format!("{}.len", self.entry(id, &subscripts))
            } else {
                self.field(id, &limit)
            };
            self.check(id, &x, &limit);
            subscripts.push(self.convert(style.subscript, Type::U64, x));
        }
        if let (Layout::Table(entry), [row @ .., column]) = (&array.layout, &subscripts[..]) {
            let pointer = self.entry(id, row) + if *entry == Entry::Row { ".data" } else { "" };
            return self.syntax.in_row(array.element, &pointer, column);
        }
        let offset = if let Layout::Shaped(Strides::Dense) = array.layout {
            self.dense(id, &subscripts)
        } else {
            for (x, stride) in subscripts.iter_mut().zip(stride_fields(array)) {
                *x = format!("{x} * {}", self.field(id, &stride));
            }
            format!("({})", subscripts.join(" + "))
        };
        self.syntax.element(array, style.passing, &format!("a{id}"), &offset)
    }

    fn dense(&self, id: ArrayId, subscripts: &[String]) -> String {
        let rest = subscripts.iter().zip(limit_fields(&self.program.arrays[id])).skip(1);
        rest.fold(subscripts[0].clone(), |row, (x, dim)| format!("({row} * {} + {x})", self.field(id, &dim)))
    }

    /// A table's entry for one row.
    fn entry(&self, id: ArrayId, subscripts: &[String]) -> String {
        let (array, passing) = (&self.program.arrays[id], self.program.style.passing);
        format!("({})", self.syntax.element(array, passing, &format!("a{id}"), &self.dense(id, subscripts)))
    }

    fn check(&mut self, array: ArrayId, x: &str, limit: &str) {
        let style = self.program.style;
        let wide = self.convert(style.subscript, Type::U64, x.into());
        let fails = if style.check == Check::TwoSided {
            let ty = if style.subscript.bits() < 32 { Type::Signed(32) } else { style.subscript };
            let (x, limit) =
                (self.convert(style.subscript, ty, x.into()), self.convert(Type::U64, ty, limit.into()));
            format!("{x} < 0 || {x} >= {limit}")
        } else {
            format!("{wide} >= {limit}")
        };
        let dead_end = self.dead_end(array, &wide, limit);
        self.line(format!("if ({fails}) {{ {dead_end} }}"));
    }

    fn dead_end(&mut self, id: ArrayId, x: &str, limit: &str) -> String {
        let (array, style) = (&self.program.arrays[id], self.program.style);
        let counter = self.scope.last().map_or(Index::Const(0), |&counter| Index::Counter(counter));
        let counter = self.index(&counter, Type::U64);
        let arguments = format!("{}, {x}, {limit}, {counter}", self.names);
        let before = match style.dead_end {
            DeadEnd::Call | DeadEnd::Unwinding => String::new(),
            DeadEnd::Shared => return self.syntax.leave(&arguments),
            DeadEnd::Branching => format!("if (({x} & 1) != 0) {{ fail_odd({arguments}); }} "),
            DeadEnd::Storing if array.written && array.is_flat() => {
                let first = self.syntax.element(array, style.passing, &format!("a{id}"), "0");
                format!("if ({limit} != 0) {{ {first} = {}; }} ", self.syntax.cast(array.element, &counter))
            }
            DeadEnd::Storing => format!("report.stored = {x}; "),
            DeadEnd::Observing => self.scalars.iter().map(|&scalar| self.observe(scalar) + " ").collect(),
        };
        format!("{before}fail({arguments});")
    }

    fn observe(&self, scalar: ScalarId) -> String {
        self.report("observe", self.program.scalars[scalar].ty, format!("s{scalar}"))
    }

    /// Calls one of the prelude's pairs of functions that add a value to the report.
    fn report(&self, function: &str, ty: Type, value: String) -> String {
        let (suffix, wide) = if ty.is_float() { ("_float", Type::Float(64)) } else { ("", Type::U64) };
        format!("{function}{suffix}({});", self.convert(ty, wide, value))
    }
}

/// The fields of its view that an array's checks compare with.
fn limit_fields(array: &Array) -> Vec<String> {
    if array.is_flat() {
        vec!["len".into()]
    } else {
        (0..array.rank).map(|dim| format!("dim[{dim}]")).collect()
    }
}

fn stride_fields(array: &Array) -> Vec<String> {
    let count = match array.layout {
        Layout::Shaped(Strides::Any) => array.rank,
        Layout::Shaped(Strides::Rows) => array.rank - 1,
        _ => 0,
    };
    (0..count).map(|dim| format!("stride[{dim}]")).collect()
}
