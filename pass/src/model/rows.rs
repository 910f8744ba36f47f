//! Arrays that are tables of rows, such as `Vec<Vec<T>>`.
//!
//! Each row has a pointer and a length of its own, which the nest loads as it goes. The model takes
//! all rows to be as long as the first and to be disjoint, and the guard scans the table to prove it.
//! If nothing but checks depends on a length, it is enough that each row passes those.
//! Lengths cost one step for each row, so a nest must be two deep. Reordering needs a step for each
//! pair of rows, and so three.
//!
//! The scan reads only what the original would. It visits inner loops before outer ones, and each
//! loop's rows in order. The original first touches a row with all other loops in their first
//! iteration, and before that it touches only rows that the scan has already accepted.

use itertools::Itertools;

use super::params::{HoistedLoad, ParamData, RowRange};
use super::symbols::{Need, Needs, Symbols};
use crate::ir::{Block, Cast, Def, Type, Value};
use crate::math::{Cond, Derived, Param, Poly, SetExt, counters, range};

/// Whether the guard may scan tables of rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rows {
    Scanned,
    Opaque,
}

/// A length is at most a difference of two pointers, a division and a comparison.
const MAX_LENGTH_DEPTH: usize = 6;

impl Symbols<'_> {
    /// An element of a row, as the table's array and an offset that includes the row's address.
    pub(super) fn address_in_row(
        &mut self,
        mut pointer: Value,
        user: Option<Block>,
        needs: &mut Needs,
    ) -> Option<(Param, Poly)> {
        let mut offset = Poly::default();
        while let Def::Offset { .. } = self.function[pointer].def {
            self.is_in_scope(pointer, user)?;
            offset = (offset + self.displacement(pointer, needs)?).wrap(64);
            pointer = self.function[pointer].operands[0];
        }
        self.is_in_scope(pointer, user)?;
        let HoistedLoad { base, offset: field, .. } = self.row_field(pointer, needs)?;
        let rows = self.params.intern(ParamData { is_table: true, ..self.params.data[base].clone() });
        Some((rows, offset + Derived::Row(base, field)))
    }

    /// The load of the row that `pointer` points into, if it is data that keep the guard from scanning it.
    pub(super) fn conditional_row(&mut self, mut pointer: Value) -> Option<Value> {
        while self.region.defines(pointer) {
            pointer = match self.function[pointer].def {
                Def::Offset { .. } => self.function[pointer].operands[0],
                // Each way of a branch may have loaded the row for itself.
                Def::Phi(_) => {
                    let place = self.region.place(pointer);
                    let mut operands = self.function[pointer].operands.iter().copied();
                    operands.find(|&each| self.region.defines(each) && self.region.place(each) < place)?
                }
                _ => break,
            };
        }
        self.table_entry(pointer, &mut Needs::new())?;
        (!self.domains.exact.contains(&self.function[pointer].block?)).then_some(pointer)
    }

    pub(super) fn is_in_scope(&self, value: Value, user: Option<Block>) -> Option<()> {
        self.last_values(value, user)?.is_empty().then_some(())
    }

    /// `Some` for an integer that is computed from the fields of one row, and is not its address.
    pub(super) fn row_length(&mut self, value: Value, needs: &mut Needs) -> Option<()> {
        let data = &self.function[value];
        if self.rows == Rows::Opaque || data.ty == Type::Pointer || data.def == Def::Cast(Cast::PointerToInt)
        {
            return None;
        }
        let mut ranges = Vec::new();
        self.fields_of(value, MAX_LENGTH_DEPTH, &mut ranges, needs)?;
        ranges.into_iter().all_equal_value().ok().map(drop)
    }

    fn fields_of(
        &mut self,
        value: Value,
        depth: usize,
        ranges: &mut Vec<RowRange>,
        needs: &mut Needs,
    ) -> Option<()> {
        let data = &self.function[value];
        if self.invariant(value, needs).is_some() {
            return Some(());
        }
        if let Def::Load { .. } = data.def {
            ranges.extend(self.row_field(value, needs)?.rows);
            return Some(());
        }
        let is_simple = matches!(data.def, Def::Binary(_) | Def::Cast(_) | Def::Compare(_) | Def::Freeze)
            && data.ty != Type::Other;
        let deeper = depth.checked_sub(1).filter(|_| is_simple)?;
        data.operands.iter().try_for_each(|&operand| {
            self.is_in_scope(operand, data.block)?;
            self.fields_of(operand, deeper, ranges, needs)
        })
    }

    /// A load from a table whose entries hold pointers, at an offset that one counter steps through.
    fn row_field(&mut self, load: Value, needs: &mut Needs) -> Option<HoistedLoad> {
        let function = self.function;
        let (base, offset) = self.table_entry(load, needs).filter(|_| !self.has_opaque_writes())?;
        let &[counter] = &counters(&Cond::NonNegative(offset.clone()))[..] else { return None };
        offset.stride(counter)?.as_constant()?;
        let pointers =
            self.region.instructions(function).filter(|&value| function[value].ty == Type::Pointer);
        pointers.into_iter().find(|&other| {
            self.table_entry(other, &mut Needs::new()).is_some_and(|(table, _)| table == base)
        })?;

        let block = function[load].block?;
        let reached = self.reached(load)?;
        let domain = self.domains.blocks[&block].intersect(&self.domains.context).and(&reached);
        let range = range(&counter.into(), &domain).ok()??;
        let rows = RowRange { counter, first: range.low, last: range.high };
        // [params] -> { [counter] }: the rows that the original visits with the other loops at their start.
        let visited = domain.and(&self.first_iteration(block, Some(counter))).project_onto(&[counter]);
        let scanned = self
            .domains
            .context
            .and(&Cond::all([reached.clone(), Cond::between(&rows.first, counter, &rows.last)]));
        let starts_first = domain
            .and(&self.first_iteration(block, None))
            .implies(&Cond::equal(counter, &rows.first))
            .ok()?;
        if !starts_first || !scanned.is_subset(&visited).ok()? {
            return None;
        }
        let field =
            HoistedLoad { base, offset, reached: Some((self.region.place(load), reached)), rows: Some(rows) };
        self.params.loads.insert(load, field.clone());
        needs.insert(Need::Unchanged(load));
        Some(field)
    }

    /// The address of a load inside the nest that changes from one iteration to another.
    fn table_entry(&mut self, load: Value, needs: &mut Needs) -> Option<(Param, Poly)> {
        let data = &self.function[load];
        let is_candidate =
            self.rows == Rows::Scanned && self.region.defines(load) && matches!(data.def, Def::Load { .. });
        data.ty.bytes().filter(|_| is_candidate)?;
        self.address(data.operands[0], data.block, needs).filter(|(_, offset)| !offset.is_invariant())
    }
}
