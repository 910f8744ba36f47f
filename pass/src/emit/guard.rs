//! The guard's instructions.
//!
//! The guard runs where the original might not, so nothing in it may fault or be poison. Each value
//! from the source is frozen once, and the fast path uses the same frozen value. An operation that
//! might overflow is checked, and an overflow fails the step that it is in.

use std::collections::BTreeMap;

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::InstructionOpcode as Op;
use itertools::Itertools;

use super::arithmetic::{self, Arithmetic, join};
use super::{Nest, Verdict};
use crate::guard::{BOUND_BITS, Step, magnitude};
use crate::host::{Builder, Val};
use crate::ir::{Binary, Def, Sign, Type, Value};
use crate::math::{Atom, Monomial, Param, Poly};
use crate::model::Kind;

/// Computes values before the nest. Each block that it makes dominates the next.
pub struct Prologue<'a, 'ctx> {
    nest: &'a Nest<'a, 'ctx>,
    builder: &'a Builder<'a, 'ctx>,
    frozen: BTreeMap<Value, Val<'ctx>>,
    monomials: BTreeMap<Monomial, Val<'ctx>>,
    /// The overflow flags since the last branch.
    overflows: Vec<Val<'ctx>>,
}

impl<'a, 'ctx> Prologue<'a, 'ctx> {
    pub fn new(nest: &'a Nest<'a, 'ctx>, builder: &'a Builder<'a, 'ctx>) -> Self {
        Self { nest, builder, frozen: BTreeMap::new(), monomials: BTreeMap::new(), overflows: Vec::new() }
    }

    /// Emits the steps, and leaves the builder where all have passed.
    pub fn test(&mut self, mut failure: impl FnMut(Verdict) -> BasicBlock<'ctx>) {
        let b = self.builder;
        for step in &self.nest.rewrite.guard.steps {
            let (kind, passes) = match step {
                Step::Test(kind, cond) => (*kind, self.cond(cond)),
                Step::Bounded(monomials) => {
                    let shift = |value| b.binary(Op::Add, value, b.int(64, 1 << BOUND_BITS));
                    let bits = monomials
                        .iter()
                        .map(|monomial| shift(self.monomial(monomial)))
                        .reduce(|x, y| b.binary(Op::Or, x, y));
                    (
                        Kind::Wrap,
                        b.compare(
                            IntPredicate::ULT,
                            bits.expect("a step bounds something"),
                            b.int(64, 2 << BOUND_BITS),
                        ),
                    )
                }
            };
            let fits = self.overflows.drain(..).map(|flag| b.binary(Op::Xor, flag, b.int(1, 1)));
            b.require(
                join(b, true, fits.chain([passes]).collect()),
                failure(Verdict::Failed(kind)),
                "polyguard.passed",
            );
        }
    }

    /// The values of the source that the guard has frozen or loaded, for the fast path to use.
    pub fn known(mut self) -> BTreeMap<Value, Val<'ctx>> {
        let premises = &self.nest.rewrite.premises;
        let reloads = premises
            .params
            .stand_ins
            .iter()
            .filter(|(_, first)| premises.hoisted.contains(first))
            .map(|(&load, _)| load);
        let loads = premises
            .hoisted
            .iter()
            .copied()
            .chain(reloads)
            .map(|load| (load, self.source_value(load)))
            .collect_vec();
        self.frozen
            .into_iter()
            .filter(|&(value, _)| !self.nest.rewrite.region.defines(value))
            .chain(loads)
            .collect()
    }

    pub fn pointer(&mut self, param: Param) -> Val<'ctx> {
        self.source_value(self.nest.rewrite.premises.params.data[param].value)
    }

    /// An invariant value of the source, computed here if the nest is what defines it.
    fn source_value(&mut self, value: Value) -> Val<'ctx> {
        let Nest { source, function, rewrite, .. } = self.nest;
        let b = self.builder;
        let value = rewrite.premises.params.stand_ins.get(&value).copied().unwrap_or(value);
        if let Some(&known) = self.frozen.get(&value) {
            return known;
        }
        let data = &function[value];
        let result = match data.def {
            Def::Int(_) | Def::Global { .. } | Def::Alloca => return source.value(value),
            _ if !rewrite.region.defines(value) => source.value(value),
            Def::Load { align, .. } => b.load(b.ty(data.ty), self.source_value(data.operands[0]), align),
            _ => {
                let mut operands =
                    data.operands.iter().map(|&operand| self.source_value(operand)).collect_vec();
                if let (Def::Binary(Binary::Div(sign) | Binary::Rem(sign)), None) =
                    (&data.def, data.operands.last().and_then(|&d| function.int(d)).filter(|&d| d > 0))
                {
                    operands[1] = safe_divisor(b, operands[0], operands[1], *sign, data.ty);
                }
                b.redo(function, value, &operands)
            }
        };
        let frozen = b.freeze(result);
        self.frozen.insert(value, frozen);
        frozen
    }

    fn monomial(&mut self, monomial: &Monomial) -> Val<'ctx> {
        if let Some(&known) = self.monomials.get(monomial) {
            return known;
        }
        let value = match monomial.as_atom() {
            Some(atom) => self.atom(atom),
            None => {
                let factors = monomial.atoms().map(|atom| self.monomial(&atom.clone().into())).collect_vec();
                factors
                    .into_iter()
                    .reduce(|a, b| self.checked(Op::Mul, a, b))
                    .expect("a monomial has a factor")
            }
        };
        self.monomials.insert(monomial.clone(), value);
        value
    }

    fn checked(&mut self, op: Op, left: Val<'ctx>, right: Val<'ctx>) -> Val<'ctx> {
        let name = match op {
            Op::Add => "llvm.sadd.with.overflow",
            Op::Sub => "llvm.ssub.with.overflow",
            _ => "llvm.smul.with.overflow",
        };
        let pair = self.builder.intrinsic(name, &[left.get_type()], &[left, right]);
        self.overflows.push(self.builder.extract(pair, 1));
        self.builder.extract(pair, 0)
    }
}

/// The divisor, or 1 where dividing would trap. The original cannot reach such a division.
fn safe_divisor<'ctx>(
    b: &Builder<'_, 'ctx>,
    dividend: Val<'ctx>,
    divisor: Val<'ctx>,
    sign: Sign,
    ty: Type,
) -> Val<'ctx> {
    let width = ty.int_width().expect("a division is of integers");
    let is = |value, constant| b.compare(IntPredicate::EQ, value, b.int(width, constant));
    let overflows =
        (sign == Sign::Signed).then(|| join(b, true, vec![is(divisor, -1), is(dividend, 1 << (width - 1))]));
    b.select(
        join(b, false, overflows.into_iter().chain([is(divisor, 0)]).collect()),
        b.int(width, 1),
        divisor,
    )
}

impl<'ctx> Arithmetic<'ctx> for Prologue<'_, 'ctx> {
    fn builder(&self) -> &Builder<'_, 'ctx> {
        self.builder
    }

    fn variable(&mut self, atom: &Atom) -> Val<'ctx> {
        let &Atom::Param(param) = atom else { unreachable!("a guard is invariant") };
        let data = &self.nest.rewrite.premises.params.data[param];
        let (b, value) = (self.builder, self.source_value(data.value));
        let narrow = b.cast(
            if value.is_pointer_value() { Op::PtrToInt } else { Op::Trunc },
            value,
            Type::Int(data.width),
        );
        b.cast(if data.sign == Sign::Signed { Op::SExt } else { Op::ZExt }, narrow, Type::Int(64))
    }

    fn poly(&mut self, poly: &Poly) -> Val<'ctx> {
        let b = self.builder;
        let terms = arithmetic::terms(poly, |monomial| self.monomial(monomial));
        if magnitude(poly, &self.nest.rewrite.premises.params) <= i64::MAX.into() {
            return arithmetic::sum(b, terms, |op, left, right| b.binary(op, left, right));
        }
        self.overflows
            .push(b.int(1, terms.iter().any(|&(_, coefficient)| i64::try_from(coefficient).is_err()).into()));
        arithmetic::sum(b, terms, |op, left, right| self.checked(op, left, right))
    }
}
