//! How large values can be once the guard has bounded the parameters.
//!
//! The guard bounds each parameter and each product of parameters that it relies on. One cheap test
//! thus stands in for nearly all 64-bit no-wrap assumptions, and keeps the fast path's own index
//! arithmetic far from overflow.

use crate::math::{Atom, Cond, Derived, Monomial, Poly};
use crate::model::Params;

/// A bounded value `x` satisfies `-2^48 <= x < 2^48`. That covers addresses and array sizes.
pub const BOUND_BITS: u32 = 48;

/// No counter is further from zero.
pub const COUNTER_LIMIT: i128 = 1 << 51;

/// Constants in tests are cut down to this, which leaves room for a sum.
pub const CONSTANT_LIMIT: i128 = 1 << 62;

/// An upper bound on the absolute value of `poly`.
pub fn magnitude(poly: &Poly, params: &Params) -> i128 {
    let term = |(monomial, coefficient): (&Monomial, i128)| {
        let invariant = Monomial { varying: None, ..monomial.clone() };
        let varying = monomial.varying.as_ref().map_or(1, |atom| of_atom(atom, params));
        coefficient
            .abs()
            .saturating_mul(varying)
            .saturating_mul(unbounded(&invariant, params).min(1 << BOUND_BITS))
    };
    poly.terms().map(term).fold(0, i128::saturating_add)
}

/// The magnitude of an invariant monomial that is not itself bounded, though its parts are.
fn unbounded(monomial: &Monomial, params: &Params) -> i128 {
    let factors = monomial.atoms().map(|atom| of_atom(atom, params));
    if monomial.as_atom().is_some() {
        factors.sum()
    } else {
        factors.map(|f| f.min(1 << BOUND_BITS)).fold(1, i128::saturating_mul)
    }
}

fn of_atom(atom: &Atom, params: &Params) -> i128 {
    match atom {
        Atom::Param(param) => {
            let (low, high) = params.data[*param].range();
            high.max(-low)
        }
        Atom::Derived(derived) => match &**derived {
            Derived::Min(a, b) | Derived::Max(a, b) | Derived::Select(_, a, b) => {
                magnitude(a, params).max(magnitude(b, params))
            }
            Derived::Row(..) => i64::MAX.into(),
            Derived::Quotient(a, divisor) => (magnitude(a, params) / divisor).saturating_add(1),
        },
        _ => COUNTER_LIMIT,
    }
}

/// The monomials that must be bounded for [`magnitude`] to hold, parts before wholes.
pub fn to_bound(poly: &Poly, params: &Params, found: &mut Vec<Monomial>) {
    for (monomial, _) in poly.terms() {
        for atom in monomial.atoms() {
            if let Atom::Derived(derived) = atom {
                derived.operands().into_iter().for_each(|operand| to_bound(operand, params, found));
            }
        }
        let whole = Monomial { varying: None, ..monomial.clone() };
        for candidate in whole.invariant.iter().cloned().map(Monomial::from).chain([whole.clone()]) {
            if unbounded(&candidate, params) > 1 << BOUND_BITS && !found.contains(&candidate) {
                found.push(candidate);
            }
        }
    }
}

/// A condition that implies `cond` for bounded parameters, with no huge constant left in it.
pub fn within_bounds(cond: &Cond, params: &Params) -> Cond {
    match cond {
        Cond::NonNegative(poly) => {
            let constant = poly.constant_term();
            let rest = poly - constant;
            match magnitude(&rest, params) {
                reach if constant >= reach => Cond::TRUE,
                reach if constant < -reach.min(CONSTANT_LIMIT) => Cond::FALSE,
                _ => Cond::non_negative(rest + constant.min(CONSTANT_LIMIT)),
            }
        }
        Cond::Zero(poly) if poly.constant_term().abs() > CONSTANT_LIMIT => Cond::FALSE,
        Cond::Zero(_) => cond.clone(),
        Cond::All(parts) => Cond::all(parts.iter().map(|part| within_bounds(part, params))),
        Cond::Any(parts) => Cond::any(parts.iter().map(|part| within_bounds(part, params))),
    }
}
