//! The tests that make distinct array elements distinct memory.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Contexts;
use super::magnitude::CONSTANT_LIMIT;
use crate::ir::{Def, Function, Type};
use crate::math::{Cond, Derived, Extreme, Param, Poly, Set, SetExt, extreme, range};
use crate::model::{Footprint, HoistedLoad, Kind, Premises, Role, RowRange, Strides, degree};
use crate::refusal::{Refusal, Result};
use crate::region::Place;

/// The bytes from `start` up to `end`, which is excluded, counted from the base or from each row.
struct Span<'p> {
    base: Param,
    role: Role,
    /// For a table of rows: the table, the offset of a row's pointer, and the rows.
    rows: Option<(Param, &'p Poly, &'p RowRange)>,
    start: Poly,
    end: Poly,
}

#[derive(Default)]
pub struct Memory {
    pub tests: Vec<(Kind, Cond)>,
    /// Conditions on the addresses of rows, with the rows to test them for.
    pub scans: Vec<(Vec<RowRange>, Cond)>,
}

/// `errno` is an `int`.
const ERRNO_BYTES: i128 = 4;

/// Strides of equal degree are tried in every order, if there are at most this many.
const MAX_UNORDERED_STRIDES: usize = 3;

pub fn tests(function: &Function, premises: &Premises, contexts: &Contexts) -> Result<Memory> {
    let Memory { mut tests, mut scans } = Memory::default();
    for (&base, strides) in &premises.shapes {
        let footprints =
            premises.footprints.iter().filter(|f| f.element.base == base && f.role != Role::Hoisted);
        tests.push((Kind::Shape, rows_are_disjoint(&footprints.collect_vec(), strides, contexts.last())?));
    }

    // Accesses through one base need no test, since dependences or the original order cover them.
    let conflict = |a: (Param, Role), b: (Param, Role)| {
        let is_reordered = !premises.shapes.is_empty() && (a.0 != b.0 || premises.params.data[a.0].is_table);
        let is_exposed = a.1 == Role::Write && (b.1 == Role::Hoisted || is_reordered);
        is_exposed && !premises.params.are_separate(function, a.0, b.0)
    };
    let key = |footprint: &Footprint| {
        let is_written =
            footprint.role == Role::Read && premises.shapes.contains_key(&footprint.element.base);
        (footprint.element.base, if is_written { Role::Write } else { footprint.role })
    };
    let keys = premises.footprints.iter().map(key).sorted().dedup().collect_vec();

    let may_be_errno = |footprint: &Footprint| {
        let is_own = matches!(
            function[premises.params.data[footprint.element.base].value].def,
            Def::Argument { noalias: true, .. } | Def::Alloca
        );
        let is_neighbour = |other: &Footprint| {
            let distance = (&other.element.offset - &footprint.element.offset).as_constant();
            other.element.base == footprint.element.base
                && distance.is_some_and(|distance| distance.abs() >= ERRNO_BYTES)
        };
        premises.sets_errno
            && !is_own
            && !premises.footprints.iter().any(is_neighbour)
            && matches!(footprint.element.ty, Type::Int(8 | 16 | 32))
    };

    // Spans are merged only within a stage, so that each is tested before the guard's next load.
    let mut groups: BTreeMap<(Param, Role, Place, Option<&Poly>), Vec<&Footprint>> = BTreeMap::new();
    for footprint in &premises.footprints {
        let (base, role) = key(footprint);
        let is_tested =
            keys.iter().any(|&other| conflict((base, role), other) || conflict(other, (base, role)));
        if is_tested || premises.shapes.contains_key(&base) || may_be_errno(footprint) {
            // Fields on both sides of an inline array must not be merged across it.
            let has_writes = keys.contains(&(base, Role::Write));
            let apart = (role == Role::Hoisted && has_writes).then_some(&footprint.element.offset);
            let apart = apart.or(footprint.element.offset.split_row().0.map(|(_, field)| field));
            let stage = if role == Role::Read { Place::default() } else { contexts.stage(footprint.place) };
            groups.entry((base, role, stage, apart)).or_default().push(footprint);
        }
    }
    let mut spans = Vec::new();
    for ((base, role, stage, _), footprints) in groups {
        let context = if role == Role::Write { contexts.at(stage) } else { contexts.last() };
        let (mut starts, mut ends, mut known) = (Vec::new(), Vec::new(), context.clone());
        for Footprint { element, domain, .. } in &footprints {
            let range = range(&element.offset.split_row().1, &domain.intersect(context))?
                .ok_or_else(Refusal::unbounded)?;
            known = known.and(&range.needs);
            tests.push((Kind::Shape, range.needs));
            starts.push(range.low);
            ends.push(range.high + element.bytes());
        }
        let start = Extreme::Least.of(starts, &known)?.expect("a group is not empty");
        let end = Extreme::Greatest.of(ends, &known)?.expect("a group is not empty");
        tests.push((Kind::Wrap, Cond::le(&end - &start, CONSTANT_LIMIT)));
        // Whatever is larger than `errno` is some other object.
        tests.extend(
            footprints
                .iter()
                .any(|f| may_be_errno(f))
                .then(|| (Kind::Overlap, Cond::lt(ERRNO_BYTES, &end - &start))),
        );
        let rows = footprints[0].element.offset.split_row().0.map(|(table, field)| {
            let is_it = |(load, hoisted): (_, &'_ HoistedLoad)| {
                premises.hoisted.contains(load) && hoisted.base == table && hoisted.offset == *field
            };
            let loads = premises.params.loads.iter().filter(|&entry| is_it(entry));
            loads.filter_map(|(_, load)| Some((table, field, load.rows.as_ref()?))).collect_vec()
        });
        match rows {
            None => spans.push(Span { base, role, rows: None, start, end }),
            Some(ranges) => spans.extend(ranges.into_iter().dedup().map(|rows| Span {
                base,
                role,
                rows: Some(rows),
                start: start.clone(),
                end: end.clone(),
            })),
        }
    }
    for pair in spans.iter().combinations_with_replacement(2) {
        let (a, b) = (pair[0], pair[1]);
        if conflict((a.base, a.role), (b.base, b.role)) || conflict((b.base, b.role), (a.base, a.role)) {
            match are_disjoint(a, b) {
                (rows, cond) if rows.is_empty() => tests.push((Kind::Overlap, cond)),
                scan => scans.push(scan),
            }
        }
    }
    Ok(Memory { tests, scans })
}

/// That two spans share no byte, unless they lie in the same row of one table.
fn are_disjoint(a: &Span, b: &Span) -> (Vec<RowRange>, Cond) {
    let mut ranges = Vec::new();
    let [(from_a, field_a), (from_b, field_b)] = [a, b].map(|span| match span.rows {
        None => (Poly::from(span.base), None),
        Some((table, field, rows)) => {
            let field = field.in_copy(ranges.len() as u8);
            ranges.push(rows.clone());
            (Derived::Row(table, field.clone()).into(), Some(field))
        }
    });
    let is_same_row =
        field_a.zip(field_b).filter(|_| a.base == b.base).map_or(Cond::FALSE, |(x, y)| Cond::equal(x, y));
    let cond = Cond::any([
        is_same_row,
        Cond::le(&a.end + &from_a, &b.start + &from_b),
        Cond::le(&b.end + from_b, &a.start + from_a),
    ]);
    (ranges, cond)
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
            side.of(limits.ok_or_else(Refusal::unbounded)?, context)?.ok_or_else(Refusal::unbounded)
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
