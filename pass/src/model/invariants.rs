//! Values inside a nest that the guard can compute before it, loads of lengths and pointers included.
//!
//! A load is hoisted on two conditions. First, no write in the nest reaches it; the guard tests
//! that. Second, performing it early cannot fault: either its address is readable in any case, or the
//! original performs it in the first iteration of every loop around it, and the guard has by then
//! proved that all earlier checks pass.

use itertools::Itertools;

use super::params::HoistedLoad;
use super::symbols::{Need, Needs, Symbols};
use crate::ir::{Block, CallKind, Def, Function, Sign, Type, Value};
use crate::math::{Cond, Counter, Param, Poly, SetExt};

impl Symbols<'_> {
    pub(super) fn stand_in(&self, value: Value) -> Value {
        self.params.stand_ins.get(&value).copied().unwrap_or(value)
    }

    /// `Some` if the value is the same in every iteration, and the guard can compute it.
    pub(super) fn invariant(&mut self, value: Value, needs: &mut Needs) -> Option<()> {
        if !self.region.defines(value) {
            return Some(());
        }
        self.memoised(value, needs, |memo| &mut memo.invariants, Self::compute_invariant)
    }

    fn compute_invariant(&mut self, value: Value, needs: &mut Needs) -> Option<()> {
        let data = &self.function[value];
        let is_plain = |value: Value| self.function[value].ty != Type::Other;
        if !is_plain(value) || !data.operands.iter().all(|&operand| is_plain(operand)) {
            return None;
        }
        match data.def {
            Def::Load { invariant, .. } => self.hoist(value, invariant, needs),
            Def::Phi(_) => self.same_on_every_edge(value, needs),
            Def::Call { kind: CallKind::Pure, .. } => None,
            _ if data.def.is_pure() => {
                data.operands.iter().try_for_each(|&operand| self.invariant(operand, needs))
            }
            _ => None,
        }
    }

    /// A phi of reloads, as load PRE leaves them. The guard tests that they are all equal.
    fn same_on_every_edge(&mut self, phi: Value, needs: &mut Needs) -> Option<()> {
        const MAX_VALUES: usize = 16;
        let function = self.function;
        let width = function[phi].ty.int_width()?;
        let (mut seen, mut sources) = (vec![phi], Vec::new());
        let mut index = 0;
        while let Some(&value) = seen.get(index).filter(|_| seen.len() <= MAX_VALUES) {
            if self.region.defines(value) && matches!(function[value].def, Def::Phi(_)) {
                seen = seen
                    .iter()
                    .copied()
                    .chain(self.live_incoming(value).map(|(_, each)| each))
                    .unique()
                    .collect();
            } else {
                sources.push(value);
            }
            index += 1;
        }
        // A value from outside must be one that the guard can use, whichever way it is reached.
        let is_available = |&value: &Value| {
            self.region.defines(value)
                || function[value]
                    .block
                    .is_none_or(|block| self.cfg.dominates(block, self.region.root.header))
        };
        let first = *sources
            .iter()
            .min_by_key(|&&source| self.region.defines(source))
            .filter(|_| index == seen.len())?;
        if !sources
            .iter()
            .all(|source| is_available(source) && is_alike(function, *source, first, MAX_LIKENESS_DEPTH))
        {
            return None;
        }
        let params: Vec<Param> = sources
            .iter()
            .map(|&source| self.leaf(source, width, Sign::Signed, needs))
            .collect::<Option<_>>()?;
        needs.extend(params.iter().tuple_windows().map(|(&a, &b)| Need::Holds(Cond::equal(a, b))));
        self.params.stand_ins.insert(phi, self.stand_in(first));
        Some(())
    }

    pub(super) fn has_opaque_writes(&self) -> bool {
        self.region.instructions(self.function).any(|value| self.function[value].def.is_opaque())
    }

    fn hoist(&mut self, load: Value, is_constant: bool, needs: &mut Needs) -> Option<()> {
        let function = self.function;
        if !is_constant && self.has_opaque_writes() {
            return None;
        }
        let pointer = function[load].operands[0];
        let is_twin = |other: Value| {
            matches!(function[other].def, Def::Load { .. }) && function[other].ty == function[load].ty
        };
        let twins = function[pointer]
            .users
            .iter()
            .copied()
            .filter(|&user| self.region.defines(user) && is_twin(user));
        let first = twins.min_by_key(|&twin| self.region.place(twin))?;

        self.invariant(pointer, needs)?;
        let mut assumed = Needs::new();
        let (base, offset) = self.address(pointer, function[first].block, &mut assumed)?;
        // An offset that rests on an assumption says nothing about an address before that is tested.
        let is_certain = assumed.iter().all(|need| matches!(need, Need::Unchanged(_)));
        needs.extend(assumed);
        if !offset.is_invariant() {
            return None;
        }
        let place = self.region.place(first);
        let earlier = self.params.loads.iter().find(|&(&other, hoisted)| {
            let is_in_time = hoisted.reached.as_ref().is_none_or(|&(from, _)| from <= place);
            hoisted.base == base && hoisted.offset == offset && is_twin(other) && is_in_time
        });
        let chosen = match earlier {
            Some((&other, _)) => other,
            None => {
                let reached = if (is_certain && self.is_in_object(first, base, &offset))
                    || self.is_loaded_on_entry(first)
                {
                    None
                } else {
                    Some((place, self.reached(first)?))
                };
                self.params.loads.insert(first, HoistedLoad { base, offset, reached, rows: None });
                first
            }
        };
        if chosen != load {
            self.params.stand_ins.insert(load, chosen);
        }
        needs.insert(Need::Unchanged(chosen));
        // The guard computes the address from the operand of the load that it performs.
        self.address(function[chosen].operands[0], function[chosen].block, needs)?;
        self.invariant(function[chosen].operands[0], needs)
    }

    fn is_in_object(&self, load: Value, base: Param, offset: &Poly) -> bool {
        let function = self.function;
        let size = match function[self.params.data[base].value].def {
            Def::Argument { dereferenceable, .. } | Def::Global { dereferenceable, .. } => {
                i128::from(dereferenceable)
            }
            _ => 0,
        };
        let end = offset.as_constant().filter(|&start| start >= 0).zip(function[load].ty.bytes());
        end.is_some_and(|(start, bytes)| start + bytes <= size)
    }

    /// Whether the same load runs on the straight way into the nest, with no call after it.
    fn is_loaded_on_entry(&self, load: Value) -> bool {
        const MAX_BLOCKS: usize = 16;
        let function = self.function;
        let root = &self.region.root;
        let way_in = std::iter::successors(Some(root.header), |&block| {
            function[block].predecessors.iter().copied().filter(|&from| from != root.latch).exactly_one().ok()
        });
        way_in
            .skip(1)
            .take(MAX_BLOCKS)
            .flat_map(|block| function[block].instructions.iter().rev().map(|&value| &function[value]))
            .take_while(|data| !data.def.is_opaque() && data.def != Def::Invoke)
            .any(|data| {
                matches!(data.def, Def::Load { .. })
                    && data.operands == function[load].operands
                    && data.ty == function[load].ty
            })
    }

    /// That every loop around a block is in its first iteration, but for the one that counts `except`.
    pub(super) fn first_iteration(&self, block: Block, except: Option<Counter>) -> Cond {
        let counters =
            self.cfg.enclosing(block).map_while(|each| self.domains.counter_of.get(&each).copied());
        let others = counters.filter(|&counter| Some(counter) != except);
        Cond::all(others.map(|counter| Cond::equal(counter, &self.domains.counters[counter].start)))
    }

    /// When the original performs `load` in the first iteration of every loop around it.
    pub(super) fn reached(&self, load: Value) -> Option<Cond> {
        let function = self.function;
        let block = function[load].block?;
        let mut earlier = self.region.instructions(function).take_while(|&value| value != load);
        if !self.domains.exact.contains(&block) || earlier.any(|value| function[value].def.is_opaque()) {
            return None;
        }
        let first = self.first_iteration(block, None);
        // [params] -> { : the block's domain holds the first iteration }
        let reached = self.domains.blocks.get(&block)?.and(&first).params();
        self.domains.inhabited(&reached).ok()??.to_cond().ok()
    }
}

const MAX_LIKENESS_DEPTH: usize = 5;

/// Whether two values are the same computation on the same addresses.
fn is_alike(function: &Function, a: Value, b: Value, depth: usize) -> bool {
    let (x, y) = (&function[a], &function[b]);
    let is_same_step = match (&x.def, &y.def) {
        (Def::Load { .. }, Def::Load { .. }) => true,
        (one, other) => one == other && one.is_pure(),
    };
    let operands_are_alike =
        || x.operands.iter().zip(&y.operands).all(|(&a, &b)| is_alike(function, a, b, depth - 1));
    a == b || (depth > 0 && is_same_step && x.ty == y.ty && operands_are_alike())
}
