//! The code of a [`Lanes`] node.
//!
//! Whole tiles come first, and then single vectors up to the edge. A tile that has too few rows
//! repeats its last, which computes and stores the same values twice. Wherever a tile may reach past a
//! statement's domain, each access is masked to the elements that the original accesses.
//!
//! A scalar is a register with a value for each point of the tile. So is an element, for as long as a
//! loop neither moves it nor reaches it by another name.

use std::collections::HashMap;

use itertools::Itertools;

use super::cost::Stride;
use super::lanes::is_maskable;
use super::lower::Lowering;
use super::masks::{Masks, on_corners};
use super::plan::{Access, Assign, Axis, Code, Operand, Register, Tile};
use super::scan::Position;
use super::staging;
use super::tree::{Lanes, Schedule};
use super::work::span;
use crate::ir::Type;
use crate::math::{Cond, Counter, Poly, Set, SetExt};
use crate::model::{Cell, Element, Expr, Statement, Stmt, same_iteration};
use crate::refusal::Result;

const STEPS_AHEAD: i128 = 16;

/// One tile's way through the body.
#[derive(Clone)]
pub struct Walk<'l, 'a> {
    pub lowering: &'l Lowering<'a>,
    pub this: &'l Lanes,
    pub tile: Tile,
    /// The lanes past the end of the loop. What their registers hold does not matter.
    idle: Cond,
    /// The cells that are not where they belong, for now.
    pub moved: HashMap<Cell, Operand>,
    /// The bytes of scratch memory that hold such cells.
    pub staged_bytes: i128,
}

pub fn lower(lowering: &Lowering, this: &Lanes, at: &Position) -> Result<Code> {
    let statements = this.body.statements();
    let Some((rows, length)) = this.rows else { return across(lowering, this, at, None) };
    let first = lowering.setting.new_counter();
    let Some(tiles) = at.open_tiles(rows, first, length.into(), &lowering.domains(&statements))? else {
        return Ok(Code::NOTHING);
    };
    // The rows of a square are loaded side by side, so they cannot repeat.
    let last = (!this.body.loops().is_empty()).then(|| tiles.high().clone());
    let down = Axis { counter: rows, origin: first.into(), length, last };
    Ok(tiles.finished(1, across(lowering, this, &tiles.inside, Some(down))?))
}

fn across(lowering: &Lowering, this: &Lanes, at: &Position, rows: Option<Axis>) -> Result<Code> {
    let Some((low, high)) = at.range(this.lanes, &lowering.domains(&this.body.statements()))? else {
        return Ok(Code::NOTHING);
    };
    let length = i128::from(this.vectors * this.width);
    let rest = &low + (&high - &low + 1).greatest(0.into()).quotient(length) * length;
    let mut parts = Vec::new();
    for (vectors, is_edge) in [(this.vectors, false), (1, true)] {
        let (first, length) = (lowering.setting.new_counter(), vectors * this.width);
        let last_start = if is_edge { high.clone() } else { &high - i128::from(length - 1) };
        let tiles = at.tiles_between(this.lanes, first, (low.clone(), last_start), length.into());
        if tiles.inside.enforced.is_empty()? {
            continue;
        }
        let lanes = Some((Axis::new(this.lanes, first, length), this.width));
        let idle = if is_edge { Cond::lt(&high, this.lanes) } else { Cond::FALSE };
        let tile = Tile { rows: rows.clone(), lanes };
        let code = Walk { lowering, this, tile, idle, moved: HashMap::new(), staged_bytes: 0 }
            .body(&tiles.inside)?;
        // Fewer trips let the processor predict the end of a plain vector loop.
        let unroll = if !is_edge && rows.is_none() && this.body.loops().is_empty() { 2 } else { 1 };
        parts.push(if is_edge { tiles.starting_at(rest.clone()) } else { tiles }.finished(unroll, code));
    }
    Ok(Code::Sequence(parts))
}

impl<'a> Walk<'_, 'a> {
    pub fn statement(&self, id: Stmt) -> &'a Statement {
        &self.lowering.scop.statements[id]
    }

    pub fn operand(&self, cell: &Cell) -> Operand {
        self.moved.get(cell).cloned().unwrap_or_else(|| self.lowering.operand(cell))
    }

    /// Each cell of each statement in a node.
    pub fn uses(&self, node: &Schedule) -> Vec<(Stmt, &'a Cell)> {
        let cells = |id| self.statement(id).cells().unique().map(move |cell| (id, cell));
        node.statements().into_iter().flat_map(cells).collect()
    }

    /// `{ 0[a's loops] -> 1[b's loops] : both run here, and the two cells are one }`
    pub fn meeting(&self, at: &Position, a: (Stmt, &Cell), b: (Stmt, &Cell)) -> Set {
        let instances = |id, copy| at.restrict(&self.statement(id).domain).in_copy(copy);
        let is_one = Cond::all([same_iteration(&at.bound, 0, 1), a.1.coincides(0, b.1, 1)]);
        instances(a.0, 0).intersect(&instances(b.0, 1)).and(&is_one)
    }

    /// Whether one of two uses writes storage that the other touches.
    pub fn contend(&self, a: (Stmt, &Cell), b: (Stmt, &Cell)) -> bool {
        a.1.shares_storage(b.1) && [a, b].iter().any(|&(id, cell)| self.statement(id).target == *cell)
    }

    fn body(mut self, at: &Position) -> Result<Code> {
        let (body, mut parts) = (&*self.this.body, Vec::new());
        for id in body.statements() {
            let target = &self.statement(id).target;
            if let (Some(scalar), Operand::Register(Register::Scalar(_))) =
                (target.as_scalar(), self.operand(target))
            {
                parts.push(self.introduce(target, self.lowering.scop.scalars[scalar].ty, id));
            }
        }
        parts.push(staging::around(&self, body, at, |walk| walk.node(body, at))?);
        Ok(Code::Sequence(parts))
    }

    /// Gives a cell a new register.
    fn introduce(&mut self, cell: &Cell, ty: Type, id: Stmt) -> Code {
        let register = Operand::Register(Register::Tile(self.lowering.setting.new_counter().as_u32()));
        self.moved.insert(cell.clone(), register.clone());
        Code::Assign(Assign::new(register, Expr::bits(0, ty), self.tile.clone(), self.lowering.source(id)))
    }

    fn node(&self, node: &Schedule, at: &Position) -> Result<Code> {
        match node {
            Schedule::Sequence(parts) => {
                Ok(Code::Sequence(parts.iter().map(|part| self.node(part, at)).try_collect()?))
            }
            &Schedule::Statement(id) => {
                let statement = self.statement(id);
                let value = statement.value.map_reads(|cell| self.operand(cell));
                let mut assign = Assign::new(
                    self.operand(&statement.target),
                    value,
                    self.tile.clone(),
                    self.lowering.source(id),
                );
                for (cell, truth) in &statement.when {
                    let Operand::Register(register) = self.operand(cell) else {
                        unreachable!("a boolean has no size")
                    };
                    assign.when.push((register, *truth));
                }
                self.confine(assign, &statement.domain, at, true)
            }
            Schedule::Loop(counter, body) => self.holding(node, at, |walk| {
                let domains = self.lowering.domains(&node.statements());
                let steps = |walk: &Walk, at: &Position| {
                    Ok(match at.open(*counter, &domains)? {
                        Some(steps) => steps.finished(
                            1,
                            Code::Sequence(vec![walk.prefetches(node)?, walk.node(body, &steps.inside)?]),
                        ),
                        None => Code::NOTHING,
                    })
                };
                if !body.loops().is_empty() || !staging::has_candidates(walk, node) {
                    return steps(walk, at);
                }
                let (first, size) = (
                    self.lowering.setting.new_counter(),
                    self.lowering.setting.size(staging::CHUNK * i128::from(self.this.width.max(8)), 11),
                );
                let Some(chunks) = at.open_tiles(*counter, first, size, &domains)? else {
                    return Ok(Code::NOTHING);
                };
                let at = &chunks.inside;
                Ok(chunks.finished(1, staging::around(walk, node, at, |walk| steps(walk, at))?))
            }),
            _ => unreachable!("lanes hold only sequences, loops and statements"),
        }
    }

    /// For a long innermost loop that goes down columns, asks for the rows that it will soon reach.
    fn prefetches(&self, node: &Schedule) -> Result<Code> {
        let &[counter] = &node.loops()[..] else { return Ok(Code::NOTHING) };
        let mut parts = Vec::new();
        let is_column = |e: &Element| {
            Stride::of(e, self.this.lanes) == Stride::Unit && Stride::of(e, counter) == Stride::Far
        };
        let columns = self
            .uses(node)
            .into_iter()
            .filter_map(|(id, cell)| Some((id, cell.as_element().filter(|e| is_column(e))?)));
        // To find a row of a table takes a load, which could fault.
        for (id, element) in
            columns.filter(|(_, e)| e.offset.split_row().0.is_none()).unique_by(|(_, e)| e.base)
        {
            let is_long =
                span(counter, &self.statement(id).domain)?.is_none_or(|span| span > staging::MAX_WINDOW);
            let ahead = Cell::Element(element.with(counter, &(Poly::from(counter) + STEPS_AHEAD)));
            if let (true, None, Operand::Memory(access)) =
                (is_long, &self.tile.rows, self.lowering.operand(&ahead))
            {
                parts.push(Code::Prefetch(access, self.tile.clone()));
            }
        }
        Ok(Code::Sequence(parts))
    }

    /// Runs a loop with the cells that it does not move in registers.
    fn holding(
        &self,
        node: &Schedule,
        at: &Position,
        run: impl FnOnce(&Walk) -> Result<Code>,
    ) -> Result<Code> {
        let (uses, loops, axes) = (self.uses(node), node.loops(), self.this.axes());
        let visible = [&at.bound[..], &axes].concat();
        let mut walk = self.clone();
        let (mut loads, mut stores) = (Vec::new(), Vec::new());
        'cells: for cell in uses.iter().map(|&(_, cell)| cell).unique() {
            let Operand::Memory(home) = self.operand(cell) else { continue };
            let (own, others): (Vec<_>, Vec<_>) = uses.iter().copied().partition(|&(_, other)| other == cell);
            let writers =
                own.iter().filter(|&&(id, _)| self.statement(id).target == *cell).copied().collect_vec();
            let is_gathered =
                cell.as_element().is_some_and(|e| Stride::of(e, self.this.lanes) > Stride::Unit);
            if loops.iter().any(|&counter| home.offset.mentions(counter))
                || own.iter().any(|&(id, _)| !self.statement(id).when.is_empty())
                || (writers.is_empty() && !is_gathered)
            {
                continue;
            }
            for (&a, &b) in own.iter().cartesian_product(&others).filter(|&(&a, &b)| self.contend(a, b)) {
                if !self.meeting(at, a, b).is_empty()? {
                    continue 'cells;
                }
            }
            for (&a, &b) in writers.iter().cartesian_product(&own).filter(|_| cell.as_element().is_some()) {
                if !self.meeting(at, a, b).implies(&same_iteration(&axes, 0, 1))? {
                    continue 'cells;
                }
            }
            // [params] -> { [bound, axes] : the loop reads the cell, or writes it }
            let [touched, written] = [&own, &writers].map(|uses| {
                let shadows = uses
                    .iter()
                    .map(|&(id, _)| at.restrict(&self.statement(id).domain).project_onto(&visible));
                shadows.reduce(|a, b| a.union(&b).simplify())
            });
            for set in touched.iter().chain(&written) {
                if !is_maskable(&set.to_cond()?, if axes.len() > 1 { &axes } else { &[] }) {
                    continue 'cells;
                }
            }
            let id = own[0].0;
            loads.push(walk.introduce(cell, home.ty, id));
            let (home, register) = (Operand::Memory(home), walk.operand(cell));
            let copy = |to: &Operand, from: &Operand, points: &Set| {
                let assign = Assign::new(
                    to.clone(),
                    Expr::read(from.clone()),
                    self.tile.clone(),
                    self.lowering.source(id),
                );
                self.confine(assign, points, at, *to == home)
            };
            loads.extend(touched.map(|points| copy(&register, &home, &points)).transpose()?);
            stores.extend(written.map(|points| copy(&home, &register, &points)).transpose()?);
        }
        loads.push(run(&walk)?);
        Ok(Code::Sequence([loads, stores].concat()))
    }

    /// An assignment at those points of its tile that lie in `domain`. With `keeps_rest`, the target
    /// keeps its values at the other points.
    pub fn confine(&self, whole: Assign, domain: &Set, at: &Position, keeps_rest: bool) -> Result<Code> {
        let runs = at.residue(domain, &[])?;
        let at = &if matches!(runs, Cond::Any(_)) { at.clone() } else { at.assuming(&runs) };
        let (domain, axes) = (&at.restrict(domain), whole.tile.axes().map(|axis| axis.counter).collect());
        let masks = Masks { domain, inner: axes, at, tile: &whole.tile };
        let inside = masks.points(&Cond::TRUE)?;
        if inside == Cond::TRUE || runs == Cond::FALSE {
            return Ok(Code::when(runs, Code::Assign(whole)));
        }
        let is_staged = |access: &Access| self.lowering.plan.borrow().is_packing(access.base);
        let value = masks.reads(&whole.value, |access| !is_staged(access))?;
        let sets_errno = self.lowering.root.statements[whole.statement].effect.is_some();
        let (target, mask) = match &whole.target {
            target if !keeps_rest => (target.clone(), Cond::TRUE),
            Operand::Memory(access) => {
                (Operand::Memory(Access { mask: inside.clone(), ..access.clone() }), inside.clone())
            }
            register if sets_errno => (register.clone(), inside.clone()),
            register => (register.clone(), masks.points(&!&self.idle)?),
        };
        let is_whole = if self.idle == Cond::FALSE { on_corners(&inside, &whole.tile) } else { Cond::FALSE };
        let masked = Assign { target, value, mask, ..whole.clone() };
        Ok(Code::when(runs, Code::either(is_whole, Code::Assign(whole), Code::Assign(masked))))
    }

    /// The counter of the lanes, the first lane, and how many there are.
    pub fn lanes(&self) -> (Counter, &Poly, i128) {
        let (axis, _) = self.tile.lanes.as_ref().expect("the tile has lanes");
        (axis.counter, &axis.origin, axis.length.into())
    }
}
