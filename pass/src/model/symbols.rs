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
use super::steps::Chunks;
use crate::ir::{Binary, Block, Def, Function, Sign, Value};
use crate::math::{Atom, Cond, Param, Poly};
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

type Table<T> = BTreeMap<Value, Option<(T, Needs)>>;

/// Results with their needs. A failure is forgotten when the walk has learnt more.
#[derive(Clone, Default)]
pub struct Memo {
    pub integers: Table<Poly>,
    pub conds: Table<Cond>,
    pub invariants: Table<()>,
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
    pub chunks: Chunks,
    depth: usize,
}

/// Deeper expressions are opaque. This bounds the recursion.
const MAX_DEPTH: usize = 48;
/// Polynomials with more atoms, nested ones included, are opaque. This bounds isl's case splits.
const MAX_ATOMS: usize = 48;
pub(super) const MAX_DERIVED: usize = 8;

impl<'a> Symbols<'a> {
    pub fn new(
        function: &'a Function,
        cfg: &'a Cfg,
        region: &'a Region,
        domains: Domains,
        rows: Rows,
        chunks: Chunks,
    ) -> Self {
        let (params, memo, carried) = Default::default();
        Self { function, cfg, region, params, domains, memo, carried, rows, chunks, depth: 0 }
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
        table: fn(&mut Memo) -> &mut Table<T>,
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
    pub(super) fn truncate(&mut self, poly: &Poly, width: u32, sign: Sign) -> Poly {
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
        let data = ParamData {
            value: self.stand_in(value),
            width,
            sign,
            loads: loads.collect(),
            is_table: false,
            ratio: None,
        };
        let param = self.params.intern(data);
        needs.extend(own.into_iter().chain(is_uniform.then_some(Need::Uniform(param))));
        Some(param)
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

pub(super) fn is_small(poly: &Poly) -> bool {
    let (mut atoms, mut derived) = (0, 0);
    poly.for_each_atom(|atom| {
        atoms += 1;
        derived += usize::from(matches!(atom, Atom::Derived(_)));
    });
    atoms <= MAX_ATOMS && derived <= MAX_DERIVED
}
