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
use crate::guard::{BOUND_BITS, Guard, Step, magnitude};
use crate::host::{Builder, Val};
use crate::ir::{Binary, Def, Sign, Type, Value};
use crate::math::{Atom, Cond, Monomial, Param, Poly};
use crate::model::{HoistedLoad, Kind, Ratio, RowRange};

/// Computes values before the nest. Each block that it makes dominates the next.
#[derive(Clone)]
pub struct Prologue<'a, 'ctx> {
    nest: &'a Nest<'a, 'ctx>,
    builder: &'a Builder<'a, 'ctx>,
    frozen: BTreeMap<Value, Val<'ctx>>,
    monomials: BTreeMap<Monomial, Val<'ctx>>,
    /// The overflow flags since the last branch.
    overflows: Vec<Val<'ctx>>,
    /// In a scan of rows, the value of each counter.
    counters: BTreeMap<Atom, Val<'ctx>>,
}

impl<'a, 'ctx> Prologue<'a, 'ctx> {
    pub fn new(nest: &'a Nest<'a, 'ctx>, builder: &'a Builder<'a, 'ctx>) -> Self {
        Self {
            nest,
            builder,
            frozen: BTreeMap::new(),
            monomials: BTreeMap::new(),
            overflows: Vec::new(),
            counters: BTreeMap::new(),
        }
    }

    /// Emits the steps, and leaves the builder where all have passed.
    pub fn test(&mut self, guard: &Guard, mut failure: impl FnMut(Verdict) -> BasicBlock<'ctx>) {
        let b = self.builder;
        for step in &guard.steps {
            let (kind, passes) = match step {
                Step::Test(kind, cond) => (*kind, self.cond(cond)),
                Step::Worthwhile(cond) => (Kind::Work, Rough(self).cond(cond)),
                Step::Uniform(params) => {
                    self.uniform(params, failure(Verdict::Failed(Kind::Bounds)));
                    continue;
                }
                Step::ForRows(rows, cond) => {
                    self.for_rows(rows, cond, failure(Verdict::Failed(Kind::Overlap)));
                    continue;
                }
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
            let block = b.current();
            self.require(passes, failure(Verdict::Failed(kind)));
            // Beyond this test lies one long call, but a small call feels each spill and jump.
            if matches!(step, Step::Worthwhile(_)) && self.nest.rewrite.is_rescheduled() {
                b.favour_second(block);
            }
        }
    }

    fn require(&mut self, passes: Val<'ctx>, failure: BasicBlock<'ctx>) {
        let b = self.builder;
        let fits = self.overflows.drain(..).map(|flag| b.binary(Op::Xor, flag, b.int(1, 1)));
        b.require(join(b, true, fits.chain([passes]).collect()), failure, "polyguard.passed");
    }

    /// A loop from `first` to `last`, which is not less. What the body computes stays in it.
    fn scan(&mut self, counter: Atom, [first, last]: [&Poly; 2], body: impl FnOnce(&mut Self)) {
        let b = self.builder;
        let (first, last, before, again) =
            (self.poly(first), self.poly(last), b.current(), b.block("polyguard.scan"));
        b.jump(again);
        b.enter(again);
        let row = b.phi(&[(first, before)]);
        let mut inner = self.clone();
        inner.counters.insert(counter, row.as_basic_value());
        body(&mut inner);
        row.add_incoming(&[(&b.binary(Op::Add, row.as_basic_value(), b.int(64, 1)), b.current())]);
        let done = b.block("polyguard.scanned");
        b.branch(b.compare(IntPredicate::SLT, row.as_basic_value(), last), again, done);
        b.mark_loop(&[("llvm.loop.unroll.disable", None)]);
        b.enter(done);
    }

    fn uniform(&mut self, params: &[(Param, Cond)], failure: BasicBlock<'ctx>) {
        let (b, rewrite) = (self.builder, self.nest.rewrite);
        let rows = params
            .iter()
            .map(|&(param, _)| rewrite.premises.params.rows(param).expect("a uniform value has rows"))
            .collect_vec();
        let first =
            rows.iter().map(|rows| rows.first.clone()).reduce(Poly::least).expect("a scan has a parameter");
        let last =
            rows.iter().map(|rows| rows.last.clone()).reduce(Poly::greatest).expect("a scan has a parameter");
        let expected = params.iter().map(|&(param, _)| self.variable(&Atom::Param(param))).collect_vec();
        self.scan(Atom::Counter(rows[0].counter), [&first, &last], |this| {
            this.frozen.retain(|&value, _| !rewrite.region.defines(value));
            for (&(param, ref test), rows, expected) in itertools::izip!(params, rows, expected) {
                let (mut item, next) = (this.clone(), b.block("polyguard.next"));
                b.require(
                    item.cond(&Cond::between(&rows.first, rows.counter, &rows.last)),
                    next,
                    "polyguard.row",
                );
                let is_equal = b.compare(IntPredicate::EQ, item.variable(&Atom::Param(param)), expected);
                let data = &rewrite.premises.params.data;
                // The first row's length must not stand in for this one's.
                item.monomials.retain(|monomial, _| match monomial.as_atom() {
                    Some(&Atom::Param(other)) => data[other].value != data[param].value,
                    _ => true,
                });
                let passes = join(b, false, vec![is_equal, item.cond(test)]);
                item.require(passes, failure);
                b.jump(next);
                b.enter(next);
            }
        });
    }

    fn for_rows(&mut self, rows: &[RowRange], cond: &Cond, failure: BasicBlock<'ctx>) {
        let Some(range) = rows.get(self.counters.len()) else {
            let passes = self.cond(cond);
            return self.require(passes, failure);
        };
        let counter = Atom::Copy(self.counters.len() as u8, range.counter);
        self.scan(counter, [&range.first, &range.last], |this| this.for_rows(rows, cond, failure));
    }

    /// The values of the source that the guard has frozen or loaded, for the fast path to use.
    pub fn known(mut self) -> BTreeMap<Value, Val<'ctx>> {
        let premises = &self.nest.rewrite.premises;
        // Another load may be known to equal a hoisted one only under assumptions that nothing needs.
        let function = self.nest.function;
        let is_reload = |&(&load, first): &(&Value, &Value)| {
            premises.hoisted.contains(first) && function[load].operands == function[*first].operands
        };
        let reloads = premises.params.stand_ins.iter().filter(is_reload).map(|(&load, _)| load);
        let is_fixed = |load: &Value| {
            let first = premises.params.stand_ins.get(load).unwrap_or(load);
            premises.params.loads[first].rows.is_none()
        };
        let loads = premises
            .hoisted
            .iter()
            .copied()
            .chain(reloads)
            .filter(is_fixed)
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
            Def::Load { align, .. } => {
                let address = match &rewrite.premises.params.loads[&value] {
                    // Outside a scan, the row is the first.
                    HoistedLoad { base, offset, rows: Some(rows), .. } => {
                        let is_scanned = self.counters.contains_key(&Atom::Counter(rows.counter));
                        let offset =
                            if is_scanned { offset.clone() } else { offset.with(rows.counter, &rows.first) };
                        b.offset(self.pointer(*base), self.poly(&offset))
                    }
                    _ => self.source_value(data.operands[0]),
                };
                b.load(b.ty(data.ty), address, align)
            }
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

    fn ratio(&mut self, ratio: &Ratio) -> Val<'ctx> {
        let (b, dividend, divisor) = (self.builder, self.poly(&ratio.dividend), self.poly(&ratio.divisor));
        let divisor = b.intrinsic("llvm.smax", &[divisor.get_type()], &[divisor, b.int(64, 1)]);
        arithmetic::quotient(b, dividend, divisor)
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
        if let (Some((table, field)), _) = Poly::from(atom.clone()).split_row() {
            let (b, entry) = (self.builder, self.builder.offset(self.pointer(table), self.poly(field)));
            return b.freeze(b.cast(Op::PtrToInt, b.load(b.ty(Type::Pointer), entry, 1), Type::Int(64)));
        }
        let &Atom::Param(param) = atom else { return self.counters[atom] };
        let data = &self.nest.rewrite.premises.params.data[param];
        let b = self.builder;
        let value = match &data.ratio {
            Some(ratio) => self.ratio(ratio),
            None => self.source_value(data.value),
        };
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

/// Arithmetic that wraps, for a test that proves nothing.
struct Rough<'p, 'a, 'ctx>(&'p mut Prologue<'a, 'ctx>);

impl<'ctx> Arithmetic<'ctx> for Rough<'_, '_, 'ctx> {
    fn builder(&self) -> &Builder<'_, 'ctx> {
        self.0.builder
    }

    fn variable(&mut self, atom: &Atom) -> Val<'ctx> {
        self.0.variable(atom)
    }

    fn poly(&mut self, poly: &Poly) -> Val<'ctx> {
        let b = self.0.builder;
        arithmetic::wrapping(b, poly, |atom| self.atom(atom))
    }
}
