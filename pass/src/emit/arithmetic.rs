//! Polynomials and conditions as 64-bit instructions.

use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode as Op;
use itertools::Itertools;

use crate::host::{Builder, Val};
use crate::math::{Atom, Cond, Derived, Monomial, Poly};

/// Evaluates modulo `2^64`. An implementation supplies the leaves, and may watch for overflow.
pub trait Arithmetic<'ctx> {
    fn builder(&self) -> &Builder<'_, 'ctx>;

    /// A parameter, a counter or the address of a row.
    fn variable(&mut self, atom: &Atom) -> Val<'ctx>;

    fn poly(&mut self, poly: &Poly) -> Val<'ctx>;

    fn atom(&mut self, atom: &Atom) -> Val<'ctx> {
        let Atom::Derived(derived) = atom else { return self.variable(atom) };
        match &**derived {
            Derived::Row(..) => self.variable(atom),
            Derived::Min(a, b) | Derived::Max(a, b) => {
                let operands = [self.poly(a), self.poly(b)];
                let name = if matches!(**derived, Derived::Min(..)) { "llvm.smin" } else { "llvm.smax" };
                self.builder().intrinsic(name, &[operands[0].get_type()], &operands)
            }
            &Derived::Quotient(ref dividend, divisor) => {
                let (dividend, b) = (self.poly(dividend), self.builder());
                if divisor.count_ones() == 1 {
                    return b.binary(Op::AShr, dividend, b.int(64, divisor.ilog2().into()));
                }
                quotient(b, dividend, b.int(64, divisor))
            }
            Derived::Select(cond, a, b) => {
                let (cond, a, b) = (self.cond(cond), self.poly(a), self.poly(b));
                self.builder().select(cond, a, b)
            }
        }
    }

    fn cond(&mut self, cond: &Cond) -> Val<'ctx> {
        match cond {
            Cond::NonNegative(poly) | Cond::Zero(poly) => {
                let (left, right) = poly.sides();
                let (left, right) = (self.poly(&left), self.poly(&right));
                self.builder().compare(
                    if matches!(cond, Cond::Zero(_)) { IntPredicate::EQ } else { IntPredicate::SGE },
                    left,
                    right,
                )
            }
            Cond::All(parts) | Cond::Any(parts) => {
                let parts = parts.iter().map(|part| self.cond(part)).collect_vec();
                join(self.builder(), matches!(cond, Cond::All(_)), parts)
            }
        }
    }
}

/// Division by a positive number, rounding down.
pub fn quotient<'ctx>(b: &Builder<'_, 'ctx>, dividend: Val<'ctx>, divisor: Val<'ctx>) -> Val<'ctx> {
    // Complementing a negative dividend and its quotient makes division round down.
    let sign = b.binary(Op::AShr, dividend, b.int(64, 63));
    b.binary(Op::Xor, b.binary(Op::UDiv, b.binary(Op::Xor, dividend, sign), divisor), sign)
}

/// The conjunction or the disjunction of booleans, or of vectors of them.
pub fn join<'ctx>(b: &Builder<'_, 'ctx>, is_all: bool, parts: Vec<Val<'ctx>>) -> Val<'ctx> {
    let op = if is_all { Op::And } else { Op::Or };
    parts
        .into_iter()
        .reduce(|left, right| b.binary(op, left, right))
        .unwrap_or_else(|| b.int(1, is_all.into()))
}

/// `Σ coefficient × value`, with `combine` for the sums and products.
pub fn sum<'ctx>(
    b: &Builder<'_, 'ctx>,
    terms: Vec<(Option<Val<'ctx>>, i128)>,
    mut combine: impl FnMut(Op, Val<'ctx>, Val<'ctx>) -> Val<'ctx>,
) -> Val<'ctx> {
    let mut total = None;
    for (value, coefficient) in terms {
        let (op, coefficient) = if coefficient == -1 && value.is_some() && total.is_some() {
            (Op::Sub, 1)
        } else {
            (Op::Add, coefficient)
        };
        let term = match value {
            Some(value) if coefficient == 1 => value,
            Some(value) => combine(Op::Mul, value, b.int(64, coefficient)),
            None => b.int(64, coefficient),
        };
        total = Some(total.map_or(term, |total| combine(op, total, term)));
    }
    total.unwrap_or_else(|| b.int(64, 0))
}

/// The terms of a polynomial for [`sum`], with the constant last.
pub fn terms<'ctx>(
    poly: &Poly,
    mut value: impl FnMut(&Monomial) -> Val<'ctx>,
) -> Vec<(Option<Val<'ctx>>, i128)> {
    poly.terms()
        .rev()
        .map(|(monomial, coefficient)| ((!monomial.is_one()).then(|| value(monomial)), coefficient))
        .collect()
}

/// A polynomial modulo `2^64`, given its atoms.
pub fn wrapping<'ctx>(
    b: &Builder<'_, 'ctx>,
    poly: &Poly,
    mut atom: impl FnMut(&Atom) -> Val<'ctx>,
) -> Val<'ctx> {
    let product = |monomial: &Monomial| {
        let factors = monomial.atoms().map(&mut atom).collect_vec();
        factors.into_iter().reduce(|x, y| b.binary(Op::Mul, x, y)).expect("a monomial has a factor")
    };
    sum(b, terms(poly, product), |op, left, right| b.binary(op, left, right))
}
