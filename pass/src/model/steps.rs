//! Loops that step by a size that is known only at run time, such as `p += n` and Rust's `chunks(n)`.
//!
//! Their branches compare flat values, which no domain can hold. But for a positive stride,
//! `stride × form + rest >= 0` holds exactly if `form + ⌊rest / stride⌋ >= 0`. That is affine once
//! the quotient is a parameter.

use num_integer::Integer;

use super::params::{ParamData, Ratio};
use super::symbols::{Need, Needs, Symbols};
use crate::ir::{Sign, Value};
use crate::math::{Atom, Cond, Derived, Param, Poly, as_stride, params_of};

/// Whether the guard may ask that a slice splits into chunks of equal length.
///
/// Without that the inner loops get a guard for each chunk, which serves a short last chunk too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chunks {
    Whole,
    Ragged,
}

/// `stride × form + rest`, with an affine form that falls as its last counter rises.
struct Scaled {
    stride: Poly,
    form: Poly,
    rest: Poly,
}

impl Scaled {
    /// `None` unless the varying terms of `poly` share one stride, and the last of them is negative.
    fn of(poly: &Poly) -> Option<Scaled> {
        let factors = poly.factors();
        let (scale, stride) = as_stride(factors.last()?);
        let stride = stride * factors.iter().fold(0, |unit, factor| factor.content().0.gcd(&unit));
        let (form, rest) = poly.div_rem(&stride);
        (scale < 0 && form.is_affine() && rest.is_invariant()).then_some(Scaled { stride, form, rest })
    }
}

impl Symbols<'_> {
    /// An affine condition that is equal to `cond`, which is what `test` computes.
    ///
    /// A new parameter costs the guard a division, so only a loop's exit `may_divide`.
    pub(super) fn without_strides(
        &mut self,
        cond: &Cond,
        test: Value,
        may_divide: bool,
        needs: &mut Needs,
    ) -> Option<Cond> {
        let mut each = |parts: &[Cond]| -> Option<Vec<Cond>> {
            parts.iter().map(|part| self.without_strides(part, test, may_divide, needs)).collect()
        };
        let (poly, mirror) = match cond {
            _ if cond.is_affine() => return Some(cond.clone()),
            Cond::All(parts) => return each(parts).map(Cond::all),
            Cond::Any(parts) => return each(parts).map(Cond::any),
            Cond::NonNegative(poly) => (poly, -poly - 1),
            Cond::Zero(poly) => (poly, -poly),
        };
        // With one sign for all, `x >= n` and `x < n` share a quotient, and that counts iterations.
        let (Scaled { stride, form, rest }, is_mirrored) =
            Scaled::of(poly).map(|scaled| (scaled, false)).or_else(|| Some((Scaled::of(&mirror)?, true)))?;
        let quotient: Poly = match rest.as_constant() {
            Some(same @ (0 | -1)) => same.into(),
            _ if may_divide => self.ratio(&rest, &stride, test).into(),
            _ => return None,
        };
        // This pins the quotient down, so nothing depends on how the guard computes it.
        let remainder = rest - &quotient * &stride;
        needs.insert(Need::Holds(Cond::between(0, &remainder, stride - 1)));
        Some(match cond {
            Cond::Zero(_) => Cond::all([Cond::equal(form + quotient, 0), Cond::equal(remainder, 0)]),
            _ if is_mirrored => Cond::lt(form + quotient, 0),
            _ => Cond::non_negative(form + quotient),
        })
    }

    fn ratio(&mut self, dividend: &Poly, divisor: &Poly, test: Value) -> Param {
        let parts = params_of([dividend, divisor]);
        let loads = parts.into_iter().flat_map(|param| self.params.data[param].loads.clone()).collect();
        let ratio = Some(Ratio { dividend: dividend.clone(), divisor: divisor.clone() });
        self.params.intern(ParamData {
            value: test,
            width: 64,
            sign: Sign::Signed,
            loads,
            is_table: false,
            ratio,
        })
    }
}

/// For a phi that steps as in `left -= min(size, left)`: that minimum, and the size.
///
/// A constant size is left out, since it makes blocks of a flat array and not rows of a matrix.
pub(super) fn chunk(left: &Atom, next: &Poly) -> Option<(Atom, Poly)> {
    let left = Poly::from(left.clone());
    let taken = &left - next;
    let atom = taken.varying_atoms().next().filter(|&atom| taken == atom.clone().into())?;
    let Atom::Derived(derived) = atom else { return None };
    let Derived::Min(a, b) = &**derived else { return None };
    let (_, size) = [(a, b), (b, a)].into_iter().find(|&(one, _)| *one == left)?;
    (size.is_invariant() && size.as_constant().is_none()).then(|| (atom.clone(), size.clone()))
}
