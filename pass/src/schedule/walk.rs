//! Statements on a tile of points: their masks, and the cells that they keep in registers.
//!
//! An element stays in a register for as long as a loop neither moves it nor reaches it by another
//! name. isl proves that, where LLVM would see two accesses to one array and give up.

use itertools::Itertools;

use super::cost::Stride;
use super::lanes::is_maskable;
use super::lower::Lowering;
use super::masks::{Masks, on_corners};
use super::plan::{Access, Assign, Code, Operand, Register, Tile};
use super::scan::Position;
use super::tree::Schedule;
use crate::ir::Type;
use crate::math::{Cond, Set, SetExt};
use crate::model::{Cell, Expr, Statement, Stmt, same_iteration};
use crate::refusal::Result;

/// One tile's way through some loops.
#[derive(Clone)]
pub struct Walk<'a> {
    pub lowering: Lowering<'a>,
    pub tile: Tile,
    /// The lanes past the end of the loop. What their registers hold does not matter.
    idle: Cond,
    /// The bytes of scratch memory that hold turned rows.
    pub staged_bytes: i128,
}

impl<'a> Walk<'a> {
    pub fn new(lowering: &Lowering<'a>, tile: Tile, idle: Cond) -> Self {
        Walk { lowering: lowering.clone(), tile, idle, staged_bytes: 0 }
    }

    pub fn statement(&self, id: Stmt) -> &'a Statement {
        &self.lowering.scop.statements[id]
    }

    pub fn operand(&self, cell: &Cell) -> Operand {
        self.lowering.operand(cell)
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

    /// Gives a cell a new register.
    pub fn introduce(&mut self, cell: &Cell, ty: Type, id: Stmt) -> Code {
        let register = Operand::Register(Register::Tile(self.lowering.setting.new_counter().as_u32()));
        self.lowering.moved.insert(cell.clone(), register.clone());
        Code::Assign(Assign::new(register, Expr::bits(0, ty), self.tile.clone(), self.lowering.source(id)))
    }

    /// Runs a loop with the cells that it does not move in registers.
    pub fn holding(
        &self,
        node: &Schedule,
        at: &Position,
        run: impl FnOnce(&Walk) -> Result<Code>,
    ) -> Result<Code> {
        let (uses, loops, axes) =
            (self.uses(node), node.loops(), self.tile.axes().map(|axis| axis.counter).collect_vec());
        let visible = [&at.bound[..], &axes].concat();
        let mut walk = self.clone();
        let (mut loads, mut stores) = (Vec::new(), Vec::new());
        'cells: for cell in uses.iter().map(|&(_, cell)| cell).unique() {
            let Operand::Memory(home) = self.operand(cell) else { continue };
            let (own, others): (Vec<_>, Vec<_>) = uses.iter().copied().partition(|&(_, other)| other == cell);
            let writers =
                own.iter().filter(|&&(id, _)| self.statement(id).target == *cell).copied().collect_vec();
            let is_gathered = cell
                .as_element()
                .zip(axes.last())
                .is_some_and(|(e, &lanes)| Stride::of(e, lanes) > Stride::Unit);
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
        if inside == Cond::TRUE || runs == Cond::FALSE || whole.tile == Tile::default() {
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
}
