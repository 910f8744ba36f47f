//! Statements and plans as C-like text.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::Page;
use super::names::Names;
use crate::host::Source;
use crate::ir::{Binary, Def, FloatOp, Function, Predicate, Type};
use crate::math::{Atom, Cond, Derived, Poly, SetExt};
use crate::model::{Cell, Expr, Node, Scalar, Scop};
use crate::schedule::plan::{Access, Assign, Axis, Base, Code, Operand, Plan, Register, Scratch, Tile};

pub struct Printer<'a> {
    pub source: &'a Source<'a>,
    pub function: &'a Function,
    pub names: &'a Names<'a>,
}

/// A longer part of an expression is cut short, since shared parts could repeat exponentially.
const MAX_TEXT: usize = 400;

impl Printer<'_> {
    pub fn statements(&self, page: &mut Page, scop: &Scop) {
        let cell = |cell: &Cell| match cell {
            Cell::Scalar(scalar) => self.scalar(scop, *scalar),
            Cell::Element(element) if element.subscripts.is_empty() => {
                self.element(self.names.atom(&Atom::Param(element.base)), &element.offset, element.ty)
            }
            Cell::Element(element) => {
                let subscripts =
                    element.subscripts.iter().map(|subscript| self.names.poly(subscript)).join("][");
                format!("{}[{subscripts}]", self.names.atom(&Atom::Param(element.base)))
            }
        };
        for (id, statement) in &scop.statements {
            let loops = statement.loops.iter().map(|&counter| self.names.counter(counter)).join(", ");
            let domain = statement
                .domain
                .to_cond()
                .map_or_else(|error| error.to_string(), |cond| self.names.cond(&cond));
            page.under(
                format!(
                    "{id}({loops}): {} = {};",
                    cell(&statement.target),
                    self.expr(&statement.value, &cell)
                ),
                |page| {
                    let tests = statement
                        .when
                        .iter()
                        .map(|(test, truth)| format!(" && {}{}", if *truth { "" } else { "!" }, cell(test)));
                    page.line(format!("where {domain}{}", tests.format("")));
                },
            );
        }
    }

    pub fn plan(&self, page: &mut Page, scop: &Scop, plan: &Plan) {
        for (buffer, Scratch { bytes, .. }) in &plan.buffers {
            page.line(format!("char {buffer}[{}];", self.names.poly(bytes)));
        }
        self.code(page, scop, &plan.body);
    }

    fn code(&self, page: &mut Page, scop: &Scop, code: &Code) {
        let names = self.names;
        let block = |page: &mut Page, heading: String, body: &Code| {
            let is_compound = !is_one_statement(body);
            page.under(if is_compound { heading + " {" } else { heading }, |page| {
                self.code(page, scop, body)
            });
            if is_compound {
                page.line("}");
            }
        };
        match code {
            Code::Sequence(parts) => parts.iter().for_each(|part| self.code(page, scop, part)),
            Code::For(this) => {
                let counter = names.counter(this.counter);
                let (low, end) = (names.poly(&this.low), names.poly(&(&this.high + 1)));
                block(
                    page,
                    format!("for (long {counter} = {low}; {counter} < {end}; {counter} += {})", this.step),
                    &this.body,
                );
            }
            Code::Shared(this) => {
                let [first, last] = [this.first, this.last].map(|counter| names.counter(counter));
                let (low, high, pays) =
                    (names.poly(&this.low), names.poly(&this.high), names.cond(&this.pays));
                block(
                    page,
                    format!("share ({first}..={last} of {low}..={high}) among_threads_if ({pays})"),
                    &this.body,
                );
            }
            Code::If(cond, then, otherwise) => {
                block(page, format!("if ({})", names.cond(cond)), then);
                if !matches!(&**otherwise, Code::Sequence(parts) if parts.is_empty()) {
                    block(page, "else".into(), otherwise);
                }
            }
            Code::When(scalar, truth, body) => block(
                page,
                format!("if ({}{})", if *truth { "" } else { "!" }, self.scalar(scop, *scalar)),
                body,
            ),
            Code::Assign(Assign { target, value, tile, mask, when, statement }) => {
                let register = |register: &Register| match register {
                    Register::Scalar(scalar) => self.scalar(scop, *scalar),
                    Register::Tile(0) => "tile".into(),
                    Register::Tile(number) => format!("tile{number}"),
                    Register::DomainError => "domain_error".into(),
                };
                let operand = |operand: &Operand| match operand {
                    Operand::Memory(access) => self.access(access),
                    Operand::Register(each) => register(each),
                };
                let test = |(each, truth): &(Register, bool)| {
                    format!("if ({}{}) ", if *truth { "" } else { "!" }, register(each))
                };
                let mask = if let Operand::Register(_) = target { mask } else { &Cond::TRUE };
                let (target, value) = (operand(target), self.expr(value, &operand));
                page.line(format!(
                    "{}{}{target}{} = {value}; /* {statement} */",
                    self.tile(tile),
                    when.iter().map(test).join(""),
                    self.mask(mask)
                ));
            }
            Code::Prefetch(access, tile) => {
                page.line(format!("{}prefetch({});", self.tile(tile), self.access(access)))
            }
        }
    }

    fn tile(&self, tile: &Tile) -> String {
        let axis = |Axis { counter, origin, length, last }: &Axis| {
            let last = last.iter().map(|last| format!(" up to {}", self.names.poly(last))).join("");
            format!("{} = {} + 0..{length}{last}", self.names.counter(*counter), self.names.poly(origin))
        };
        let lanes = tile.lanes.iter().map(|(lanes, width)| format!("{} in vectors of {width}", axis(lanes)));
        let axes = tile.rows.iter().map(axis).chain(lanes).join(", ");
        if axes.is_empty() { axes } else { format!("each ({axes}) ") }
    }

    fn mask(&self, mask: &Cond) -> String {
        if *mask == Cond::TRUE { String::new() } else { format!("{{{}}}", self.names.cond(mask)) }
    }

    fn access(&self, access: &Access) -> String {
        let base = match access.base {
            Base::Array(param) => self.names.atom(&Atom::Param(param)),
            Base::Buffer(buffer) => buffer.to_string(),
        };
        self.element(base, &access.offset, access.ty) + &self.mask(&access.mask)
    }

    fn element(&self, base: String, offset: &Poly, ty: Type) -> String {
        let (row, offset) = offset.split_row();
        let base =
            row.map_or(base, |(table, field)| self.names.poly(&Derived::Row(table, field.clone()).into()));
        match ty.bytes().and_then(|bytes| offset.exact_div(bytes)) {
            Some(index) => format!("{base}[{}]", self.names.poly(&index)),
            None => format!("*({base} + {} bytes)", self.names.poly(&offset)),
        }
    }

    fn scalar(&self, scop: &Scop, scalar: Scalar) -> String {
        let name = self.names.variable(scop.scalars[scalar].origin);
        format!("{}_{}", name.split('.').next().unwrap_or_default(), scalar.index())
    }

    fn expr<R>(&self, expr: &Expr<R>, read: &dyn Fn(&R) -> String) -> String {
        // With each text, whether it needs brackets as an operand.
        let mut texts: Vec<(String, bool)> = Vec::new();
        for node in expr.nodes() {
            let text = match node {
                Node::Read(source) => (read(source), false),
                Node::Index(poly, _) => (self.names.poly(poly), poly.terms().count() > 1),
                Node::Bits(bits, _) => {
                    (if *bits < 2 { bits.to_string() } else { format!("{bits:#x}") }, false)
                }
                Node::Outside(value)
                    if self.source.is_constant(*value) && self.function[*value].name.is_empty() =>
                {
                    (self.source.constant_text(*value), false)
                }
                Node::Outside(value) => (self.names.value(*value), false),
                Node::Op(op, operands) => {
                    let nested = |&index: &usize| {
                        if texts[index].1 { format!("({})", texts[index].0) } else { texts[index].0.clone() }
                    };
                    match spelling(&self.function[*op].def) {
                        Spelling::Infix(symbol) => {
                            (operands.iter().map(nested).join(&format!(" {symbol} ")), true)
                        }
                        Spelling::Call(name) => (
                            format!("{name}({})", operands.iter().map(|&index| &texts[index].0).join(", ")),
                            false,
                        ),
                    }
                }
            };
            texts.push(if text.0.len() > MAX_TEXT && texts.len() < expr.root() {
                ("...".into(), false)
            } else {
                text
            });
        }
        texts.swap_remove(expr.root()).0
    }
}

fn is_one_statement(code: &Code) -> bool {
    match code {
        Code::Sequence(parts) => matches!(&parts[..], [only] if is_one_statement(only)),
        code => !matches!(code, Code::If(..)),
    }
}

pub enum Spelling<'a> {
    Infix(&'a str),
    Call(&'a str),
}

pub fn spelling(def: &Def) -> Spelling<'_> {
    use Spelling::{Call, Infix};
    match def {
        Def::Binary(Binary::Add) | Def::Float(FloatOp::Add) => Infix("+"),
        Def::Binary(Binary::Sub) | Def::Float(FloatOp::Sub) => Infix("-"),
        Def::Binary(Binary::Mul) | Def::Float(FloatOp::Mul { .. }) => Infix("*"),
        Def::Binary(Binary::Div(_)) | Def::Float(FloatOp::Div) => Infix("/"),
        Def::Binary(Binary::Rem(_)) => Infix("%"),
        Def::Binary(Binary::Shl) => Infix("<<"),
        Def::Binary(Binary::Shr(_)) => Infix(">>"),
        Def::Binary(Binary::And) => Infix("&"),
        Def::Binary(Binary::Or { .. }) => Infix("|"),
        Def::Binary(Binary::Xor) => Infix("^"),
        Def::Compare(Predicate::Equal) => Infix("=="),
        Def::Compare(Predicate::NotEqual) => Infix("!="),
        Def::Compare(Predicate::Less(_)) => Infix("<"),
        Def::Compare(Predicate::LessOrEqual(_)) => Infix("<="),
        Def::Compare(Predicate::Greater(_)) => Infix(">"),
        Def::Compare(Predicate::GreaterOrEqual(_)) => Infix(">="),
        Def::Float(FloatOp::Negate) => Call("-"),
        Def::Float(FloatOp::Compare) => Call("compare"),
        Def::Cast(_) | Def::Float(FloatOp::Convert) => Call("convert"),
        Def::Select => Call("select"),
        Def::Freeze => Call("freeze"),
        Def::Offset { .. } => Call("offset"),
        Def::Call { callee, .. } => {
            Call(callee.strip_prefix("llvm.").and_then(|rest| rest.split('.').next()).unwrap_or(callee))
        }
        _ => Call("part"),
    }
}
