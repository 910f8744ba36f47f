//! Symbolic evaluation of integers and addresses.
//!
//! A value of `w` bits is a polynomial that equals it *modulo* `2^w`. Sums, products and
//! truncations preserve that, whatever wraps, so they need no assumption and no `nsw` flag. A
//! comparison, extension or division needs the exact integer, and so it *needs* the polynomial to
//! fit its width. Needs travel with the result and bind only where the model relies on it.

use std::collections::{BTreeMap, BTreeSet};

use super::domains::Domains;
use super::params::{ParamData, Params, range_of};
use super::rows::Rows;
use crate::ir::{Binary, Block, CallKind, Cast, Def, Function, Sign, Type, Value};
use crate::math::{Atom, Cond, Extreme, Param, Poly};
use crate::region::{Cfg, Region};

/// What a symbolic result rests on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Wherever the result is used.
    Holds(Cond),
    /// Like `Holds`, but only for the bits from this one up. A truncation may thus cancel it.
    Above(u32, Cond),
    /// Wherever this block runs.
    HoldsIn(Block, Cond),
    /// The nest does not overwrite what this load reads.
    Unchanged(Value),
    /// Every row of a table gives the value that this parameter takes from the first.
    Uniform(Param),
}

impl Need {
    /// The need of a result in which high bits have reached low ones.
    pub fn firm(self) -> Need {
        if let Need::Above(_, cond) = self { Need::Holds(cond) } else { self }
    }
}

pub type Needs = BTreeSet<Need>;

/// Results with their needs. A failure is forgotten when the walk has learnt more.
#[derive(Clone, Default)]
pub struct Memo {
    pub integers: BTreeMap<Value, Option<(Poly, Needs)>>,
    pub conds: BTreeMap<Value, Option<(Cond, Needs)>>,
    pub invariants: BTreeMap<Value, Option<((), Needs)>>,
}

/// Each method returns `None` for what it cannot express, and adds to `needs` otherwise.
#[derive(Clone)]
pub struct Symbols<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub region: &'a Region,
    pub params: Params,
    pub domains: Domains,
    pub memo: Memo,
    /// The header phis that are no inductions.
    pub carried: BTreeSet<Value>,
    pub rows: Rows,
    depth: usize,
}

/// Deeper expressions are opaque. This bounds the recursion.
const MAX_DEPTH: usize = 48;
/// Polynomials with more atoms, nested ones included, are opaque. This bounds isl's case splits.
const MAX_ATOMS: usize = 48;
const MAX_DERIVED: usize = 8;
/// `max(n, c)` is taken to be `n` for constants up to this, as in any loop worth the trouble.
const SMALL: i128 = 4;

impl<'a> Symbols<'a> {
    pub fn new(
        function: &'a Function,
        cfg: &'a Cfg,
        region: &'a Region,
        domains: Domains,
        rows: Rows,
    ) -> Self {
        let (params, memo, carried) = Default::default();
        Self { function, cfg, region, params, domains, memo, carried, rows, depth: 0 }
    }

    pub fn forget_failures(&mut self) {
        self.memo.integers.retain(|_, result| result.is_some());
        self.memo.conds.retain(|_, result| result.is_some());
        self.memo.invariants.retain(|_, result| result.is_some());
    }

    pub(super) fn memoised<T: Clone>(
        &mut self,
        value: Value,
        needs: &mut Needs,
        table: fn(&mut Memo) -> &mut BTreeMap<Value, Option<(T, Needs)>>,
        compute: fn(&mut Self, Value, &mut Needs) -> Option<T>,
    ) -> Option<T> {
        if !table(&mut self.memo).contains_key(&value) {
            // Past the limit only values from outside are known, and then as they are.
            if self.depth >= MAX_DEPTH && self.region.defines(value) {
                return None;
            }
            let mut own = Needs::new();
            self.depth += 1;
            let result = compute(self, value, &mut own);
            self.depth -= 1;
            table(&mut self.memo).insert(value, result.map(|result| (result, own)));
        }
        let (result, own) = table(&mut self.memo)[&value].clone()?;
        needs.extend(own);
        Some(result)
    }

    /// Runs `decompose` unless the recursion is too deep, and keeps its needs only if it succeeds.
    pub(super) fn attempt<T>(
        &mut self,
        needs: &mut Needs,
        decompose: impl FnOnce(&mut Self, &mut Needs) -> Option<T>,
    ) -> Option<T> {
        let mut own = Needs::new();
        let result = if self.depth < MAX_DEPTH { decompose(self, &mut own)? } else { return None };
        needs.extend(own);
        Some(result)
    }

    /// An integer or pointer, modulo its width, as `user` sees it. `None` is after the nest.
    pub fn integer_in(&mut self, value: Value, user: Option<Block>, needs: &mut Needs) -> Option<Poly> {
        let mut own = Needs::new();
        let poly = self.memoised(value, &mut own, |memo| &mut memo.integers, Self::compute_integer)?;
        let last = self.last_values(value, user)?;
        let leave =
            |poly: &Poly| last.iter().fold(poly.clone(), |poly, (counter, last)| poly.with(*counter, last));
        needs.extend(own.into_iter().map(|need| match need {
            Need::Holds(cond) | Need::Above(_, cond) if !last.is_empty() => Need::Holds(cond.map(&leave)),
            need => need,
        }));
        Some(leave(&poly))
    }

    pub(super) fn operand(&mut self, user: Value, index: usize, needs: &mut Needs) -> Option<Poly> {
        let data = &self.function[user];
        self.integer_in(data.operands[index], data.block, needs)
    }

    /// The exact value of an operand, read with `sign`.
    pub(super) fn exact_operand(
        &mut self,
        user: Value,
        index: usize,
        sign: Sign,
        needs: &mut Needs,
    ) -> Option<Poly> {
        let width = self.function[self.function[user].operands[index]].ty.int_width()?;
        let poly = self.operand(user, index, needs)?;
        Some(self.exact(&poly, width, sign, needs))
    }

    /// The low `width` bits of a parameter are a parameter too, since the rest may be anything.
    fn truncate(&mut self, poly: &Poly, width: u32, sign: Sign) -> Poly {
        match Params::as_param(poly).map(|param| self.params.data[param].clone()) {
            Some(data) if width < data.width || (width == data.width && sign != data.sign) => {
                self.params.intern(ParamData { width, sign, ..data }).into()
            }
            _ => poly.wrap(width),
        }
    }

    /// The integer that the low `width` bits of `poly` stand for.
    pub(super) fn exact(&mut self, poly: &Poly, width: u32, sign: Sign, needs: &mut Needs) -> Poly {
        // One name for `sext n` and `zext n` keeps strides equal. Narrow types use their top bit.
        let poly = self.truncate(poly, width, if width < 32 { sign } else { Sign::Signed });
        if let Some(constant) = poly.as_constant() {
            return if sign == Sign::Unsigned { constant.rem_euclid(1 << width) } else { constant }.into();
        }
        let (low, high) = range_of(width, sign);
        let known =
            Params::as_param(&poly).map_or((i128::MIN, i128::MAX), |param| self.params.data[param].range());
        needs.extend((known.0 < low).then(|| Need::Holds(Cond::le(low, &poly))));
        needs.extend((known.1 > high).then(|| Need::Holds(Cond::le(&poly, high))));
        poly
    }

    fn compute_integer(&mut self, value: Value, needs: &mut Needs) -> Option<Poly> {
        let width = self.function[value].ty.int_width()?;
        let decomposed =
            self.attempt(needs, |this, needs| this.decompose(value, width, needs).filter(is_small));
        match decomposed {
            Some(poly) => {
                use Binary::{Add, Mul, Shl, Sub};
                let def = &self.function[value].def;
                let is_modular =
                    matches!(def, Def::Binary(Add | Sub | Mul | Shl) | Def::Cast(_) | Def::Freeze);
                let matters =
                    |need: &Need| !matches!(*need, Need::Above(bit, _) if is_modular && bit >= width);
                *needs = std::mem::take(needs)
                    .into_iter()
                    .filter(matters)
                    .map(|need| if is_modular { need } else { need.firm() })
                    .collect();
                Some(poly.wrap(width))
            }
            None => self.leaf(value, width, Sign::Signed, needs).map(Poly::from),
        }
    }

    pub(super) fn leaf(&mut self, value: Value, width: u32, sign: Sign, needs: &mut Needs) -> Option<Param> {
        let mut own = Needs::new();
        let is_uniform = self.invariant(value, &mut own).is_none();
        if is_uniform {
            self.row_length(value, &mut own)?;
        }
        let loads =
            own.iter().filter_map(|need| if let Need::Unchanged(load) = *need { Some(load) } else { None });
        let data =
            ParamData { value: self.stand_in(value), width, sign, loads: loads.collect(), is_table: false };
        let param = self.params.intern(data);
        needs.extend(own.into_iter().chain(is_uniform.then_some(Need::Uniform(param))));
        Some(param)
    }

    fn decompose(&mut self, value: Value, width: u32, needs: &mut Needs) -> Option<Poly> {
        let data = &self.function[value];
        let is_inside = self.region.defines(value);
        match data.def {
            Def::Int(constant) => Some(i128::from(constant).into()),
            Def::Binary(op) => self.binary(value, op, width, needs),
            Def::Cast(Cast::Truncate | Cast::PointerToInt) => {
                let poly = self.operand(value, 0, needs)?;
                Some(self.truncate(&poly, width, Sign::Signed))
            }
            Def::Cast(Cast::Extend(sign)) if self.function[data.operands[0]].ty == Type::Int(1) => {
                let cond = self.cond_in(data.operands[0], data.block, needs)?;
                let is_simple = cond.as_constant().is_some() || (cond.is_affine() && !cond.is_invariant());
                is_simple
                    .then(|| Poly::select(cond, if sign == Sign::Signed { -1 } else { 1 }.into(), 0.into()))
            }
            Def::Cast(Cast::Extend(sign)) => {
                let (from, poly) =
                    (self.function[data.operands[0]].ty.int_width()?, self.operand(value, 0, needs)?);
                let mut fits = Needs::new();
                let poly = self.exact(&poly, from, sign, &mut fits);
                needs.extend(
                    fits.into_iter().map(|need| {
                        if let Need::Holds(cond) = need { Need::Above(from, cond) } else { need }
                    }),
                );
                Some(poly)
            }
            // Outside, later code may rely on the very value that `freeze` chose.
            Def::Freeze if is_inside => self.operand(value, 0, needs),
            Def::Phi(_) if is_inside && !self.carried.contains(&value) => self.merge(value, needs),
            Def::Select => self.select(value, needs),
            Def::Offset { .. } => Some(self.operand(value, 0, needs)? + self.displacement(value, needs)?),
            Def::Extract(0) => {
                let (call, op, _) = self.checked_operation(value)?;
                self.binary(call, op, width, needs)
            }
            Def::Call { kind: kind @ (CallKind::Min(sign) | CallKind::Max(sign)), .. } => {
                let side = if kind == CallKind::Min(sign) { Extreme::Least } else { Extreme::Greatest };
                let mut operands =
                    [self.exact_operand(value, 0, sign, needs)?, self.exact_operand(value, 1, sign, needs)?];
                operands.sort_by_key(|operand| !operand.is_affine());
                let [a, b] = operands;
                if !b.is_affine() {
                    // LLVM merges a flat check into a trip count or a length this way. Where the check passes, that wins.
                    needs.insert(Need::Holds(side.holds(&a, &b)));
                    return a.is_affine().then_some(a);
                }
                let result = if side == Extreme::Least { a.least(b) } else { greatest(a, b, needs) };
                // As a parameter of its own, an invariant spares isl its cases and keeps the extremes exact.
                let has_cases = result.any_atom(&mut |atom| matches!(atom, Atom::Derived(_)));
                (!result.is_invariant() || !has_cases).then_some(result)
            }
            Def::Call { kind: CallKind::SaturatingSub, .. } => {
                let (a, b) = (
                    self.exact_operand(value, 0, Sign::Unsigned, needs)?,
                    self.exact_operand(value, 1, Sign::Unsigned, needs)?,
                );
                if !a.is_affine() || !b.is_affine() {
                    needs.insert(Need::Holds(Cond::le(&b, &a)));
                    return Some(a - b);
                }
                Some(if b.as_constant().is_some() {
                    greatest(a, b.clone(), needs) - b
                } else {
                    (a - b).greatest(0.into())
                })
            }
            _ => None,
        }
    }

    /// The bytes that an offset adds to its pointer.
    pub(super) fn displacement(&mut self, value: Value, needs: &mut Needs) -> Option<Poly> {
        let data = &self.function[value];
        let Def::Offset { offset, ref scales } = data.def else { return None };
        let mut sum = Poly::from(i128::from(offset));
        for (index, &scale) in scales.iter().enumerate() {
            let term = if self.function[data.operands[index + 1]].ty == Type::Int(64) {
                self.operand(value, index + 1, needs)?
            } else {
                self.exact_operand(value, index + 1, Sign::Signed, needs)?
            };
            sum = (sum + term * i128::from(scale)).wrap(64);
        }
        Some(sum)
    }

    /// The `with.overflow` call that an `extractvalue` reads.
    pub(super) fn checked_operation(&self, extract: Value) -> Option<(Value, Binary, Sign)> {
        let mut call = self.function[extract].operands[0];
        if self.function[call].def == Def::Freeze && self.region.defines(call) {
            call = self.function[call].operands[0];
        }
        let Def::Call { kind: CallKind::Checked(op, sign), .. } = self.function[call].def else {
            return None;
        };
        let is_in_scope = self.last_values(call, self.function[extract].block)?.is_empty();
        is_in_scope.then_some((call, op, sign))
    }

    fn binary(&mut self, value: Value, op: Binary, width: u32, needs: &mut Needs) -> Option<Poly> {
        let (left, right) = (self.operand(value, 0, needs)?, self.operand(value, 1, needs)?);
        let shift = |amount: i128| u32::try_from(amount).ok().filter(|&bits| bits < width);
        // Rounded invariants stay opaque: the guard computes them, and isl is spared a quotient.
        let rounds = |poly: &Poly| poly.is_affine() && !poly.is_invariant();
        match (op, right.as_constant()) {
            (Binary::Add | Binary::Or { disjoint: true }, _) => Some(left + right),
            (Binary::Sub, _) => Some(left - right),
            (Binary::Mul, _) => left.checked_mul(&right),
            (Binary::Xor, Some(-1)) => Some(-left - 1),
            (Binary::Shl, Some(amount)) if self.function.int(self.function[value].operands[1]).is_some() => {
                Some(left * (1 << shift(amount)?))
            }
            (Binary::Shr(sign), Some(amount)) => {
                let bits = shift(amount)?;
                match left.exact_div(1 << bits) {
                    Some(high) => Some(self.exact(&high, width - bits, sign, needs)),
                    None if !left.is_affine() => {
                        Some(whole_quotient(&self.exact(&left, width, sign, needs), 1 << bits, needs))
                    }
                    None => rounds(&left).then(|| self.exact(&left, width, sign, needs).quotient(1 << bits)),
                }
            }
            (Binary::And, Some(mask @ (0x7fff_ffff | 0xffff_ffff))) => {
                let low = self.exact(&left, 32, Sign::Unsigned, needs);
                needs.insert(Need::Holds(Cond::le(&low, mask)));
                Some(low)
            }
            (Binary::And, Some(mask)) if rounds(&left) => {
                let unit = if mask < 0 { -mask } else { mask + 1 };
                let left = self.exact(&left, width, Sign::Signed, needs);
                let high = (unit.count_ones() == 1).then(|| left.quotient(unit) * unit)?;
                Some(if mask < 0 { high } else { left - high })
            }
            // Signed division rounds towards zero, which is downwards only from zero up.
            (Binary::Div(sign) | Binary::Rem(sign), Some(divisor)) if divisor > 0 && rounds(&left) => {
                let left = self.exact(&left, width, sign, needs);
                needs.insert(Need::Holds(Cond::le(0, &left)));
                let quotient = left.quotient(divisor);
                Some(if op == Binary::Div(sign) { quotient } else { left - quotient * divisor })
            }
            _ => None,
        }
    }

    fn select(&mut self, value: Value, needs: &mut Needs) -> Option<Poly> {
        let data = &self.function[value];
        let cond = self.cond_in(data.operands[0], data.block, needs)?;
        if let Some(truth) = cond.as_constant() {
            return self.operand(value, if truth { 1 } else { 2 }, needs);
        }
        let then = self.only_if(&cond, needs, |this, needs| this.operand(value, 1, needs))?;
        let otherwise = self.only_if(&!&cond, needs, |this, needs| this.operand(value, 2, needs))?;
        let is_simple = !cond.is_invariant() && cond.is_affine() && then.is_affine() && otherwise.is_affine();
        (is_simple && data.ty != Type::Pointer).then(|| Poly::select(cond, then, otherwise))
    }

    /// Evaluates something that matters only where `cond` holds.
    pub(super) fn only_if<T>(
        &mut self,
        cond: &Cond,
        needs: &mut Needs,
        evaluate: impl FnOnce(&mut Self, &mut Needs) -> Option<T>,
    ) -> Option<T> {
        let mut own = Needs::new();
        let result = evaluate(self, &mut own)?;
        let is_simple = cond.is_affine() && cond.polys().len() <= 2;
        needs.extend(own.into_iter().map(|need| match need.firm() {
            Need::Holds(holds) if is_simple && !holds.is_invariant() => {
                Need::Holds(Cond::any([!cond, holds]))
            }
            need => need,
        }));
        Some(result)
    }

    /// A pointer as the parameter that it is derived from, and a byte offset.
    pub fn address(
        &mut self,
        pointer: Value,
        user: Option<Block>,
        needs: &mut Needs,
    ) -> Option<(Param, Poly)> {
        let poly = self.integer_in(pointer, user, needs)?;
        let base = self.base(pointer)?;
        Some((base, poly - base))
    }

    /// Follows provenance, which the polynomial does not show: `p + (q - p)` still points into `p`.
    pub(super) fn base(&self, mut pointer: Value) -> Option<Param> {
        loop {
            let (poly, _) = self.memo.integers.get(&pointer)?.as_ref()?;
            let is_leaf = |param: &Param| self.params.data[*param].value == self.stand_in(pointer);
            if let Some(param) = Params::as_param(poly).filter(is_leaf) {
                return Some(param);
            }
            pointer = match self.function[pointer].def {
                Def::Offset { .. } | Def::Freeze => self.function[pointer].operands[0],
                Def::Select => {
                    let operands = &self.function[pointer].operands;
                    let (cond, _) = self.memo.conds.get(&operands[0])?.as_ref()?;
                    operands[if cond.as_constant()? { 1 } else { 2 }]
                }
                // An induction starts from its base, and a merge has one base for all its operands.
                Def::Phi(_) => self.live_incoming(pointer).min_by_key(|&(block, _)| self.cfg.rank(block))?.1,
                _ => return None,
            };
        }
    }
}

/// Divides a flat offset, given that each of its strides is a multiple of the divisor.
/// Fortran turns its strides in bytes into elements this way.
fn whole_quotient(dividend: &Poly, divisor: i128, needs: &mut Needs) -> Poly {
    let mut quotient = dividend.filter(|monomial| monomial.varying.is_none()).quotient(divisor);
    for atom in dividend.varying_atoms() {
        let stride = dividend.factor_of(atom);
        needs.insert(Need::Holds(Cond::equal(stride.quotient(divisor) * divisor, &stride)));
        quotient = quotient + stride.quotient(divisor) * atom.clone();
    }
    quotient
}

fn greatest(a: Poly, b: Poly, needs: &mut Needs) -> Poly {
    if a.is_invariant() && b.as_constant().is_some_and(|floor| floor <= SMALL) {
        needs.insert(Need::Holds(Cond::le(b, &a)));
        return a;
    }
    a.greatest(b)
}

pub(super) fn is_small(poly: &Poly) -> bool {
    let (mut atoms, mut derived) = (0, 0);
    poly.for_each_atom(|atom| {
        atoms += 1;
        derived += usize::from(matches!(atom, Atom::Derived(_)));
    });
    atoms <= MAX_ATOMS && derived <= MAX_DERIVED
}
