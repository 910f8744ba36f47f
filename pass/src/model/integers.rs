//! The polynomial of each integer operation, from those of its operands.

use super::symbols::{MAX_DERIVED, Need, Needs, Symbols};
use crate::ir::{Binary, CallKind, Cast, Def, Sign, Type, Value};
use crate::math::{Atom, Cond, Extreme, Poly};

/// `max(n, c)` is taken to be `n` for constants up to this, as in any loop worth the trouble.
const SMALL: i128 = 4;

impl Symbols<'_> {
    pub(super) fn decompose(&mut self, value: Value, width: u32, needs: &mut Needs) -> Option<Poly> {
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
            Def::Call { kind: CallKind::Min(sign), .. } => self.extremum(value, Extreme::Least, sign, needs),
            Def::Call { kind: CallKind::Max(sign), .. } => {
                self.extremum(value, Extreme::Greatest, sign, needs)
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

    /// A minimum or maximum, together with those of the same kind that feed it.
    fn extremum(&mut self, call: Value, side: Extreme, sign: Sign, needs: &mut Needs) -> Option<Poly> {
        let function = self.function;
        let (mut pending, mut operands) = (vec![call], Vec::new());
        while let Some(each) = pending.pop().filter(|_| operands.len() + pending.len() < MAX_DERIVED) {
            for (index, &operand) in function[each].operands.iter().enumerate() {
                match self.attempt(needs, |this, needs| this.exact_operand(each, index, sign, needs)) {
                    Some(poly) => operands.push(poly),
                    None if function[operand].def == function[call].def => {
                        self.is_in_scope(operand, function[call].block)?;
                        pending.push(operand);
                    }
                    None => return None,
                }
            }
            if pending.is_empty() {
                return extremum_of(operands, side, needs);
            }
        }
        None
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

fn extremum_of(operands: Vec<Poly>, side: Extreme, needs: &mut Needs) -> Option<Poly> {
    let (affine, flat): (Vec<Poly>, Vec<Poly>) = operands.into_iter().partition(Poly::is_affine);
    let result = affine
        .into_iter()
        .reduce(|a, b| if side == Extreme::Least { a.least(b) } else { greatest(a, b, needs) })?;
    // LLVM merges a flat check into a trip count or a length this way. Where the check passes, that wins.
    needs.extend(flat.iter().map(|flat| Need::Holds(side.holds(&result, flat))));
    // As a parameter of its own, an invariant spares isl its cases and keeps the extremes exact.
    let has_cases = result.any_atom(&mut |atom| matches!(atom, Atom::Derived(_)));
    (!result.is_invariant() || !has_cases || !flat.is_empty()).then_some(result)
}

fn greatest(a: Poly, b: Poly, needs: &mut Needs) -> Poly {
    if a.is_invariant() && b.as_constant().is_some_and(|floor| floor <= SMALL) {
        needs.insert(Need::Holds(Cond::le(b, &a)));
        return a;
    }
    a.greatest(b)
}
