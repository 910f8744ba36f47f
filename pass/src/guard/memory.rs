//! The tests that make distinct array elements distinct memory.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Contexts;
use super::magnitude::CONSTANT_LIMIT;
use crate::ir::Function;
use crate::math::{Cond, Extreme, Param, Poly, Set, extreme, range};
use crate::model::{Footprint, Kind, Premises, Role, Strides, degree};
use crate::refusal::{Refusal, Result};
use crate::region::Place;

/// The bytes from `base + start` up to `base + end`, which is excluded.
struct Span {
    base: Param,
    role: Role,
    start: Poly,
    end: Poly,
}

/// Strides of equal degree are tried in every order, if there are at most this many.
const MAX_UNORDERED_STRIDES: usize = 3;

fn unbounded() -> Refusal {
    Refusal::Internal("an iteration domain is unbounded".into())
}

pub fn tests(function: &Function, premises: &Premises, contexts: &Contexts) -> Result<Vec<(Kind, Cond)>> {
    let mut tests = Vec::new();
    for (&base, strides) in &premises.shapes {
        let footprints =
            premises.footprints.iter().filter(|f| f.element.base == base && f.role != Role::Hoisted);
        tests.push((Kind::Shape, rows_are_disjoint(&footprints.collect_vec(), strides, contexts.last())?));
    }

    // Accesses through one base need no test, since dependences or the original order cover them.
    let conflict = |a: (Param, Role), b: (Param, Role)| {
        let is_reordered = !premises.shapes.is_empty() && a.0 != b.0;
        let is_exposed = a.1 == Role::Write && (b.1 == Role::Hoisted || is_reordered);
        is_exposed && !premises.params.are_separate(function, a.0, b.0)
    };
    let key = |footprint: &Footprint| {
        let is_written =
            footprint.role == Role::Read && premises.shapes.contains_key(&footprint.element.base);
        (footprint.element.base, if is_written { Role::Write } else { footprint.role })
    };
    let keys = premises.footprints.iter().map(key).sorted().dedup().collect_vec();

    // Spans are merged only within a stage, so that each is tested before the guard's next load.
    let mut groups: BTreeMap<(Param, Role, Place, Option<&Poly>), Vec<&Footprint>> = BTreeMap::new();
    for footprint in &premises.footprints {
        let (base, role) = key(footprint);
        let is_tested =
            keys.iter().any(|&other| conflict((base, role), other) || conflict(other, (base, role)));
        if is_tested || premises.shapes.contains_key(&base) {
            // Fields on both sides of an inline array must not be merged across it.
            let has_writes = keys.contains(&(base, Role::Write));
            let apart = (role == Role::Hoisted && has_writes).then_some(&footprint.element.offset);
            let stage = if role == Role::Write { contexts.stage(footprint.place) } else { Place::default() };
            groups.entry((base, role, stage, apart)).or_default().push(footprint);
        }
    }
    let mut spans = Vec::new();
    for ((base, role, stage, _), footprints) in groups {
        let context = if role == Role::Write { contexts.at(stage) } else { contexts.last() };
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        for Footprint { element, domain, .. } in footprints {
            let range = range(&element.offset, &domain.intersect(context))?.ok_or_else(unbounded)?;
            tests.push((Kind::Shape, range.needs));
            starts.push(range.low);
            ends.push(range.high + element.bytes());
        }
        let start = Extreme::Least.of(starts, context)?.expect("a group is not empty");
        let end = Extreme::Greatest.of(ends, context)?.expect("a group is not empty");
        tests.push((Kind::Wrap, Cond::le(&end - &start, CONSTANT_LIMIT)));
        spans.push(Span { base, role, start, end });
    }
    for (a, b) in spans.iter().tuple_combinations() {
        if conflict((a.base, a.role), (b.base, b.role)) || conflict((b.base, b.role), (a.base, a.role)) {
            let precedes = |a: &Span, b: &Span| Cond::le(&a.end + a.base, &b.start + b.base);
            tests.push((Kind::Overlap, Cond::any([precedes(a, b), precedes(b, a)])));
        }
    }
    Ok(tests)
}

/// That each stride reaches past all that the dimensions inside it span.
fn rows_are_disjoint(footprints: &[&Footprint], strides: &Strides, context: &Set) -> Result<Cond> {
    let (size, rows) = strides.split_last().expect("a shape has an element size");
    if rows.is_empty() {
        return Ok(Cond::TRUE);
    }
    let span = |dimension: usize| -> Result<Poly> {
        let [low, high] = [Extreme::Least, Extreme::Greatest].map(|side| -> Result<Poly> {
            let limit = |f: &&Footprint| {
                extreme(&f.element.subscripts[dimension], &f.domain.intersect(context), side)
            };
            let limits: Vec<Option<Poly>> = footprints.iter().map(limit).try_collect()?;
            let limits: Option<Vec<Poly>> = limits.into_iter().collect();
            side.of(limits.ok_or_else(unbounded)?, context)?.ok_or_else(unbounded)
        });
        Ok((high? - low?) * &strides[dimension])
    };
    let spans: Vec<Poly> = (0..strides.len()).map(span).try_collect()?;

    let mut inside = &spans[rows.len()] + size;
    let mut conds = Vec::new();
    let inner_first = (0..rows.len()).rev().collect_vec();
    for peers in inner_first.chunk_by(|&a, &b| degree(&rows[a]) == degree(&rows[b]) && degree(&rows[a]) > 0) {
        let nested = |order: Vec<&usize>| {
            let mut inside = inside.clone();
            Cond::all(order.into_iter().map(|&dimension| {
                let fits = Cond::le(&inside, &rows[dimension]);
                inside = &inside + &spans[dimension];
                fits
            }))
        };
        let orders = if peers.len() <= MAX_UNORDERED_STRIDES { usize::MAX } else { 1 };
        conds.push(Cond::any(peers.iter().permutations(peers.len()).take(orders).map(nested)));
        inside = peers.iter().fold(inside.clone(), |sum, &dimension| sum + &spans[dimension]);
    }
    Ok(Cond::all(conds))
}
