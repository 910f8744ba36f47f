//! Conversions between conditions and isl sets.
//!
//! isl's variables are monomials. A product of parameters, such as `n*m`, is thus one more
//! parameter, of which isl knows nothing. That loses proofs but never makes a wrong one, since
//! what holds for all values of a free variable holds for the true product.

use std::rc::Rc;

use isl_bindings::{Conjunction, Context, Linear, Result, Term};

use super::{Atom, Cond, Counter, Derived, Monomial, Poly};

pub type Set = isl_bindings::Set<Monomial>;

pub trait SetExt: Sized {
    /// The points that satisfy an affine condition.
    fn of(context: &Context, cond: &Cond) -> Self;

    fn and(&self, cond: &Cond) -> Self;

    fn implies(&self, cond: &Cond) -> Result<bool>;

    fn to_cond(&self) -> Result<Cond>;

    /// `[params] -> { : ∃ counters }`
    fn params(&self) -> Self;

    /// Hides every counter but `kept`.
    fn project_onto(&self, kept: &[Counter]) -> Self;

    /// The same set over copy number `copy` of the counters.
    fn in_copy(&self, copy: u8) -> Self;
}

impl SetExt for Set {
    fn of(context: &Context, cond: &Cond) -> Set {
        to_set(context, cond, 0)
    }

    fn and(&self, cond: &Cond) -> Set {
        if *cond == Cond::TRUE { self.clone() } else { self.intersect(&Set::of(self.context(), cond)) }
    }

    fn implies(&self, cond: &Cond) -> Result<bool> {
        self.and(&!cond).is_empty()
    }

    fn to_cond(&self) -> Result<Cond> {
        Ok(Cond::any(self.conjunctions()?.iter().map(to_cond)))
    }

    fn params(&self) -> Set {
        self.exists(|variable| variable.varying.is_some()).simplify()
    }

    fn project_onto(&self, kept: &[Counter]) -> Set {
        self.exists(|variable| variable.as_counter().is_some_and(|counter| !kept.contains(&counter)))
            .simplify()
    }

    fn in_copy(&self, copy: u8) -> Set {
        self.rename(|v| v.as_counter().map_or_else(|| v.clone(), |counter| Atom::Copy(copy, counter).into()))
    }
}

/// The counters that a condition mentions.
pub fn counters(cond: &Cond) -> Vec<Counter> {
    let mut found = Vec::new();
    for poly in cond.polys() {
        poly.for_each_atom(|atom| {
            if let Atom::Counter(counter) = *atom {
                found.push(counter);
            }
        });
    }
    found.sort();
    found.dedup();
    found
}

/// Unknowns below this number belong to callers.
const FIRST_QUOTIENT: u32 = 16;

fn to_set(context: &Context, cond: &Cond, quotients: u32) -> Set {
    let (mut zero, mut non_negative, mut compound) = (Vec::new(), Vec::new(), Vec::new());
    let conjuncts = if let Cond::All(parts) = cond { parts } else { std::slice::from_ref(cond) };
    for conjunct in conjuncts {
        match conjunct {
            Cond::NonNegative(poly) | Cond::Zero(poly) => match (first_derived(poly), conjunct) {
                (Some(derived), _) => compound.push(expand(context, conjunct, derived, quotients)),
                (None, Cond::Zero(_)) => zero.push(to_linear(poly)),
                (None, _) => non_negative.push(to_linear(poly)),
            },
            Cond::Any(parts) => {
                let sets = parts.iter().map(|part| to_set(context, part, quotients));
                compound.push(sets.reduce(|a, b| a.union(&b)).unwrap_or_else(|| Set::empty(context)));
            }
            Cond::All(_) => compound.push(to_set(context, conjunct, quotients)),
        }
    }
    compound.iter().fold(Set::conjunction(context, &zero, &non_negative), |set, part| set.intersect(part))
}

fn first_derived(poly: &Poly) -> Option<(&Rc<Derived>, i128)> {
    poly.terms().find_map(|(monomial, coefficient)| match monomial.as_atom() {
        Some(Atom::Derived(derived)) => Some((derived, coefficient)),
        _ => None,
    })
}

/// Rewrites one comparison without the term `scale × derived`.
fn expand(
    context: &Context,
    comparison: &Cond,
    (derived, scale): (&Rc<Derived>, i128),
    quotients: u32,
) -> Set {
    let term = Poly::from(Atom::Derived(derived.clone()));
    let with = |value: &Poly| comparison.map(&|poly| poly + (value - &term) * scale);
    let cases =
        |test: &Cond, a, b| Cond::any([Cond::all([test.clone(), with(a)]), Cond::all([!test, with(b)])]);
    let is_order = matches!(comparison, Cond::NonNegative(_));
    let cond = match &**derived {
        Derived::Min(a, b) if is_order && scale > 0 => Cond::all([with(a), with(b)]),
        Derived::Max(a, b) if is_order && scale < 0 => Cond::all([with(a), with(b)]),
        Derived::Min(a, b) => cases(&Cond::le(a, b), a, b),
        Derived::Max(a, b) => cases(&Cond::le(b, a), a, b),
        Derived::Row(..) => unreachable!("a row's address is in no set"),
        Derived::Select(test, a, b) => cases(test, a, b),
        Derived::Quotient(dividend, divisor) => {
            let unknown = Monomial::from(Atom::Unknown(FIRST_QUOTIENT + quotients));
            let quotient = Poly::from(unknown.clone());
            let rounds = Cond::between(0, dividend - &quotient * *divisor, divisor - 1);
            let set = to_set(context, &Cond::all([rounds, with(&quotient)]), quotients + 1);
            return set.exists(|variable| *variable == unknown);
        }
    };
    to_set(context, &cond, quotients)
}

fn to_linear(poly: &Poly) -> Linear<Monomial> {
    assert!(poly.is_affine(), "isl takes affine forms only");
    let terms = poly.terms().filter(|(monomial, _)| !monomial.is_one());
    Linear { terms: terms.map(|(m, c)| (m.clone(), c)).collect(), constant: poly.constant_term() }
}

fn to_cond(conjunction: &Conjunction<Monomial>) -> Cond {
    let to_poly = |form: &Linear<Term<Monomial>>, quotients: &[Poly]| {
        form.terms.iter().fold(Poly::from(form.constant), |sum, (term, coefficient)| match term {
            Term::Variable(monomial) => sum + Poly::from(monomial.clone()) * *coefficient,
            Term::Quotient(index) => sum + &quotients[*index] * *coefficient,
        })
    };
    let mut quotients = Vec::new();
    for (numerator, denominator) in &conjunction.quotients {
        quotients.push(to_poly(numerator, &quotients).quotient(*denominator));
    }
    let zero = conjunction.zero.iter().map(|form| Cond::equal(to_poly(form, &quotients), 0));
    let non_negative = conjunction.non_negative.iter().map(|form| to_poly(form, &quotients));
    // isl lists the two inequalities that define each quotient, and these hold by construction.
    let defines_quotient = |poly: &Poly| {
        conjunction.quotients.iter().zip(&quotients).any(|((numerator, denominator), quotient)| {
            let remainder = to_poly(numerator, &quotients) - quotient * *denominator;
            *poly == remainder || *poly == -remainder + (denominator - 1)
        })
    };
    Cond::all(zero.chain(non_negative.filter(|poly| !defines_quotient(poly)).map(Cond::non_negative)))
}
