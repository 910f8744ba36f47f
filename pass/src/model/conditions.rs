//! Symbolic evaluation of booleans.

use super::params::range_of;
use super::symbols::{Need, Needs, Symbols, is_small};
use crate::ir::{Binary, Block, CallKind, Cast, Def, Predicate, Sign, Type, Value};
use crate::math::{Cond, Poly};

/// Conditions with more comparisons are opaque.
const MAX_COMPARISONS: usize = 32;

impl Symbols<'_> {
    /// When an `i1` is true, as `user` sees it.
    pub fn cond_in(&mut self, value: Value, user: Option<Block>, needs: &mut Needs) -> Option<Cond> {
        if !self.last_values(value, user)?.is_empty() {
            return None;
        }
        self.memoised(value, needs, |memo| &mut memo.conds, Self::compute_cond)
    }

    fn compute_cond(&mut self, value: Value, needs: &mut Needs) -> Option<Cond> {
        if self.function[value].ty != Type::Int(1) {
            return None;
        }
        let is_short =
            |cond: &Cond| cond.polys().len() <= MAX_COMPARISONS && cond.polys().into_iter().all(is_small);
        let cond = self.attempt(needs, |this, needs| this.decompose_cond(value, needs).filter(is_short));
        *needs = std::mem::take(needs).into_iter().map(Need::firm).collect();
        cond.or_else(|| Some(Cond::le(1, self.leaf(value, 1, Sign::Unsigned, needs)?)))
    }

    fn decompose_cond(&mut self, value: Value, needs: &mut Needs) -> Option<Cond> {
        let data = &self.function[value];
        let part = |this: &mut Self, index: usize, needs: &mut Needs| {
            this.cond_in(data.operands[index], data.block, needs)
        };
        let choose =
            |test: &Cond, then: Cond, otherwise: Cond| match (then.as_constant(), otherwise.as_constant()) {
                (Some(true), _) => Cond::any([test.clone(), otherwise]),
                (_, Some(true)) => Cond::any([!test, then]),
                _ => Cond::any([Cond::all([test.clone(), then]), Cond::all([!test, otherwise])]),
            };
        match data.def {
            Def::Int(constant) => Some((constant != 0).into()),
            Def::Call { kind: CallKind::False, .. } if self.region.defines(value) => Some(Cond::FALSE),
            Def::Freeze if self.region.defines(value) => part(self, 0, needs),
            Def::Binary(Binary::And) => Some(Cond::all([part(self, 0, needs)?, part(self, 1, needs)?])),
            Def::Binary(Binary::Or { .. }) => Some(Cond::any([part(self, 0, needs)?, part(self, 1, needs)?])),
            Def::Binary(Binary::Xor) => {
                let (left, right) = (part(self, 0, needs)?, part(self, 1, needs)?);
                Some(choose(&right, !&left, left))
            }
            Def::Select => {
                let test = part(self, 0, needs)?;
                let then = self.only_if(&test, needs, |this, needs| part(this, 1, needs))?;
                let otherwise = self.only_if(&!&test, needs, |this, needs| part(this, 2, needs))?;
                Some(choose(&test, then, otherwise))
            }
            Def::Compare(predicate) => self.compare(value, predicate, needs),
            Def::Extract(1) => self.no_overflow(value, needs),
            _ => None,
        }
    }

    /// The overflow flag of a checked operation, which is false given that the result fits.
    fn no_overflow(&mut self, flag: Value, needs: &mut Needs) -> Option<Cond> {
        let (call, op, sign) = self.checked_operation(flag)?;
        let (left, right) =
            (self.exact_operand(call, 0, sign, needs)?, self.exact_operand(call, 1, sign, needs)?);
        let result = match op {
            Binary::Add => left + right,
            Binary::Sub => left - right,
            _ => left.checked_mul(&right)?,
        };
        let (low, high) = range_of(self.function[self.function[call].operands[0]].ty.int_width()?, sign);
        needs.insert(Need::Holds(Cond::between(low, result, high)));
        Some(Cond::FALSE)
    }

    fn compare(&mut self, value: Value, predicate: Predicate, needs: &mut Needs) -> Option<Cond> {
        let data = &self.function[value];
        self.compare_values(predicate, data.operands[0], data.operands[1], data.block, needs)
    }

    fn compare_values(
        &mut self,
        predicate: Predicate,
        left: Value,
        right: Value,
        user: Option<Block>,
        needs: &mut Needs,
    ) -> Option<Cond> {
        if let Some(for_both) = self.distributes_over_or(predicate, left, right) {
            let &[a, b] = &self.function[left].operands[..] else { return None };
            let a = self.compare_values(predicate, a, right, user, needs)?;
            let b = self.compare_values(predicate, b, right, user, needs)?;
            return Some(if for_both { Cond::all([a, b]) } else { Cond::any([a, b]) });
        }
        let narrowed = [(left, right), (right, left)]
            .into_iter()
            .filter(|_| matches!(predicate, Predicate::Equal | Predicate::NotEqual))
            .find_map(|(wide, extended)| {
                self.attempt(needs, |this, needs| this.narrow_equality(wide, extended, user, needs))
            });
        let (width, left, right) = match narrowed {
            Some(operands) => operands,
            None => (
                self.function[left].ty.int_width()?,
                self.integer_in(left, user, needs)?,
                self.integer_in(right, user, needs)?,
            ),
        };
        let mut equal = || {
            // The two are equal modulo `2^width` exactly if they are equal, while they are near.
            let difference = (&left - &right).wrap(width);
            let (_, limit) = range_of(width, Sign::Unsigned);
            needs.insert(Need::Holds(Cond::between(-limit, &difference, limit)));
            Cond::equal(difference, 0)
        };
        Some(match predicate {
            Predicate::Equal => equal(),
            Predicate::NotEqual => !&equal(),
            Predicate::Less(sign) => self.less(&left, &right, width, sign, needs),
            Predicate::Greater(sign) => self.less(&right, &left, width, sign, needs),
            Predicate::LessOrEqual(sign) => !&self.less(&right, &left, width, sign, needs),
            Predicate::GreaterOrEqual(sign) => !&self.less(&left, &right, width, sign, needs),
        })
    }

    /// The width and operands of `wide == zext(flat)` as a comparison of the narrow type.
    ///
    /// LLVM turns a check that `row + x` is not zero into `x != zext(-row)`, where `-row` does wrap.
    fn narrow_equality(
        &mut self,
        wide: Value,
        extended: Value,
        user: Option<Block>,
        needs: &mut Needs,
    ) -> Option<(u32, Poly, Poly)> {
        let data = &self.function[extended];
        if data.def != Def::Cast(Cast::Extend(Sign::Unsigned)) {
            return None;
        }
        self.is_in_scope(extended, user)?;
        let width = self.function[data.operands[0]].ty.int_width()?;
        let flat = self.operand(extended, 0, needs).filter(|poly| !poly.is_affine())?;
        let wide = self.integer_in(wide, user, needs)?;
        let (low, high) = range_of(width, Sign::Unsigned);
        needs.insert(Need::Holds(Cond::between(low, &wide, high)));
        Some((width, wide, flat))
    }

    /// LLVM folds `a >= 0 && b >= 0` and the like into one test of `a | b`. For such a test, whether
    /// it holds for both operands or for either.
    fn distributes_over_or(&self, predicate: Predicate, left: Value, right: Value) -> Option<bool> {
        let is_or = |value: Value| self.function[value].def == Def::Binary(Binary::Or { disjoint: false });
        let operands = &self.function[left].operands;
        // One level of nesting keeps the recursion short.
        let is_deep =
            |&operand: &Value| is_or(operand) && self.function[operand].operands.iter().any(|&o| is_or(o));
        if !is_or(left) || operands.iter().any(is_deep) {
            return None;
        }
        match (predicate, self.function.int(right)?) {
            (Predicate::Equal, 0) | (Predicate::Greater(Sign::Signed), -1) => Some(true),
            (Predicate::NotEqual | Predicate::Less(Sign::Signed), 0) => Some(false),
            (Predicate::Less(Sign::Unsigned), limit) if limit.count_ones() == 1 => Some(true),
            (Predicate::Greater(Sign::Unsigned), mask) if mask.wrapping_add(1).count_ones() == 1 => {
                Some(false)
            }
            _ => None,
        }
    }

    fn less(&mut self, left: &Poly, right: &Poly, width: u32, sign: Sign, needs: &mut Needs) -> Cond {
        if sign == Sign::Signed || width < 32 {
            return Cond::lt(self.exact(left, width, sign, needs), self.exact(right, width, sign, needs));
        }
        // `x <u n` is how LLVM writes `0 <= x && x < n`, and there `x` may well be negative. So
        // only the steadier operand, the limit, is assumed not to be.
        let left = self.exact(left, width, Sign::Signed, needs);
        let right = self.exact(right, width, Sign::Signed, needs);
        let steadiness = |poly: &Poly| (poly.as_constant().is_some(), poly.is_invariant());
        let (value, limit, flipped) = if steadiness(&left) > steadiness(&right) {
            (right, left + 1, true)
        } else {
            (left, right, false)
        };
        let lowest_limit = i128::from(flipped);
        let below = if limit.as_constant().is_some_and(|constant| constant < lowest_limit) {
            Cond::any([Cond::le(0, &value), Cond::lt(value, limit)])
        } else {
            needs.insert(Need::Holds(Cond::le(lowest_limit, &limit)));
            Cond::between(0, value, limit - 1)
        };
        if flipped { !&below } else { below }
    }
}
