//! Least and greatest values over a domain, and conditions that must hold all over it.
//!
//! A flat subscript is a sum of strides times affine forms, such as `n × i + 1 × j`. With no stride
//! negative, it is bounded by the same sum of each form's own extreme. That bound is reached on
//! rectangles and on the usual triangles. Extremes come from projection and not from isl's
//! lexicographic optimum, whose cost explodes with the number of parameters.

use isl_bindings::Result;
use itertools::Itertools;

use super::{Atom, Cond, Monomial, Poly, Set, SetExt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extreme {
    Least,
    Greatest,
}

/// Bounds that hold all over a domain, provided that `needs` does.
#[derive(Clone, Debug)]
pub struct Range {
    pub low: Poly,
    pub high: Poly,
    pub needs: Cond,
}

impl Extreme {
    /// The more extreme of two values.
    pub fn outer(self, a: Poly, b: Poly) -> Poly {
        if self == Extreme::Least { a.least(b) } else { a.greatest(b) }
    }

    /// The less extreme of two values.
    pub fn inner(self, a: Poly, b: Poly) -> Poly {
        if self == Extreme::Least { a.greatest(b) } else { a.least(b) }
    }

    /// That `bound` bounds `value` on this side.
    pub fn holds(self, bound: &Poly, value: &Poly) -> Cond {
        if self == Extreme::Least { Cond::le(bound, value) } else { Cond::le(value, bound) }
    }

    /// The most extreme of `values`, leaving out those that `known` shows cannot win.
    pub fn of(self, values: impl IntoIterator<Item = Poly>, known: &Set) -> Result<Option<Poly>> {
        let beats = |a: &Poly, b: &Poly| {
            let cond = self.holds(a, b);
            cond.as_constant().map_or_else(|| known.implies(&cond), Ok)
        };
        let mut contenders: Vec<Poly> = Vec::new();
        'values: for value in values.into_iter().unique() {
            let mut survivors = Vec::new();
            for other in &contenders {
                if beats(other, &value)? {
                    continue 'values;
                }
                if !beats(&value, other)? {
                    survivors.push(other.clone());
                }
            }
            survivors.push(value);
            contenders = survivors;
        }
        Ok(contenders.into_iter().reduce(|a, b| self.outer(a, b)))
    }
}

/// A bound on one variable of `set` in terms of the others. `None` if it is unbounded or empty.
pub fn bounds(set: &Set, variable: &Monomial, side: Extreme) -> Result<Option<Poly>> {
    let relaxed = set.relax().simplify();
    let mut per_piece = Vec::new();
    for piece in relaxed.pieces()? {
        let limit = |conjunct: Cond| {
            let (Cond::NonNegative(poly) | Cond::Zero(poly)) = &conjunct else { return None };
            let scale = poly.coefficient(variable);
            let is_equality = matches!(conjunct, Cond::Zero(_));
            if scale == 0 || !(is_equality || (scale > 0) == (side == Extreme::Least)) {
                return None;
            }
            // `|scale| × variable` is at least, or at most, `rest`.
            let rest = (poly - Poly::from(variable.clone()) * scale) * -scale.signum();
            let rounding = if side == Extreme::Least { scale.abs() - 1 } else { 0 };
            Some((rest + rounding).quotient(scale.abs()))
        };
        let limits = piece.to_cond()?.into_conjuncts().into_iter().filter_map(limit);
        let Some(tightest) = limits.reduce(|a, b| side.inner(a, b)) else { return Ok(None) };
        per_piece.push(tightest);
    }
    if per_piece.len() == 1 {
        return Ok(per_piece.pop());
    }
    // One piece's bound often serves for all of them.
    for candidate in &per_piece {
        if relaxed.implies(&side.holds(candidate, &variable.clone().into()))? {
            return Ok(Some(candidate.clone()));
        }
    }
    Ok(per_piece.into_iter().unique().reduce(|a, b| side.outer(a, b)))
}

/// An invariant bound on an affine form over `domain`. `None` if it is unbounded or empty.
pub fn extreme(form: &Poly, domain: &Set, side: Extreme) -> Result<Option<Poly>> {
    let varying = form.filter(|monomial| monomial.varying.is_some());
    if varying.is_zero() {
        return Ok(Some(form.clone()));
    }
    // Without its common factor, the bound is rounded to a value that the form can take.
    let (scale, primitive) = varying.content();
    let image = Monomial::from(Atom::Unknown(0));
    // [params] -> { image : ∃ counters : domain and image = primitive }
    let values =
        domain.and(&Cond::equal(image.clone(), primitive)).exists(|v| v.varying.is_some() && *v != image);
    Ok(bounds(&values, &image, side)?.map(|bound| bound * scale + form - varying))
}

/// Writes `poly` as `affine + Σ stride × form`, with invariant strides and affine forms.
fn split_strides(poly: &Poly) -> (Poly, Vec<(Poly, Poly)>) {
    let atoms = poly.varying_atoms();
    let mut affine = poly.filter(|monomial| monomial.varying.is_none());
    let mut strided: Vec<(Poly, Poly)> = Vec::new();
    // A diagonal has the factor `n + 1` beside a row's `n`: let the plainer one set the stride.
    for (atom, factor) in atoms.map(|a| (a, poly.factor_of(a))).sorted_by_key(|(_, f)| f.terms().count()) {
        let atom = Poly::from(atom.clone());
        let multiple = |stride: &Poly| {
            let (quotient, remainder) = factor.div_rem(stride);
            quotient.as_constant().zip(remainder.as_constant())
        };
        if factor.as_constant().is_some() {
            affine = affine + atom * factor;
        } else if let Some((form, (times, rest))) =
            strided.iter_mut().find_map(|(s, f)| Some((f, multiple(s)?)))
        {
            *form = &*form + &atom * times;
            affine = affine + atom * rest;
        } else {
            let (scale, stride) = as_stride(&factor);
            // The constant may belong to the affine part, as in `i*n + i % 2`. If positive, it can go there.
            let extra = stride.constant_term().max(0);
            affine = affine + &atom * (scale * extra);
            strided.push((stride - extra, atom * scale));
        }
    }
    (affine, strided)
}

/// Writes a non-zero `factor` as `scale × stride`, with a stride that is likely to be positive.
///
/// The guard tests the sign, so a wrong guess only costs speed.
pub fn as_stride(factor: &Poly) -> (i128, Poly) {
    let (scale, stride) = factor.content();
    // In `w - r + 1` the signs cancel, and then the constant tells which way round is natural.
    let signs = stride.terms().filter(|(monomial, _)| !monomial.is_one()).map(|(_, c)| c.signum());
    let verdict = [signs.sum(), stride.constant_term()].into_iter().find(|&sum| sum != 0);
    if verdict.is_none_or(|sum| sum > 0) { (scale, stride) } else { (-scale, -stride) }
}

/// A bound on any polynomial over `domain`, and what it needs.
fn strided_extreme(poly: &Poly, domain: &Set, side: Extreme) -> Result<Option<(Poly, Cond)>> {
    let (affine, strided) = split_strides(poly);
    let Some(mut bound) = extreme(&affine, domain, side)? else { return Ok(None) };
    for (stride, form) in &strided {
        let Some(limit) = extreme(form, domain, side)? else { return Ok(None) };
        bound = bound + limit * stride;
    }
    Ok(Some((bound, Cond::all(strided.into_iter().map(|(stride, _)| Cond::non_negative(stride))))))
}

/// `None` if `poly` is unbounded over `domain`, or that is empty.
pub fn range(poly: &Poly, domain: &Set) -> Result<Option<Range>> {
    let low = strided_extreme(poly, domain, Extreme::Least)?;
    let high = strided_extreme(poly, domain, Extreme::Greatest)?;
    Ok(low.zip(high).map(|((low, needs), (high, _))| Range { low, high, needs }))
}

/// Whether `poly` is provably zero at every point of `domain`.
pub fn is_zero_on(poly: &Poly, domain: &Set) -> Result<bool> {
    // A term such as `2*n` belongs with `i*n`, whose form then has a constant.
    let (mut affine, strided) = split_strides(poly);
    let mut forms = Vec::new();
    for (stride, form) in strided {
        let (times, rest) = affine.filter(|monomial| monomial.varying.is_none()).div_rem(&stride);
        affine = affine.filter(|monomial| monomial.varying.is_some()) + rest;
        forms.push(form + times);
    }
    domain.implies(&Cond::all(forms.into_iter().chain([affine]).map(|form| Cond::equal(form, 0))))
}

/// An invariant condition under which `cond` holds at every point of `domain`.
///
/// It is exact for an affine `cond`, given `known`, and sufficient otherwise.
pub fn for_all(cond: &Cond, domain: &Set, known: &Set) -> Result<Cond> {
    let domain = domain.intersect(known);
    if domain.is_empty()? {
        return Ok(Cond::TRUE);
    }
    Ok(match cond {
        Cond::All(parts) => {
            Cond::all(parts.iter().map(|p| for_all(p, &domain, known)).collect::<Result<Vec<_>>>()?)
        }
        // [params] -> { : ∃ counters : domain and not cond }, negated only once it is simple.
        _ if cond.is_affine() => !&domain.and(&!cond).params().gist(known).simplify().to_cond()?,
        Cond::NonNegative(poly) => strided_extreme(poly, &domain, Extreme::Least)?
            .map_or(Cond::FALSE, |(least, needs)| Cond::all([needs, Cond::non_negative(least)])),
        Cond::Zero(poly) => for_all(&Cond::between(0, poly, 0), &domain, known)?,
        Cond::Any(parts) => {
            let (affine, flat): (Vec<_>, Vec<_>) = parts.iter().cloned().partition(Cond::is_affine);
            let affine = Cond::any(affine);
            let rest = domain.and(&!&affine);
            let ways =
                flat.iter().map(|part| for_all(part, &rest, known)).chain([for_all(&affine, &domain, known)]);
            Cond::any(ways.collect::<Result<Vec<_>>>()?)
        }
    })
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;
    use isl_bindings::Context;
    use pretty_assertions::assert_eq;

    use super::*;
    use crate::math::{Counter, Param};

    /// `0 <= j <= i < n`
    fn triangle() -> (Set, [Poly; 4]) {
        let [i, j] = [0, 1].map(|index| Poly::from(Counter::new(index)));
        let [n, length] = [0, 1].map(|index| Poly::from(Param::new(index)));
        let cond = Cond::all([Cond::between(0, &j, &i), Cond::lt(&i, &n)]);
        (Set::of(&Context::new(1_000_000), &cond), [i, j, n, length])
    }

    #[test]
    fn a_flat_subscript_fits_exactly() {
        let (domain, [i, j, n, _]) = triangle();
        let range = range(&(i * &n + j), &domain).unwrap().unwrap();
        assert_eq!((range.low, range.high), (0.into(), &n * &n - 1));
    }

    #[test]
    fn counters_with_one_stride_are_bounded_together() {
        let (domain, [i, j, n, _]) = triangle();
        assert_eq!(range(&((i - j) * n), &domain).unwrap().unwrap().low, 0.into());
    }

    #[test]
    fn an_affine_check_projects_exactly() {
        let (domain, [_, j, n, length]) = triangle();
        let known = Set::of(domain.context(), &Cond::le(1, &n));
        assert_eq!(for_all(&Cond::lt(j, &length), &domain, &known).unwrap(), Cond::le(n, length));
    }
}
