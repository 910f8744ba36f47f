//! Conditions on polynomials, in negation normal form.

use std::ops::Not;

use itertools::Itertools;

use super::{Atom, Poly};

/// The constructors fold constants, so true is always `All([])` and false is always `Any([])`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cond {
    NonNegative(Poly),
    Zero(Poly),
    All(Vec<Cond>),
    Any(Vec<Cond>),
}

impl Cond {
    pub const TRUE: Cond = Cond::All(Vec::new());
    pub const FALSE: Cond = Cond::Any(Vec::new());

    pub fn non_negative(poly: Poly) -> Cond {
        poly.as_constant().map_or(Cond::NonNegative(poly), |constant| (constant >= 0).into())
    }

    pub fn le(left: impl Into<Poly>, right: impl Into<Poly>) -> Cond {
        Cond::non_negative(right.into() - left)
    }

    pub fn lt(left: impl Into<Poly>, right: impl Into<Poly>) -> Cond {
        Cond::le(left.into() + 1, right)
    }

    pub fn equal(left: impl Into<Poly>, right: impl Into<Poly>) -> Cond {
        let difference = left.into() - right;
        difference.as_constant().map_or(Cond::Zero(difference), |constant| (constant == 0).into())
    }

    /// `low <= value <= high`
    pub fn between(low: impl Into<Poly>, value: impl Into<Poly>, high: impl Into<Poly>) -> Cond {
        let value = value.into();
        Cond::all([Cond::le(low, &value), Cond::le(value, high)])
    }

    pub fn all(parts: impl IntoIterator<Item = Cond>) -> Cond {
        let parts = parts.into_iter().flat_map(Cond::into_conjuncts);
        Cond::join(parts, Cond::FALSE, Cond::All)
    }

    pub fn any(parts: impl IntoIterator<Item = Cond>) -> Cond {
        let parts =
            parts.into_iter().flat_map(|part| if let Cond::Any(parts) = part { parts } else { vec![part] });
        Cond::join(parts, Cond::TRUE, Cond::Any)
    }

    fn join(parts: impl Iterator<Item = Cond>, decisive: Cond, make: fn(Vec<Cond>) -> Cond) -> Cond {
        let mut parts = parts.unique().collect_vec();
        match parts.len() {
            _ if parts.contains(&decisive) => decisive,
            1 => parts.remove(0),
            _ => make(parts),
        }
    }

    pub fn into_conjuncts(self) -> Vec<Cond> {
        if let Cond::All(parts) = self { parts } else { vec![self] }
    }

    pub fn as_constant(&self) -> Option<bool> {
        [true, false].into_iter().find(|&truth| *self == truth.into())
    }

    pub fn polys(&self) -> Vec<&Poly> {
        match self {
            Cond::NonNegative(poly) | Cond::Zero(poly) => vec![poly],
            Cond::All(parts) | Cond::Any(parts) => parts.iter().flat_map(Cond::polys).collect(),
        }
    }

    pub fn is_affine(&self) -> bool {
        self.polys().into_iter().all(Poly::is_affine)
    }

    pub fn is_invariant(&self) -> bool {
        self.polys().into_iter().all(Poly::is_invariant)
    }

    pub fn map(&self, map: &dyn Fn(&Poly) -> Poly) -> Cond {
        match self {
            Cond::NonNegative(poly) => Cond::non_negative(map(poly)),
            Cond::Zero(poly) => Cond::equal(map(poly), 0),
            Cond::All(parts) => Cond::all(parts.iter().map(|part| part.map(map))),
            Cond::Any(parts) => Cond::any(parts.iter().map(|part| part.map(map))),
        }
    }

    /// The same condition over copy number `copy` of the counters.
    pub fn in_copy(&self, copy: u8) -> Cond {
        self.map(&|poly| poly.in_copy(copy))
    }

    pub fn substitute(&self, replace: &dyn Fn(&Atom) -> Option<Poly>) -> Cond {
        self.map(&|poly| poly.substitute(replace))
    }
}

impl From<bool> for Cond {
    fn from(truth: bool) -> Self {
        if truth { Cond::TRUE } else { Cond::FALSE }
    }
}

impl Not for &Cond {
    type Output = Cond;

    fn not(self) -> Cond {
        match self {
            Cond::NonNegative(poly) => Cond::lt(poly, 0),
            Cond::Zero(poly) => Cond::any([Cond::lt(poly, 0), Cond::lt(0, poly)]),
            Cond::All(parts) => Cond::any(parts.iter().map(Not::not)),
            Cond::Any(parts) => Cond::all(parts.iter().map(Not::not)),
        }
    }
}
