//! From a schedule to a plan.

use std::cell::RefCell;
use std::collections::HashMap;

use itertools::Itertools;

use super::plan::{Access, Assign, Base, Buffer, Code, Operand, Plan, Register, Shared, Tile};
use super::scan::Position;
use super::tree::{Kernel, Schedule};
use super::walk::Walk;
use super::{Setting, cost, packing, threads, vectors, work};
use crate::math::{Cond, Counter, Param, Poly, Set, range};
use crate::model::{Cell, Scop, Stmt};
use crate::refusal::{Refusal, Result};

#[derive(Clone)]
pub struct Lowering<'a> {
    /// The SCoP of the source, whose statements and scalars the plan names.
    pub root: &'a Scop,
    /// The SCoP of the innermost recast.
    pub scop: &'a Scop,
    pub setting: &'a Setting<'a>,
    pub plan: &'a RefCell<Plan>,
    /// The invariant test under which the code runs. Scratch memory is needed only then.
    pub selected: Cond,
    /// The cells that are not where the source has them.
    pub moved: HashMap<Cell, Operand>,
    /// The buffer that stands in for an expanded array.
    expanded: Option<(Param, Buffer)>,
    is_in_thread: bool,
}

/// The code for a schedule. The buffers that it needs are added to `plan`.
pub fn lower(scop: &Scop, setting: &Setting, schedule: &Schedule, plan: &RefCell<Plan>) -> Result<Code> {
    let (selected, moved) = (Cond::TRUE, HashMap::new());
    Lowering { root: scop, scop, setting, plan, selected, moved, expanded: None, is_in_thread: false }
        .lower(schedule, &Position::outermost(&scop.context))
}

impl<'a> Lowering<'a> {
    pub fn operand(&self, cell: &Cell) -> Operand {
        if let Some(moved) = self.moved.get(cell) {
            return moved.clone();
        }
        match cell {
            Cell::Element(element) => Operand::Memory(Access {
                base: match self.expanded {
                    Some((scratch, buffer)) if scratch == element.base => Base::Buffer(buffer),
                    _ => Base::Array(element.base),
                },
                offset: element.offset.clone(),
                ty: element.ty,
                align: element.align,
                mask: Cond::TRUE,
            }),
            Cell::Scalar(scalar) => Operand::Register(Register::Scalar(*scalar)),
        }
    }

    /// The statement of the source that a statement is a piece of.
    pub fn source(&self, piece: Stmt) -> Stmt {
        let order = self.scop.statements[piece].order;
        self.root
            .statements
            .iter()
            .find(|(_, statement)| statement.order == order)
            .expect("a piece has a source")
            .0
    }

    pub fn domains(&self, statements: &[Stmt]) -> Vec<&'a Set> {
        statements.iter().map(|&statement| &self.scop.statements[statement].domain).collect()
    }

    fn lower(&self, node: &Schedule, at: &Position) -> Result<Code> {
        let this = &self.expand_scalars(node, at)?;
        let statements = node.statements();
        if let Schedule::Sequence(parts) = node {
            return Ok(Code::Sequence(parts.iter().map(|part| this.lower(part, at)).try_collect()?));
        }
        // A condition on the outer counters is tested here, and not in each inner iteration.
        let domains = this.domains(&statements);
        let runs = match (&domains[..], node) {
            (_, Schedule::Recast(..)) => Cond::TRUE,
            ([only], _) => at.residue(only, &[])?,
            _ => Cond::TRUE,
        };
        let is_leaf = matches!(node, Schedule::Statement(_));
        let runs = if is_leaf || !matches!(runs, Cond::Any(_)) { runs } else { Cond::TRUE };
        if runs == Cond::FALSE {
            return Ok(Code::NOTHING);
        }
        let at = &if is_leaf { at.clone() } else { at.assuming(&runs) };
        let code = match node {
            Schedule::Sequence(_) => unreachable!("handled above"),
            &Schedule::Statement(id) => this.statement(id),
            Schedule::Lanes(lanes) => vectors::lower(this, lanes, at)?,
            Schedule::Kernel(kernel) => this.kernel(kernel, at)?,
            Schedule::Threads(counter, body) => this.threads(*counter, body, at)?,
            Schedule::Recast(recast, body) => {
                let mut inner = Lowering { scop: &recast.scop, ..this.clone() };
                let originals = recast
                    .twins
                    .iter()
                    .map(|(&twin, &of)| (Cell::Scalar(twin), this.operand(&Cell::Scalar(of))));
                inner.moved.extend(originals);
                inner.expanded = recast.expansion.as_ref().map(|expansion| {
                    (
                        expansion.scratch,
                        self.plan.borrow_mut().add_buffer(expansion.bytes.clone(), self.is_in_thread),
                    )
                });
                inner.lower(body, at)?
            }
            &Schedule::Loop(counter, ref body) | &Schedule::Tile(counter, _, ref body) => {
                let header = match *node {
                    Schedule::Tile(_, size, _) => {
                        at.open_tiles(counter, this.setting.new_counter(), size, &domains)?
                    }
                    _ => at.open(counter, &domains)?,
                };
                match header {
                    Some(header) if body.is_straight() => {
                        let run = |walk: &Walk| Ok(header.around(walk.lowering.lower(body, &header.inside)?));
                        Walk::new(this, Tile::default(), Cond::FALSE).holding(node, at, run)?
                    }
                    Some(header) => header.around(this.lower(body, &header.inside)?),
                    None => Code::NOTHING,
                }
            }
        };
        Ok(Code::when(runs, code))
    }

    fn statement(&self, id: Stmt) -> Code {
        let statement = &self.scop.statements[id];
        let value = statement.value.map_reads(|cell| self.operand(cell));
        let assign = Assign::new(self.operand(&statement.target), value, Tile::default(), self.source(id));
        statement.when.iter().rfold(Code::Assign(assign), |code, (cell, truth)| match self.operand(cell) {
            Operand::Register(Register::Scalar(scalar)) => Code::When(scalar, *truth, Box::new(code)),
            _ => unreachable!("a boolean has no size, so it is never expanded"),
        })
    }

    /// A kernel, in its size classes.
    fn kernel(&self, kernel: &Kernel, at: &Position) -> Result<Code> {
        let Some(in_place) = &kernel.in_place else { return packing::lower(self, kernel, at) };
        let is_small = work::is_small(self.scop, self.setting, kernel)?;
        let packed = || packing::lower(&Lowering { selected: !&is_small, ..self.clone() }, kernel, at);
        Ok(match is_small.as_constant() {
            Some(true) => self.lower(in_place, at)?,
            Some(false) => packed()?,
            None => Code::either(is_small.clone(), self.lower(in_place, at)?, packed()?),
        })
    }

    fn threads(&self, counter: Counter, body: &Schedule, at: &Position) -> Result<Code> {
        let statements = body.statements();
        let domains = self.domains(&statements);
        let Some((low, high)) = at.range(counter, &domains)? else { return Ok(Code::NOTHING) };
        let pays = work::repays_threads(self.scop, self.setting, &statements, at)?;
        if pays == Cond::FALSE || low == high {
            return self.lower(body, at);
        }
        let [first, last] = [(); 2].map(|()| self.setting.new_counter());
        let inside = at.share(counter, (first, last), (&low, &high));
        let ([grain, least_task], heavy_end) =
            (threads::task_sizes(body, counter), threads::heavy_end(&domains, counter, at)?);
        Ok(Code::Shared(Shared {
            first,
            last,
            low,
            high,
            grain,
            least_task,
            heavy_end,
            pays,
            body: Box::new(Lowering { is_in_thread: true, ..self.clone() }.lower(body, &inside)?),
        }))
    }

    /// Gives an array to each scalar whose accesses part ways at `node`, outside loops of its scope.
    fn expand_scalars(&self, node: &Schedule, at: &Position) -> Result<Self> {
        let mut this = self.clone();
        if !matches!(node, Schedule::Sequence(_) | Schedule::Kernel(_)) {
            return Ok(this);
        }
        for (scalar, scope) in self.scop.scopes.iter() {
            let users = self.scop.users(scalar);
            let private = scope.iter().copied().filter(|counter| !at.bound.contains(counter)).collect_vec();
            if private.is_empty()
                || !node.holds(&users)
                || node.children().iter().any(|child| child.holds(&users))
            {
                continue;
            }
            let ty = self.scop.scalars[scalar].ty;
            let bytes = ty.bytes().expect("only scalars with a size are expanded");
            let instances =
                self.domains(&users).into_iter().map(|domain| domain.intersect(&self.scop.context));
            let instances = instances.reduce(|a, b| a.union(&b)).expect("a scalar has a user");
            let (mut offset, mut size) = (Poly::default(), Poly::from(bytes));
            let contiguous = cost::contiguous_loop(self.scop, scalar);
            for &counter in private.iter().rev().sorted_by_key(|&&counter| Some(counter) != contiguous) {
                let range = range(&counter.into(), &instances)?.ok_or_else(Refusal::unbounded)?;
                let whole = (&range.high - &range.low + 1).greatest(1.into());
                let (first, length) = match at.strip(counter) {
                    // A strip may start before the scalar's first cell, for the sake of other statements.
                    Some((first, strip)) => (range.low.greatest(first.into()), whole.least(strip.into())),
                    None => (range.low, whole),
                };
                offset = offset + (Poly::from(counter) - first) * &size;
                size = size * length;
            }
            let base = Base::Buffer(self.plan.borrow_mut().add_buffer(size, self.is_in_thread));
            let access = Access { base, offset, ty, align: bytes as u32, mask: Cond::TRUE };
            this.moved.insert(Cell::Scalar(scalar), Operand::Memory(access));
        }
        Ok(this)
    }
}
