//! Turning rows of an array into lanes.
//!
//! When each lane walks along a row of its own, a vector of its elements is a column. So a window of
//! those rows is copied to scratch memory in squares that are turned in registers. The body then works
//! on whole vectors there, and what it has written is turned back.
//!
//! A *strip* is the set of accesses that share one window. Two of them touch one element exactly when
//! they touch one place in the window, and no other access contends with them. isl proves both.

use itertools::Itertools;

use super::cost::Stride;
use super::lanes::is_maskable;
use super::plan::{Access, Assign, Axis, Base, Code, Operand, Tile};
use super::scan::Position;
use super::tree::Schedule;
use super::walk::Walk;
use super::work::span;
use crate::math::{Cond, Counter, Poly, Set, SetExt};
use crate::model::{Cell, Element, Expr, Stmt};
use crate::refusal::Result;
use crate::target::CACHE_LINE;

/// A long loop is staged so many squares at a time.
pub const CHUNK: i128 = 4;
/// How many columns apart the accesses of a strip may be.
const MAX_GAP: i128 = 16;
/// The most columns in a window.
pub const MAX_WINDOW: i128 = 128;
/// How many rows apart the accesses of a strip may be.
const MAX_SHIFT: i128 = 2;
/// The windows must leave room in the first-level cache, and fit the stack.
const MAX_BYTES: i128 = 40 << 10;

const BYTES_AHEAD: i128 = 384;

struct Strip<'a> {
    /// The offset of column zero in a lane's own row.
    line: Poly,
    element: &'a Element,
    members: Vec<Member<'a>>,
}

/// An access to the row of lane `lanes + shift`.
struct Member<'a> {
    used: (Stmt, &'a Cell),
    shift: i128,
    column: Poly,
}

/// Whether an element is far from lane to lane, and moves along its row as `loops` run.
pub fn is_wanted(element: &Element, lanes: Counter, loops: &[Counter]) -> bool {
    let strides = loops.iter().map(|&counter| Stride::of(element, counter));
    Stride::of(element, lanes) == Stride::Far && strides.max() == Some(Stride::Unit)
}

pub fn has_candidates(walk: &Walk, node: &Schedule) -> bool {
    !strips(walk, node).is_empty()
}

fn strips<'a>(walk: &Walk<'a>, node: &Schedule) -> Vec<Strip<'a>> {
    let (lanes, loops) = (walk.lanes().0, node.loops());
    let mut strips: Vec<Strip> = Vec::new();
    // Written rows come first, so that they are the ones to line up with the vectors.
    let uses = walk.uses(node).into_iter().sorted_by_key(|&(id, cell)| walk.statement(id).target != *cell);
    for (id, cell) in uses.filter(|(_, cell)| walk.width() > 1 && !walk.lowering.moved.contains_key(cell)) {
        let Some(element) = cell.as_element().filter(|element| is_wanted(element, lanes, &loops)) else {
            continue;
        };
        if !walk.statement(id).when.is_empty()
            || walk.tile.rows.as_ref().is_some_and(|rows| element.offset.mentions(rows.counter))
        {
            continue;
        }
        let along = element.offset.filter(|m| m.as_counter().is_some_and(|counter| loops.contains(&counter)));
        let (line, bytes) = (&element.offset - &along, element.bytes());
        let column = along.exact_div(bytes).expect("the strides are one element");
        let joins = |strip: &Strip| {
            let gap = |shift: i128| {
                (&line - strip.line.with(lanes, &(Poly::from(lanes) + shift))).exact_div(bytes)?.as_constant()
            };
            let near = (-MAX_SHIFT..=MAX_SHIFT).filter_map(|shift| Some((shift, gap(shift)?)));
            near.min_by_key(|(_, gap)| gap.abs()).filter(|(_, gap)| {
                gap.abs() <= MAX_GAP && (strip.element.base, strip.element.ty) == (element.base, element.ty)
            })
        };
        match strips.iter_mut().find_map(|strip| Some((joins(strip)?, strip))) {
            Some(((shift, gap), strip)) => {
                strip.members.push(Member { used: (id, cell), shift, column: column + gap })
            }
            None => strips.push(Strip {
                line,
                element,
                members: vec![Member { used: (id, cell), shift: 0, column }],
            }),
        }
    }
    strips
}

/// Runs `node` on copies of those strips whose windows are narrow at this position.
pub fn around(
    walk: &Walk,
    node: &Schedule,
    at: &Position,
    run: impl FnOnce(&Walk) -> Result<Code>,
) -> Result<Code> {
    let mut inner = walk.clone();
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for strip in strips(walk, node) {
        if let Some([copy_in, copy_out]) = strip.stage(&mut inner, node, at)? {
            before.push(copy_in);
            after.push(copy_out);
        }
    }
    before.push(run(&inner)?);
    Ok(Code::Sequence([before, after].concat()))
}

impl Strip<'_> {
    /// Moves the members to a window, and returns the code that fills it and the code that empties it.
    fn stage(&self, walk: &mut Walk, node: &Schedule, at: &Position) -> Result<Option<[Code; 2]>> {
        let (lanes, first, length) = walk.lanes();
        let (first, width, bytes) = (first.clone(), i128::from(walk.width()), self.element.bytes());
        let [row, column] = [(); 2].map(|()| walk.lowering.setting.new_counter());
        let visible = [&at.bound[..], &[row, column]].concat();
        // [params] -> { [bound, row, column] : a member touches this place }
        let places = |keep: &dyn Fn(&Member) -> bool, domain: &dyn Fn(&Set) -> Set| {
            let of = |member: &Member| {
                let place =
                    [Cond::equal(row, Poly::from(lanes) + member.shift), Cond::equal(column, &member.column)];
                domain(&walk.statement(member.used.0).domain).and(&Cond::all(place)).project_onto(&visible)
            };
            self.members.iter().filter(|member| keep(member)).map(of).reduce(|a, b| a.union(&b).simplify())
        };
        let is_read = |member: &Member| walk.statement(member.used.0).reads(member.used.1);
        let is_written = |member: &Member| walk.statement(member.used.0).target == *member.used.1;
        let [read, written] = [&is_read as &dyn Fn(&Member) -> bool, &is_written]
            .map(|keep| places(keep, &|domain| at.restrict(domain)));
        // What other tiles read may be copied too, and that leaves fewer squares in need of a mask.
        let readable = places(&is_read, &|domain| domain.intersect(&walk.lowering.scop.context));
        let all =
            read.iter().chain(&written).cloned().reduce(|a, b| a.union(&b)).expect("a strip has a member");

        let columns = all.exists(|variable| variable.as_counter() == Some(row)).simplify();
        let Some(window) = span(column, &columns)?.filter(|&window| window <= MAX_WINDOW) else {
            return Ok(None);
        };
        let Some((low, _)) = at.range(column, &[&columns])? else { return Ok(None) };
        // A bound that is not tight moves the window by a few columns.
        let window = window + width;
        let (least, most) =
            self.members.iter().map(|member| member.shift).minmax().into_option().expect("a member");
        let margin = if least < most { width } else { 0 };
        let pitch = (length + 3 * margin) * bytes;
        let start = walk.staged_bytes;
        let end = start + ((window + width) * pitch + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
        if end > MAX_BYTES
            || !columns.implies(&Cond::between(&low, column, &low + (window - 1)))?
            || !self.is_closed(walk, node, at)?
        {
            return Ok(None);
        }
        for places in readable.iter().chain(&written) {
            if !is_maskable(&places.to_cond()?, &[]) {
                return Ok(None);
            }
        }

        let base = Base::Buffer(walk.lowering.plan.borrow_mut().packing_buffer(end, &Cond::TRUE));
        let in_window = |row: Poly, column: &Poly| {
            let offset = (column - &low) * pitch + (row - &first + margin) * bytes + start;
            Operand::Memory(Access {
                base,
                offset,
                ty: self.element.ty,
                align: bytes as u32,
                mask: Cond::TRUE,
            })
        };
        let align =
            self.members.iter().filter_map(|member| member.used.1.as_element()).map(|e| e.align).min();
        let offset = self.line.with(lanes, &row.into()) + Poly::from(column) * bytes;
        let home = Element { offset, align: align.unwrap_or(1), ..self.element.clone() };
        let (home, window_place) =
            (walk.lowering.operand(&Cell::Element(home)), in_window(row.into(), &column.into()));

        let copy = |needed: &Option<Set>, allowed: &Option<Set>, is_in: bool| -> Result<Code> {
            let (Some(needed), Some(places)) = (needed, allowed) else { return Ok(Code::NOTHING) };
            let Some((from, to)) = at.range(column, &[needed])? else { return Ok(Code::NOTHING) };
            let shifts = self.members.iter().filter(|m| is_in || is_written(m));
            let (least, most) = shifts.map(|member| member.shift).minmax().into_option().expect("a member");
            let [top, left] = [(); 2].map(|()| walk.lowering.setting.new_counter());
            let bands = at.tiles_between(row, top, (&first + least, &first + (length - 1 + most)), width);
            let range = (from.greatest(low.clone()), to.least(&low + (window - 1)));
            let squares = bands.inside.tiles_between(column, left, range, width);
            let (down, along) = (Axis::new(row, top, walk.width()), Axis::new(column, left, walk.width()));
            let square = Tile { rows: Some(down.clone()), lanes: Some((along.clone(), walk.width())) };
            let (target, source, rows, lanes) =
                if is_in { (&window_place, &home, along, down) } else { (&home, &window_place, down, along) };
            let tile = Tile { rows: Some(rows), lanes: Some((lanes, walk.width())) };
            let statement = walk.lowering.source(self.members[0].used.0);
            let assign = Assign::new(target.clone(), Expr::read(source.clone()), tile, statement);
            // The processor's own prefetcher does not follow so many rows. Finding one in a table could fault.
            let ahead = match &home {
                Operand::Memory(access)
                    if (is_in || read.is_none()) && access.offset.split_row().0.is_none() =>
                {
                    let forward =
                        self.members[0].column.terms().filter(|(m, _)| !m.is_one()).all(|(_, c)| c > 0);
                    let offset = &access.offset + if forward { BYTES_AHEAD } else { -BYTES_AHEAD };
                    Code::Prefetch(Access { offset, ..access.clone() }, square)
                }
                _ => Code::NOTHING,
            };
            let body = Code::Sequence(vec![ahead, walk.confine(assign, places, &squares.inside, !is_in)?]);
            Ok(bands.finished(1, squares.finished(1, body)))
        };
        let copies = [copy(&read, &readable, true)?, copy(&written, &written, false)?];
        for member in &self.members {
            walk.lowering
                .moved
                .insert(member.used.1.clone(), in_window(Poly::from(lanes) + member.shift, &member.column));
        }
        walk.staged_bytes = end;
        Ok(Some(copies))
    }

    /// Whether the window can stand in for the array, as far as `node` is concerned.
    fn is_closed(&self, walk: &Walk, node: &Schedule, at: &Position) -> Result<bool> {
        let member = |used| self.members.iter().find(|member| member.used == used);
        for (own, other) in self.members.iter().cartesian_product(walk.uses(node)) {
            // A cell moves for all its uses, so all must be members.
            if other.1 == own.used.1 && member(other).is_none() {
                return Ok(false);
            }
            let place = |member: &Member, copy| {
                [Poly::from(walk.lanes().0) + member.shift, member.column.clone()]
                    .map(|poly| poly.in_copy(copy))
            };
            let is_one_place = member(other).map_or(Cond::FALSE, |other| {
                Cond::all(place(own, 0).into_iter().zip(place(other, 1)).map(|(a, b)| Cond::equal(a, b)))
            });
            if walk.contend(own.used, other) && !walk.meeting(at, own.used, other).implies(&is_one_place)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
