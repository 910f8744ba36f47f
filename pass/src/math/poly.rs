//! Polynomials in parameters, with at most one varying factor in each term.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Add, Mul, Neg, Sub};
use std::rc::Rc;

use cranelift_entity::entity_impl;
use itertools::Itertools;
use num_integer::Integer;

use super::Cond;

/// An integer that is fixed for one run of a nest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Param(u32);
entity_impl!(Param, "p");

/// A variable that a loop counts up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Counter(u32);
entity_impl!(Counter, "c");

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Param(Param),
    Counter(Counter),
    /// The value of a counter in another statement instance; relations number their instances.
    Copy(u8, Counter),
    /// An unknown that lives only within one computation.
    Unknown(u32),
    Derived(Rc<Derived>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Derived {
    Min(Poly, Poly),
    Max(Poly, Poly),
    /// Rounds down. The divisor is positive.
    Quotient(Poly, i128),
    Select(Cond, Poly, Poly),
    /// The pointer that a table holds at this byte offset. It occurs in addresses, and never in sets.
    Row(Param, Poly),
}

/// A product of atoms. Invariant monomials sort before varying ones, and 1 before all.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Monomial {
    pub varying: Option<Atom>,
    /// Sorted.
    pub invariant: Vec<Atom>,
}

/// No coefficient is zero, so equal polynomials compare equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Poly(BTreeMap<Monomial, i128>);

impl Derived {
    pub fn operands(&self) -> Vec<&Poly> {
        match self {
            Derived::Min(a, b) | Derived::Max(a, b) => vec![a, b],
            Derived::Quotient(a, _) | Derived::Row(_, a) => vec![a],
            Derived::Select(cond, a, b) => cond.polys().into_iter().chain([a, b]).collect(),
        }
    }
}

impl Atom {
    pub fn is_invariant(&self) -> bool {
        match self {
            Atom::Param(_) => true,
            Atom::Derived(derived) => derived.operands().into_iter().all(Poly::is_invariant),
            _ => false,
        }
    }
}

impl Monomial {
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.varying.iter().chain(&self.invariant)
    }

    pub fn is_one(&self) -> bool {
        self.atoms().next().is_none()
    }

    /// The only factor.
    pub fn as_atom(&self) -> Option<&Atom> {
        self.atoms().exactly_one().ok()
    }

    pub fn as_counter(&self) -> Option<Counter> {
        if let Some(&Atom::Counter(counter)) = self.as_atom() { Some(counter) } else { None }
    }

    fn times(&self, other: &Self) -> Option<Self> {
        if self.varying.is_some() && other.varying.is_some() {
            return None;
        }
        let invariant = itertools::merge(&self.invariant, &other.invariant).cloned().collect();
        Some(Self { varying: self.varying.clone().or_else(|| other.varying.clone()), invariant })
    }

    /// Exact division by an invariant monomial.
    fn over(&self, divisor: &Self) -> Option<Self> {
        let mut quotient = self.clone();
        for atom in &divisor.invariant {
            quotient.invariant.remove(quotient.invariant.binary_search(atom).ok()?);
        }
        Some(quotient)
    }
}

impl Poly {
    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (&Monomial, i128)> {
        self.0.iter().map(|(monomial, &coefficient)| (monomial, coefficient))
    }

    pub fn coefficient(&self, monomial: &Monomial) -> i128 {
        self.0.get(monomial).copied().unwrap_or(0)
    }

    pub fn constant_term(&self) -> i128 {
        self.coefficient(&Monomial::default())
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.0.keys().all(Monomial::is_one).then(|| self.constant_term())
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_invariant(&self) -> bool {
        self.0.keys().all(|monomial| monomial.varying.is_none())
    }

    /// Whether isl can express it, taking each product of parameters as one more parameter.
    pub fn is_affine(&self) -> bool {
        self.0.keys().all(|monomial| monomial.varying.is_none() || monomial.invariant.is_empty())
    }

    /// The terms whose monomials pass the test.
    pub fn filter(&self, keep: impl Fn(&Monomial) -> bool) -> Poly {
        self.terms().filter(|(monomial, _)| keep(monomial)).map(|(m, c)| (m.clone(), c)).collect()
    }

    /// Splits an address into its row, as a table and an offset in that, and the rest.
    pub fn split_row(&self) -> (Option<(Param, &Poly)>, Poly) {
        fn row(monomial: &Monomial) -> Option<(Param, &Poly)> {
            let Atom::Derived(derived) = monomial.as_atom()? else { return None };
            if let Derived::Row(table, offset) = &**derived { Some((*table, offset)) } else { None }
        }
        (self.0.keys().find_map(row), self.filter(|monomial| row(monomial).is_none()))
    }

    /// Two polynomials without negative coefficients, whose difference is this one.
    pub fn sides(&self) -> (Poly, Poly) {
        let positive = self.filter(|monomial| self.coefficient(monomial) > 0);
        let negative = &positive - self;
        (positive, negative)
    }

    /// Whether any atom passes the test, those inside derived atoms included.
    pub fn any_atom(&self, test: &mut dyn FnMut(&Atom) -> bool) -> bool {
        self.0.keys().flat_map(Monomial::atoms).any(|atom| {
            test(atom)
                || matches!(atom, Atom::Derived(d) if d.operands().iter().any(|poly| poly.any_atom(test)))
        })
    }

    pub fn for_each_atom(&self, mut visit: impl FnMut(&Atom)) {
        self.any_atom(&mut |atom| {
            visit(atom);
            false
        });
    }

    pub fn mentions(&self, counter: Counter) -> bool {
        self.any_atom(&mut |atom| *atom == Atom::Counter(counter))
    }

    /// The invariant factor of a varying atom, leaving aside its uses inside derived atoms.
    pub fn factor_of(&self, atom: &Atom) -> Poly {
        let terms = self.terms().filter(|(monomial, _)| monomial.varying.as_ref() == Some(atom));
        terms.map(|(m, c)| (Monomial { varying: None, invariant: m.invariant.clone() }, c)).collect()
    }

    pub fn varying_atoms(&self) -> impl Iterator<Item = &Atom> {
        self.0.keys().filter_map(|monomial| monomial.varying.as_ref()).dedup()
    }

    /// The factor of each varying atom.
    pub fn factors(&self) -> Vec<Poly> {
        self.varying_atoms().map(|atom| self.factor_of(atom)).collect()
    }

    /// How much the value grows when `counter` grows by one, if that is the same everywhere.
    pub fn stride(&self, counter: Counter) -> Option<Poly> {
        let atom = Atom::Counter(counter);
        let rest = self.filter(|monomial| monomial.varying.as_ref() != Some(&atom));
        (!rest.mentions(counter)).then(|| self.factor_of(&atom))
    }

    /// `None` if both factors vary, or a coefficient overflows.
    pub fn checked_mul(&self, other: &Poly) -> Option<Poly> {
        let pairs = self.terms().flat_map(|left| other.terms().map(move |right| (left, right)));
        pairs.map(|((a, x), (b, y))| Some((a.times(b)?, x.checked_mul(y)?))).collect()
    }

    /// Divides every coefficient, if all are multiples of `divisor`.
    pub fn exact_div(&self, divisor: i128) -> Option<Poly> {
        self.terms().map(|(m, c)| (c % divisor == 0).then(|| (m.clone(), c / divisor))).collect()
    }

    /// The positive common factor of the coefficients, and what is left without it.
    pub fn content(&self) -> (i128, Poly) {
        let factor = self.terms().fold(0, |factor, (_, coefficient)| coefficient.gcd(&factor)).max(1);
        (factor, self.exact_div(factor).expect("a common factor divides"))
    }

    /// The term of highest degree, which is the one that division eliminates.
    pub fn leading_term(&self) -> Option<(&Monomial, i128)> {
        self.terms().max_by_key(|&(monomial, _)| (monomial.invariant.len(), monomial))
    }

    /// Polynomial division by a non-zero invariant: `self = quotient × divisor + remainder`.
    pub fn div_rem(&self, divisor: &Poly) -> (Poly, Poly) {
        let (lead, scale) = divisor.leading_term().expect("the divisor is not zero");
        let (mut quotient, mut remainder) = (Poly::default(), self.clone());
        // Each step replaces a term by lesser ones in the order of `leading_term`, so this ends.
        loop {
            let part =
                |(m, c): (&Monomial, i128)| m.over(lead).filter(|_| c % scale == 0).map(|m| (m, c / scale));
            let Some(term) = remainder.terms().rev().find_map(part) else { return (quotient, remainder) };
            let term = Poly::from_iter([term]);
            remainder = remainder - &term * divisor;
            quotient = quotient + term;
        }
    }

    /// The same value modulo `2^width`, with each coefficient as near to zero as can be.
    pub fn wrap(&self, width: u32) -> Poly {
        self.terms().map(|(m, c)| (m.clone(), c << (128 - width) >> (128 - width))).collect()
    }

    /// Replaces atoms, also inside derived ones. An invariant atom must get an invariant value.
    pub fn substitute(&self, replace: &dyn Fn(&Atom) -> Option<Poly>) -> Poly {
        let atom = |atom: &Atom| {
            replace(atom).unwrap_or_else(|| match atom {
                Atom::Derived(derived) => match &**derived {
                    Derived::Min(a, b) => a.substitute(replace).least(b.substitute(replace)),
                    Derived::Max(a, b) => a.substitute(replace).greatest(b.substitute(replace)),
                    Derived::Row(table, offset) => Derived::Row(*table, offset.substitute(replace)).into(),
                    Derived::Quotient(a, divisor) => a.substitute(replace).quotient(*divisor),
                    Derived::Select(cond, a, b) => {
                        Poly::select(cond.substitute(replace), a.substitute(replace), b.substitute(replace))
                    }
                },
                _ => atom.clone().into(),
            })
        };
        let term =
            |(m, c): (&Monomial, i128)| m.atoms().fold(Poly::from(c), |product, a| &product * &atom(a));
        self.terms().flat_map(|t| term(t).0).collect()
    }

    pub fn with(&self, counter: Counter, value: &Poly) -> Poly {
        self.substitute(&|atom| (*atom == Atom::Counter(counter)).then(|| value.clone()))
    }

    /// The same polynomial over copy number `copy` of the counters.
    pub fn in_copy(&self, copy: u8) -> Poly {
        self.substitute(&|atom| {
            if let Atom::Counter(c) = *atom { Some(Atom::Copy(copy, c).into()) } else { None }
        })
    }

    pub fn least(self, other: Poly) -> Poly {
        match (&self - &other).as_constant() {
            Some(difference) => {
                if difference <= 0 {
                    self
                } else {
                    other
                }
            }
            None => Derived::Min(self, other).into(),
        }
    }

    pub fn greatest(self, other: Poly) -> Poly {
        match (&self - &other).as_constant() {
            Some(difference) => {
                if difference >= 0 {
                    self
                } else {
                    other
                }
            }
            None => Derived::Max(self, other).into(),
        }
    }

    /// Division by a positive constant, rounding down.
    pub fn quotient(&self, divisor: i128) -> Poly {
        let constant = self.constant_term();
        match (self.clone() - constant).exact_div(divisor) {
            Some(whole) => whole + constant.div_euclid(divisor),
            None => Derived::Quotient(self.clone(), divisor).into(),
        }
    }

    pub fn select(cond: Cond, then: Poly, otherwise: Poly) -> Poly {
        match cond.as_constant() {
            Some(false) => otherwise,
            None if then != otherwise => Derived::Select(cond, then, otherwise).into(),
            _ => then,
        }
    }
}

/// The parameters that any of these polynomials mention.
pub fn params_of<'p>(polys: impl IntoIterator<Item = &'p Poly>) -> BTreeSet<Param> {
    let mut params = BTreeSet::new();
    for poly in polys {
        poly.for_each_atom(|atom| {
            params.extend(if let Atom::Param(param) = *atom { Some(param) } else { None })
        });
    }
    params
}

impl FromIterator<(Monomial, i128)> for Poly {
    fn from_iter<I: IntoIterator<Item = (Monomial, i128)>>(terms: I) -> Self {
        let mut sum: BTreeMap<Monomial, i128> = BTreeMap::new();
        for (monomial, coefficient) in terms {
            *sum.entry(monomial).or_default() += coefficient;
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Poly(sum)
    }
}

impl From<Atom> for Monomial {
    fn from(atom: Atom) -> Self {
        if atom.is_invariant() {
            Monomial { varying: None, invariant: vec![atom] }
        } else {
            Monomial { varying: Some(atom), invariant: Vec::new() }
        }
    }
}

macro_rules! poly_from {
    ($($ty:ty => |$value:ident| $term:expr;)*) => {$(
        impl From<$ty> for Poly {
            fn from($value: $ty) -> Self {
                Poly::from_iter([$term])
            }
        }
    )*};
}

poly_from! {
    i128 => |constant| (Monomial::default(), constant);
    Monomial => |monomial| (monomial, 1);
    Atom => |atom| (atom.into(), 1);
    Param => |param| (Atom::Param(param).into(), 1);
    Counter => |counter| (Atom::Counter(counter).into(), 1);
    Derived => |derived| (Atom::Derived(Rc::new(derived)).into(), 1);
}

impl From<&Poly> for Poly {
    fn from(poly: &Poly) -> Self {
        poly.clone()
    }
}

macro_rules! poly_operators {
    ($($ty:ty),*) => {$(
        impl<T: Into<Poly>> Add<T> for $ty {
            type Output = Poly;

            fn add(self, other: T) -> Poly {
                Poly::from(self).0.into_iter().chain(other.into().0).collect()
            }
        }

        impl<T: Into<Poly>> Sub<T> for $ty {
            type Output = Poly;

            fn sub(self, other: T) -> Poly {
                self.add(other.into().neg())
            }
        }

        /// One factor must be invariant.
        impl<T: Into<Poly>> Mul<T> for $ty {
            type Output = Poly;

            fn mul(self, other: T) -> Poly {
                self.checked_mul(&other.into()).expect("one factor is invariant and the product is small")
            }
        }

        impl Neg for $ty {
            type Output = Poly;

            fn neg(self) -> Poly {
                self.terms().map(|(monomial, coefficient)| (monomial.clone(), -coefficient)).collect()
            }
        }
    )*};
}

poly_operators!(Poly, &Poly);

#[cfg(test)]
mod tests {
    use pretty_assertions::assert_eq;

    use super::*;

    fn symbols() -> (Poly, Poly, Poly) {
        (Counter(0).into(), Counter(1).into(), Param(0).into())
    }

    #[test]
    fn division_recovers_rows_and_columns() {
        let (i, j, m) = symbols();
        let width = m + 1;
        let flat = (&i - 1) * &width + &j;
        assert_eq!(flat.div_rem(&width), (i - 1, j));
    }

    #[test]
    fn two_varying_factors_have_no_product() {
        let (i, j, _) = symbols();
        assert_eq!(i.checked_mul(&j), None);
    }

    #[test]
    fn wrapping_finds_the_small_coefficient() {
        let (i, ..) = symbols();
        assert_eq!(((&i + ((1 << 61) - 1)) * 8).wrap(64), i * 8 - 8);
    }

    #[test]
    fn a_counter_inside_a_quotient_has_no_stride() {
        let (i, j, m) = symbols();
        let offset = i.quotient(2) * &m + j * 4;
        assert_eq!((offset.stride(Counter(0)), offset.stride(Counter(1))), (None, Some(4.into())));
    }
}
