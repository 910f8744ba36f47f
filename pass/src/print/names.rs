//! Names and C-like text for symbols, taken from the source where it has them.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::code::{Spelling, spelling};
use crate::ir::{Block, Def, Function, Value};
use crate::math::{Atom, Cond, Counter, Derived, Monomial, Poly};
use crate::model::{Premises, Ratio};

pub struct Names<'a> {
    function: &'a Function,
    atoms: BTreeMap<Atom, String>,
}

/// A value without a name is spelt out through at most so many operations.
const MAX_DEPTH: usize = 4;

pub fn block_name(function: &Function, block: Block) -> String {
    if function[block].name.is_empty() { block.to_string() } else { function[block].name.clone() }
}

impl<'a> Names<'a> {
    pub fn new(function: &'a Function, premises: &Premises) -> Self {
        let mut names = Self { function, atoms: BTreeMap::new() };
        for (param, data) in &premises.params.data {
            if let Some(Ratio { dividend, divisor }) = &data.ratio {
                let name = format!("floordiv({}, {})", names.poly(dividend), names.poly(divisor));
                names.add(Atom::Param(param), name);
                continue;
            }
            let is_part = function[data.value].ty.int_width() != Some(data.width);
            let name = names.value(data.value) + if data.is_table { ".rows" } else { "" };
            names.add(Atom::Param(param), if is_part { format!("(i{}){name}", data.width) } else { name });
        }
        for (counter, data) in &premises.counters {
            // LLVM decorates `i` as `i.042`, and calls a widened counter `indvars.iv`.
            let source = data.phi.and_then(|phi| function[phi].name.split('.').next());
            let name = source.filter(|name| !["", "indvars", "iter"].contains(name));
            names.add(Atom::Counter(counter), name.map_or_else(|| counter.to_string(), str::to_owned));
        }
        names
    }

    pub fn add(&mut self, atom: Atom, mut name: String) {
        while self.atoms.values().contains(&name) {
            name.push('\'');
        }
        self.atoms.insert(atom, name);
    }

    pub fn value(&self, value: Value) -> String {
        self.expression(value, MAX_DEPTH).unwrap_or_else(|| self.variable(value))
    }

    pub fn variable(&self, value: Value) -> String {
        let name = &self.function[value].name;
        if name.is_empty() { format!("v{}", value.index()) } else { name.clone() }
    }

    /// A value's name, or else how it is computed from values that have one.
    fn expression(&self, value: Value, depth: usize) -> Option<String> {
        let data = &self.function[value];
        if !data.name.is_empty() {
            return Some(data.name.clone());
        }
        let operands = data.operands.iter().map(|&operand| self.expression(operand, depth.checked_sub(1)?));
        let operands = || operands.collect::<Option<Vec<_>>>();
        Some(match &data.def {
            Def::Int(int) => int.to_string(),
            Def::Cast(_) | Def::Freeze => operands()?.remove(0),
            Def::Load { .. } => format!("(*{})", operands()?[0]),
            Def::Offset { offset, scales } => {
                let operands = operands()?;
                let terms =
                    operands[1..].iter().zip(scales).map(|(index, scale)| format!(" + {scale}*{index}"));
                let constant = (*offset != 0).then(|| format!(" + {offset}"));
                format!("({}{})", operands[0], terms.chain(constant).format(""))
            }
            def if def.is_pure() => match spelling(def) {
                Spelling::Infix(symbol) => format!("({})", operands()?.join(&format!(" {symbol} "))),
                Spelling::Call(name) => format!("{name}({})", operands()?.join(", ")),
            },
            _ => return None,
        })
    }

    pub fn counter(&self, counter: Counter) -> String {
        self.atom(&Atom::Counter(counter))
    }

    pub fn atom(&self, atom: &Atom) -> String {
        match atom {
            Atom::Derived(derived) => match &**derived {
                Derived::Min(a, b) => format!("min({}, {})", self.poly(a), self.poly(b)),
                Derived::Max(a, b) => format!("max({}, {})", self.poly(a), self.poly(b)),
                Derived::Quotient(a, divisor) => format!("floord({}, {divisor})", self.poly(a)),
                Derived::Row(table, offset) => {
                    format!("row({}, {})", self.atom(&Atom::Param(*table)), self.poly(offset))
                }
                Derived::Select(cond, a, b) => {
                    format!("({} ? {} : {})", self.cond(cond), self.poly(a), self.poly(b))
                }
            },
            Atom::Copy(copy, _) => format!("r{copy}"),
            Atom::Counter(counter) if !self.atoms.contains_key(atom) => format!("t{}", counter.index()),
            _ => self.atoms[atom].clone(),
        }
    }

    pub fn monomial(&self, monomial: &Monomial) -> String {
        monomial.atoms().map(|atom| self.atom(atom)).join("*")
    }

    pub fn poly(&self, poly: &Poly) -> String {
        let rank = |&(monomial, c): &(&Monomial, i128)| {
            (monomial.is_one(), c < 0, std::cmp::Reverse(monomial.atoms().count()))
        };
        let mut text = String::new();
        for (monomial, coefficient) in poly.terms().sorted_by_key(rank) {
            text += match (text.is_empty(), coefficient < 0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            let size = (coefficient.abs() != 1 || monomial.is_one()).then(|| coefficient.abs().to_string());
            text += &size.into_iter().chain((!monomial.is_one()).then(|| self.monomial(monomial))).join("*");
        }
        if text.is_empty() { "0".into() } else { text }
    }

    pub fn cond(&self, cond: &Cond) -> String {
        let compare = |poly: &Poly, op: &str| {
            let (left, right) = poly.sides();
            format!("{} {op} {}", self.poly(&left), self.poly(&right))
        };
        let nested = |part: &Cond| {
            if matches!(part, Cond::All(_) | Cond::Any(_)) {
                format!("({})", self.cond(part))
            } else {
                self.cond(part)
            }
        };
        match cond {
            _ if cond.as_constant().is_some() => (*cond == Cond::TRUE).to_string(),
            Cond::NonNegative(poly) if poly.constant_term() == -1 => compare(&(poly + 1), ">"),
            Cond::NonNegative(poly) => compare(poly, ">="),
            Cond::Zero(poly) => compare(poly, "=="),
            // The order of the parameters is that of the source, where isl's order is arbitrary.
            Cond::All(parts) => {
                parts.iter().sorted_by_key(|part| self.first_value(part)).map(nested).join(" && ")
            }
            Cond::Any(parts) => parts.iter().map(nested).join(" || "),
        }
    }

    fn first_value(&self, cond: &Cond) -> Option<Monomial> {
        cond.polys()
            .first()?
            .terms()
            .map(|(monomial, _)| monomial)
            .find(|monomial| !monomial.is_one())
            .cloned()
    }
}
