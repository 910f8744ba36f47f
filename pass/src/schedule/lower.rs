//! From a schedule to a plan.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::dependences::Privacy;
use super::plan::{Access, Assign, Base, Code, Operand, Plan, Register, Tile};
use super::scan::Position;
use super::tree::Schedule;
use super::{Setting, cost, jam, packing};
use crate::math::{Cond, Counter, Poly, Set, range};
use crate::model::{Cell, Scalar, Scop, Stmt};
use crate::refusal::{Refusal, Result};

pub struct Lowering<'a> {
    pub scop: &'a Scop,
    pub setting: &'a Setting<'a>,
    pub plan: &'a mut Plan,
    schedule: &'a Schedule,
    privacy: &'a Privacy,
    /// The scalars that have become arrays.
    expanded: BTreeMap<Scalar, Access>,
    counters: usize,
}

/// The code for a schedule. The buffers that it needs are added to `plan`.
pub fn lower(
    scop: &Scop,
    setting: &Setting,
    schedule: &Schedule,
    privacy: &Privacy,
    plan: &mut Plan,
) -> Result<Code> {
    let counters = setting.premises.counters.len();
    let mut this = Lowering { scop, setting, plan, schedule, privacy, expanded: BTreeMap::new(), counters };
    this.lower(schedule, &Position::outermost(&scop.context))
}

impl Lowering<'_> {
    pub fn new_counter(&mut self) -> Counter {
        self.counters += 1;
        Counter::new(self.counters - 1)
    }

    pub fn operand(&self, cell: &Cell) -> Operand {
        match cell {
            Cell::Element(element) => Operand::Memory(Access {
                base: Base::Array(element.base),
                offset: element.offset.clone(),
                ty: element.ty,
                align: element.align,
                mask: Cond::TRUE,
            }),
            Cell::Scalar(scalar) => self
                .expanded
                .get(scalar)
                .cloned()
                .map_or(Operand::Register(Register::Scalar(*scalar)), Operand::Memory),
        }
    }

    fn domains(&self, statements: &[Stmt]) -> Vec<&Set> {
        statements.iter().map(|&statement| &self.scop.statements[statement].domain).collect()
    }

    fn lower(&mut self, node: &Schedule, at: &Position) -> Result<Code> {
        self.expand_scalars(node, at)?;
        let statements = node.statements();
        if let Schedule::Sequence(parts) = node {
            return Ok(Code::Sequence(parts.iter().map(|part| self.lower(part, at)).try_collect()?));
        }
        // A condition on the outer counters is tested here, and not in each inner iteration.
        let runs = match self.domains(&statements)[..] {
            [only] => at.residue(only, &[])?,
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
            &Schedule::Statement(id) => {
                let statement = &self.scop.statements[id];
                let (target, value) =
                    (self.operand(&statement.target), statement.value.map_reads(|cell| self.operand(cell)));
                let assign = Code::Assign(Assign {
                    target,
                    value,
                    tile: Tile::default(),
                    mask: Cond::TRUE,
                    statement: id,
                });
                // A boolean has no size, so it is never expanded.
                let boolean = |cell: &Cell| cell.as_scalar().expect("a condition is a scalar");
                statement
                    .when
                    .iter()
                    .rfold(assign, |code, (cell, truth)| Code::When(boolean(cell), *truth, Box::new(code)))
            }
            Schedule::Jam(this) => jam::lower(self, this, at)?,
            Schedule::Kernel(kernel) => packing::lower(self, kernel, at)?,
            &Schedule::Loop(counter, ref body) | &Schedule::Tile(counter, _, ref body) => {
                let header = match *node {
                    Schedule::Tile(_, size, _) => {
                        let first = self.new_counter();
                        at.open_tiles(counter, first, size, &self.domains(&statements))?
                    }
                    _ => at.open(counter, &self.domains(&statements))?,
                };
                match header {
                    Some(header) => header.around(self.lower(body, &header.inside)?),
                    None => Code::NOTHING,
                }
            }
        };
        Ok(Code::when(runs, code))
    }

    /// Gives an array to each scalar that needs one, and whose accesses part ways at `node`.
    fn expand_scalars(&mut self, node: &Schedule, at: &Position) -> Result<()> {
        for (&scalar, private) in self.privacy.iter().filter(|(_, private)| !private.is_empty()) {
            let users = self.scop.users(scalar);
            if !self.schedule.path_to(&users).last().is_some_and(|&last| std::ptr::eq(last, node)) {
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
                let (first, length) = match at.tiles.iter().rfind(|&&(tiled, ..)| tiled == counter) {
                    // A strip may start before the scalar's first cell, for the sake of other statements.
                    Some(&(_, first, strip)) => (range.low.greatest(first.into()), whole.least(strip.into())),
                    None => (range.low, whole),
                };
                offset = offset + (Poly::from(counter) - first) * &size;
                size = size * length;
            }
            let base = Base::Buffer(self.plan.buffers.push(size));
            self.expanded.insert(scalar, Access { base, offset, ty, align: bytes as u32, mask: Cond::TRUE });
        }
        Ok(())
    }
}
