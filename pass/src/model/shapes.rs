//! Recovering the dimensions of a written array from flat offsets.
//!
//! All accesses to an array are written as `Σ stride × subscript`, over one list of strides and with
//! affine subscripts. If each stride exceeds the span of all the dimensions inside it, two accesses
//! meet exactly when their subscripts are equal. The guard tests that. So any split is correct,
//! and the rules here only aim at the one that the source had.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use num_integer::Integer;

use super::scop::{Cell, Element, Statement};
use crate::math::{Cond, Monomial, Param, Poly, Set, SetExt, as_stride, range};
use crate::refusal::{Refusal, Result};

/// The strides of a written array in bytes, outermost first. The last is the element size.
pub type Strides = Vec<Poly>;

/// A constant stride of fewer elements is left inside its subscript, where isl handles it exactly.
const LEAST_CONSTANT_ROW: i128 = 16;

/// Gives the accesses to each written array their subscripts.
pub fn recover(statements: &mut [Statement], context: &Set) -> Result<BTreeMap<Param, Strides>> {
    let mut shapes = BTreeMap::new();
    let written = statements.iter().filter_map(|s| s.target.as_element()).unique_by(|e| e.base);
    for (base, bytes) in written.map(|element| (element.base, element.bytes())).collect_vec() {
        let elements = statements.iter().flat_map(Statement::cells).filter_map(Cell::as_element);
        let offsets = elements
            .filter(|element| element.base == base)
            .map(|element| element.offset.split_row().1)
            .collect_vec();
        shapes.insert(base, strides(&offsets, bytes));
    }
    for statement in &mut *statements {
        let domain = statement.domain.intersect(context);
        let mut shaped = Vec::new();
        for cell in statement.cells() {
            if let Cell::Element(element) = cell
                && let Some(strides) = shapes.get(&element.base)
            {
                let subscripts =
                    subscripts(element, strides, &domain)?.ok_or(Refusal::Shape(statement.origin))?;
                shaped.push((cell.clone(), Cell::Element(Element { subscripts, ..element.clone() })));
            }
        }
        let shape =
            |cell: &Cell| shaped.iter().find(|(old, _)| old == cell).map_or(cell, |(_, new)| new).clone();
        (statement.target, statement.value) = (shape(&statement.target), statement.value.map_reads(&shape));
    }
    for (&base, strides) in shapes.iter().filter(|(_, strides)| strides.len() > 1) {
        refuse_flat_sweeps(statements, base, &strides[strides.len() - 2], context)?;
    }
    Ok(shapes)
}

/// A copy of a whole matrix in one loop would be one overlong row, and fail the guard in every call.
/// Such a loop stays in one row, and ends at a size that neither the stride nor any true row knows.
fn refuse_flat_sweeps(statements: &[Statement], base: Param, stride: &Poly, context: &Set) -> Result<()> {
    let (mut row_sizes, mut sweeps) = (vec![stride.clone()], Vec::new());
    let is_flat = |element: &Element| element.subscripts.iter().rev().skip(1).all(Poly::is_invariant);
    let elements =
        statements.iter().flat_map(|s| s.cells().filter_map(Cell::as_element).map(move |e| (s, e)));
    let elements = elements.filter(|(_, element)| element.base == base).collect_vec();
    let may_sweep = |element: &Element| is_flat(element) && !element.offset.is_invariant();
    if !elements.iter().any(|(_, element)| may_sweep(element)) {
        return Ok(());
    }
    for (statement, element) in elements {
        let column = element.subscripts.last().expect("a shaped element has subscripts");
        let end = range(column, &statement.domain.intersect(context))?.map(|range| range.high);
        match may_sweep(element) {
            true => sweeps.extend(end.map(|end| (statement.origin, end))),
            false => row_sizes.extend(end),
        }
    }
    let is_known = |(size, _): (&Monomial, i128)| {
        size.is_one() || row_sizes.iter().any(|row| row.coefficient(size) != 0)
    };
    sweeps
        .into_iter()
        .find(|(_, end)| !end.terms().all(is_known))
        .map_or(Ok(()), |(origin, _)| Err(Refusal::Shape(origin)))
}

fn strides(offsets: &[Poly], bytes: i128) -> Strides {
    let all = offsets.iter().flat_map(Poly::factors).collect_vec();
    let scaled = all.iter().filter(|factor| factor.as_constant().is_none()).map(as_stride).collect_vec();
    let uses = |stride: &Poly| scaled.iter().filter(|(_, other)| other == stride).count();

    // A diagonal's `n + 1` is a multiple of the row's `n`, give or take a constant. So is `2n`.
    let mut symbolic: Vec<(i128, Poly)> = Vec::new();
    for (scale, stride) in
        scaled.iter().sorted_by_key(|(_, s)| (Reverse(uses(s)), s.terms().count(), s.constant_term()))
    {
        let multiple = |row: &Poly| {
            let (quotient, remainder) = (stride * *scale).div_rem(row);
            remainder.as_constant().and(quotient.as_constant())
        };
        match symbolic.iter_mut().find_map(|(unit, row)| Some((unit, multiple(row)?))) {
            Some((unit, times)) => *unit = unit.gcd(&times),
            None => symbolic.push((scale.abs(), stride.clone())),
        }
    }
    let symbolic = symbolic.into_iter().map(|(scale, stride)| stride * scale);

    let sizes =
        |offset: &Poly| offset.factors().iter().filter_map(Poly::as_constant).map(i128::abs).collect_vec();
    let mut constant: Vec<i128> = Vec::new();
    for size in offsets.iter().flat_map(sizes).sorted().dedup() {
        let is_near_multiple =
            |&row: &i128| size < row * LEAST_CONSTANT_ROW && (size + row / 8) % row <= row / 4;
        // In a loop tiled by hand, `a[32*t + i]` has no rows if `a[j]` roams all over it.
        let has_rows =
            |offset: &Poly| sizes(offset).iter().max().is_none_or(|&largest| largest * 8 >= size * 7);
        let least = if offsets.iter().all(has_rows) { LEAST_CONSTANT_ROW } else { LEAST_CONSTANT_ROW * 8 };
        if size >= bytes * least && !constant.iter().any(is_near_multiple) {
            constant.push(size);
        }
    }
    let symbolic = symbolic.sorted_by_key(|stride| Reverse(degree(stride)));
    symbolic.chain(constant.into_iter().rev().chain([bytes]).map(Poly::from)).collect()
}

/// How many parameters a stride is a product of. Strides of equal degree may come in any order.
pub fn degree(stride: &Poly) -> usize {
    stride.leading_term().map_or(0, |(monomial, _)| monomial.invariant.len())
}

fn subscripts(element: &Element, strides: &[Poly], domain: &Set) -> Result<Option<Vec<Poly>>> {
    let (size, rows) = strides.split_last().expect("a shape has an element size");
    let mut subscripts = Vec::new();
    let (row, mut rest) = element.offset.split_row();
    for stride in rows {
        let mut subscript = match stride.as_constant() {
            Some(row) => {
                rest.terms().map(|(monomial, c)| (monomial.clone(), (c + row / 2).div_euclid(row))).collect()
            }
            None => rest.div_rem(stride).0,
        };
        rest = rest - &subscript * stride;
        // `i*n + (n-1-j)` divides into row `i + 1` and column `-1 - j`, so borrow a row.
        if !rest.is_zero() && lies_in_previous_row(&rest, stride, domain)? {
            (subscript, rest) = (subscript - 1, rest + stride);
        }
        subscripts.push(subscript);
    }
    let last =
        size.as_constant().filter(|&size| size == element.bytes()).and_then(|size| rest.exact_div(size));
    let Some(last) = last else { return Ok(None) };
    subscripts.push(last);
    // In a table of rows, the place in the table tells the rows apart.
    subscripts.extend(row.map(|(_, field)| field.clone()));
    Ok(subscripts.iter().all(Poly::is_affine).then_some(subscripts))
}

fn lies_in_previous_row(column: &Poly, stride: &Poly, domain: &Set) -> Result<bool> {
    if column.terms().all(|(_, coefficient)| coefficient > 0) {
        return Ok(false);
    }
    let Some(range) = range(column, domain)? else { return Ok(false) };
    let is_far_left =
        range.low.as_constant().zip(stride.as_constant()).is_some_and(|(low, row)| low < -row / 8);
    Ok(is_far_left
        || (domain.implies(&Cond::le(range.high, 0))? && !domain.implies(&Cond::le(0, range.low))?))
}
