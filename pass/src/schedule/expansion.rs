//! A row of its own for each iteration, in place of a temporary array that all iterations reuse.
//!
//! The array qualifies if each iteration starts by writing every element that it goes on to touch, and
//! these are the same elements each time. Then no iteration sees another's values, and the last one
//! decides what the array holds in the end. So all the others can work in scratch memory, a strip of
//! them at a time, and the loop can be distributed.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::recast::{Recast, Technique, in_tile};
use super::{Setting, cost};
use crate::math::{Atom, Cond, Counter, Extreme, Param, Poly, SetExt, bounds, counters, range};
use crate::model::{Cell, Element, Scop, Statement, Stmt, same_iteration};
use crate::refusal::Result;

const STRIP: i128 = 192;

pub struct Expansion {
    pub array: Param,
    /// Stands for the scratch memory in the pieces' elements.
    pub scratch: Param,
    pub bytes: Poly,
    /// The row that an instance has.
    pub row: Poly,
    /// The pieces that work in scratch memory.
    pub pieces: Vec<Stmt>,
}

/// A group with a temporary array expanded along its loop at `depth`, and the size of a strip.
pub fn find(scop: &Scop, setting: &Setting, group: &[Stmt], depth: usize) -> Result<Option<(Recast, i128)>> {
    let targets = group.iter().filter_map(|&id| scop.statements[id].target.as_element());
    for array in targets.map(|element| element.base).unique().filter(|_| setting.may_allocate()) {
        if let Some(last) = last_iteration(scop, group, depth, array)? {
            return expand(scop, setting, group, depth, array, &last);
        }
    }
    Ok(None)
}

fn elements(statement: &Statement, array: Param) -> impl Iterator<Item = &Element> {
    cost::elements(statement).filter(move |element| element.base == array)
}

/// The last value of the loop's counter, if the array is a temporary of that loop.
fn last_iteration(scop: &Scop, group: &[Stmt], depth: usize, array: Param) -> Result<Option<Poly>> {
    let outer = &scop.statements[group[0]].loops[..=depth];
    let counter = outer[depth];
    let is_user = |(_, statement): &(Stmt, &Statement)| {
        statement.loops.contains(&counter) && elements(statement, array).next().is_some()
    };
    let users = scop.statements.iter().filter(is_user).collect_vec();
    let first = users[0].1;
    let is_plain = |element: &Element| {
        element.offset.is_affine()
            && element.offset.split_row().0.is_none()
            && !outer.iter().any(|&c| element.offset.mentions(c))
    };
    let is_candidate =
        users.iter().all(|(id, user)| group.contains(id) && elements(user, array).all(is_plain))
            && users.iter().any(|(_, user)| user.common_loops(first).len() == depth + 1)
            && first.when.is_empty()
            && first
                .cells()
                .map(|cell| cell.as_element().is_some_and(|e| e.base == array))
                .positions(|is| is)
                .eq([0]);
    let domain = first.domain.intersect(&scop.context).simplify();
    let is_untied =
        |cond: &Cond| !counters(cond).contains(&counter) || counters(cond).iter().all(|c| outer.contains(c));
    if !is_candidate
        || domain.disjunct_count()? != 1
        || !domain.to_cond()?.into_conjuncts().iter().all(is_untied)
    {
        return Ok(None);
    }
    for (_, user) in &users[1..] {
        let is_earlier = Cond::any(first.ways_before(0, user, 1).into_iter().skip(depth + 1));
        let instances = user.domain.intersect(&scop.context).in_copy(1);
        for element in elements(user, array) {
            let writes_it = first.target.coincides(0, &Cell::Element(element.clone()), 1);
            // { 1[user] : the first user has written the element in this iteration }
            let covered = domain
                .in_copy(0)
                .intersect(&instances)
                .and(&Cond::all([same_iteration(outer, 0, 1), is_earlier.clone(), writes_it]))
                .exists(|variable| matches!(variable.varying, Some(Atom::Copy(0, _))));
            if !instances.is_subset(&covered)? {
                return Ok(None);
            }
        }
    }
    let iterations = domain.project_onto(outer);
    let last = bounds(&iterations, &Atom::Counter(counter).into(), Extreme::Greatest)?;
    let Some(last) = last else { return Ok(None) };
    let is_reached = iterations.implies(&iterations.to_cond()?.map(&|poly| poly.with(counter, &last)))?;
    Ok(is_reached.then_some(last))
}

fn expand(
    scop: &Scop,
    setting: &Setting,
    group: &[Stmt],
    depth: usize,
    array: Param,
    last: &Poly,
) -> Result<Option<(Recast, i128)>> {
    let first = group.iter().map(|&id| &scop.statements[id]).find(|s| elements(s, array).next().is_some());
    let first = first.expect("the array has a user");
    let (counter, target): (Counter, _) =
        (first.loops[depth], first.target.as_element().expect("it writes the array"));
    let domain = first.domain.intersect(&scop.context);
    let (Some(bytes), Some(rows)) = (range(&target.offset, &domain)?, range(&counter.into(), &domain)?)
    else {
        return Ok(None);
    };
    // Rows are numbered from the start of a strip, which the loop's own start need not be.
    let rows = if rows.low.as_constant().is_some_and(|low| low >= 0) { rows.high + 1 } else { STRIP.into() };
    let (strip, size) = (setting.new_counter(), setting.size(STRIP, 7));
    let is_early = Cond::lt(counter, last);
    let cut = |&id: &Stmt| {
        [is_early.clone(), !&is_early]
            .map(|part| (id, Cond::all([in_tile(&counter.into(), strip, size), part])))
    };
    let mut recast =
        Recast::new(Technique::Expansion, scop, depth, vec![strip], group.iter().flat_map(cut).collect())?;

    let (scratch, row) =
        (Param::new(setting.premises.params.data.len()), Poly::from(counter) - Poly::from(strip) * size);
    let pitch = (&bytes.high - &bytes.low + target.bytes()).greatest(0.into());
    let relocate = |cell: &Cell| match cell {
        Cell::Element(element) if element.base == array => Cell::Element(Element {
            base: scratch,
            offset: &row * &pitch + &element.offset - &bytes.low,
            subscripts: std::iter::once(&row).chain(&element.subscripts).cloned().collect(),
            align: 1,
            ..element.clone()
        }),
        _ => cell.clone(),
    };
    let mut pieces = Vec::new();
    for id in recast.group() {
        let statement = &mut recast.scop.statements[id];
        if statement.domain.intersect(&scop.context).implies(&is_early)? {
            *statement = statement.map_cells(relocate);
            pieces.push(id);
        }
    }
    let bytes = pitch * rows.greatest(0.into()).least(size.into());
    recast.expansion = Some(Expansion { array, scratch, bytes, row, pieces });
    Ok(Some((recast, size)))
}
