//! From the CFG to regions: loop nests with one entry and one normal exit.
//!
//! A checked nest has many exits, so it is no region to LLVM. Here each edge that leaves the nest,
//! other than its normal exit, is set aside as a *dead end*. What lies behind a dead end is never
//! looked at. With those edges gone, each loop's body is acyclic once its inner loops are collapsed,
//! and the region lists it in an order that respects control flow.

mod cfg;
mod dead_ends;

use std::collections::{BTreeMap, BTreeSet};

pub use cfg::{Cfg, Loop};
pub use dead_ends::Returning;
use itertools::Itertools;

use crate::ir::{Block, CallKind, Def, Edge, Function, Type, Value};
use crate::limits::Limit;
use crate::refusal::{Refusal, Result};

pub struct Region {
    pub root: RegionLoop,
    pub exit: Edge,
    pub dead_ends: Vec<Edge>,
    /// In program order.
    pub blocks: Vec<Block>,
    /// The values that the code after the normal exit uses.
    pub live_outs: Vec<Value>,
    /// The place of each instruction in program order.
    places: BTreeMap<Value, Place>,
}

/// A point in the text of a region. Each loop's body is one interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(pub usize);

pub struct RegionLoop {
    pub id: Loop,
    pub header: Block,
    pub latch: Block,
    /// The edges out of the loop that are no dead ends, in program order.
    pub exits: Vec<Edge>,
    /// The header comes first and the latch last.
    pub body: Vec<Item>,
}

pub enum Item {
    Block(Block),
    Loop(RegionLoop),
}

impl Region {
    pub fn new(function: &Function, cfg: &Cfg, returning: &Returning, nest: Loop) -> Result<Region> {
        let data = &cfg.loops[nest];
        Limit::Loops.check(data.size.loops)?;
        Limit::Instructions.check(data.size.instructions)?;

        let exit =
            returning.normal_exit(function, cfg, nest).ok_or(Refusal::UnknownTripCount(data.header))?;
        let root = structure(function, cfg, nest, vec![exit])?;
        let mut blocks = Vec::new();
        root.list_blocks(&mut blocks);
        let instructions = blocks.iter().flat_map(|&block| function[block].instructions.iter().copied());
        if let Some(pinned) = instructions.clone().find(|&value| is_pinned(&function[value].def)) {
            return Err(Refusal::Pinned(pinned));
        }
        // An `indirectbr` or `callbr` cannot be sent to the guard.
        let mut entries = function[data.header].predecessors.iter().map(|&from| function.terminator(from));
        if let Some(pinned) = entries.find(|&entry| matches!(function[entry].def, Def::Other { .. })) {
            return Err(Refusal::Pinned(pinned));
        }
        let places = instructions.enumerate().map(|(index, value)| (value, Place(index + 1))).collect();
        let dead_ends = cfg.exits(function, nest).into_iter().filter(|&edge| edge != exit).collect();
        let mut region = Region { root, exit, dead_ends, blocks, live_outs: Vec::new(), places };
        region.live_outs = region.find_live_outs(function, cfg);
        Ok(region)
    }

    pub fn defines(&self, value: Value) -> bool {
        self.places.contains_key(&value)
    }

    /// The place of one of the region's instructions.
    pub fn place(&self, instruction: Value) -> Place {
        self.places[&instruction]
    }

    pub fn instructions<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = Value> + 'a {
        self.blocks.iter().flat_map(|&block| function[block].instructions.iter().copied())
    }

    /// The integers that feed a `freeze`. The model takes them to wrap, so a copy of the region
    /// without its checks must not let them be poison, which `freeze` could turn into any index.
    pub fn frozen(&self, function: &Function) -> BTreeSet<Value> {
        let mut found = BTreeSet::new();
        for value in
            self.blocks.iter().rev().flat_map(|&block| function[block].instructions.iter().rev().copied())
        {
            let data = &function[value];
            if data.def == Def::Freeze || (found.contains(&value) && data.def.is_pure()) {
                found.extend(
                    data.operands.iter().filter(|&&operand| matches!(function[operand].ty, Type::Int(_))),
                );
            }
        }
        found
    }

    /// Whether, within the region, a value decides nothing but checks of the iteration that computes it.
    pub fn feeds_only_checks(&self, function: &Function, value: Value) -> bool {
        let is_check = |block: Block| {
            let onward = function.edges_from(block).filter(|edge| !self.dead_ends.contains(edge));
            onward.exactly_one().is_ok_and(|edge| edge != self.exit)
        };
        let (mut seen, mut pending) = (BTreeSet::new(), vec![value]);
        while let Some(value) = pending.pop() {
            for &user in function[value].users.iter().filter(|&&user| self.defines(user)) {
                let data = &function[user];
                match data.def {
                    Def::Branch if data.block.is_some_and(is_check) => {}
                    Def::Call { kind: CallKind::Hint, .. } => {}
                    _ if data.def.is_pure() => pending.extend(seen.insert(user).then_some(user)),
                    _ => return false,
                }
            }
        }
        true
    }

    fn find_live_outs(&self, function: &Function, cfg: &Cfg) -> Vec<Value> {
        let is_inside = |block| cfg.contains(self.root.id, block);
        // Walking back from a use meets the region at the edges across which the value is live.
        let crosses_exit = |mut pending: Vec<Block>| {
            let mut seen = BTreeSet::new();
            while let Some(block) = pending.pop() {
                if !is_inside(block) && seen.insert(block) {
                    if block == self.exit.to {
                        return true;
                    }
                    pending.extend(&function[block].predecessors);
                }
            }
            false
        };
        let is_live_out = |&value: &Value| {
            let mut places_of_use = Vec::new();
            for &user in function[value].users.iter().filter(|&&user| !self.defines(user)) {
                let to = function[user].block.expect("a user is an instruction");
                if !matches!(function[user].def, Def::Phi(_)) {
                    places_of_use.push(to);
                }
                for (from, _) in function.incoming(user).filter(|&(_, incoming)| incoming == value) {
                    if (Edge { from, to }) == self.exit {
                        return true;
                    }
                    places_of_use.push(from);
                }
            }
            crosses_exit(places_of_use)
        };
        let reaches_exit =
            |&value: &Value| function[value].block.is_some_and(|b| cfg.dominates(b, self.exit.from));
        self.instructions(function).filter(reaches_exit).filter(is_live_out).collect()
    }
}

impl RegionLoop {
    /// This loop and all the loops inside it.
    pub fn nest(&self) -> Vec<&RegionLoop> {
        std::iter::once(self).chain(self.inner_loops().flat_map(RegionLoop::nest)).collect()
    }

    /// Whether an exit counts in a type that the trip count times a stride could overflow.
    ///
    /// LLVM 22 computes that product in the counter's type, and then misses dependences. The checks
    /// keep the original from being vectorised, so only a copy without them would be miscompiled.
    pub fn has_narrow_count(&self, function: &Function) -> bool {
        let mut pending: Vec<Value> = self
            .exits
            .iter()
            .filter_map(|&exit| function.edge_condition(exit))
            .map(|(cond, _)| cond)
            .collect();
        let mut seen = BTreeSet::new();
        while let Some(value) = pending.pop() {
            let data = &function[value];
            if let Def::Compare(_) = data.def {
                // With 32 bits, only a constant count lets LLVM think that it has a proof.
                let is_constant = data.operands.iter().any(|&operand| function.int(operand).is_some());
                if matches!(function[data.operands[0]].ty, Type::Int(width) if width < 32 || (width < 64 && is_constant))
                {
                    return true;
                }
            } else if data.ty == Type::Int(1) && data.def.is_pure() && seen.insert(value) {
                pending.extend(&data.operands);
            }
        }
        false
    }

    /// Whether an `fmuladd` adds to what an earlier iteration may have computed, in a register or at a
    /// fixed address.
    pub fn has_fused_sum(&self, function: &Function) -> bool {
        let mut blocks = Vec::new();
        self.list_blocks(&mut blocks);
        let is_inside = |value: Value| function[value].block.is_some_and(|block| blocks.contains(&block));
        let is_carried = |addend: Value| match function[addend].def {
            Def::Load { .. } => !is_inside(function[addend].operands[0]),
            Def::Phi(_) => true,
            _ => function.is_fused(addend),
        };
        let mut instructions = blocks.iter().flat_map(|&block| &function[block].instructions);
        instructions.any(|&value| function.is_fused(value) && is_carried(function[value].operands[2]))
    }

    fn list_blocks(&self, blocks: &mut Vec<Block>) {
        for item in &self.body {
            match item {
                Item::Block(block) => blocks.push(*block),
                Item::Loop(inner) => inner.list_blocks(blocks),
            }
        }
    }

    pub fn inner_loops(&self) -> impl Iterator<Item = &RegionLoop> {
        self.body.iter().filter_map(|item| if let Item::Loop(inner) = item { Some(inner) } else { None })
    }
}

fn is_pinned(def: &Def) -> bool {
    matches!(
        def,
        Def::Invoke
            | Def::Alloca
            | Def::Other { copyable: false }
            | Def::Call { kind: CallKind::Opaque { copyable: false }, .. }
    )
}

fn structure(function: &Function, cfg: &Cfg, id: Loop, exits: Vec<Edge>) -> Result<RegionLoop> {
    let data = &cfg.loops[id];
    let unstructured = || Refusal::Unstructured(data.header);
    let &[latch] = &data.latches[..] else { return Err(unstructured()) };
    if cfg.innermost(latch) != Some(id) {
        return Err(unstructured());
    }

    let mut body: Vec<(Block, Item)> =
        data.own_blocks.iter().map(|&block| (block, Item::Block(block))).collect();
    for &child in &data.children {
        let exits = cfg.exits(function, child).into_iter().filter(|edge| cfg.contains(id, edge.to)).collect();
        body.push((cfg.loops[child].header, Item::Loop(structure(function, cfg, child, exits)?)));
    }
    body.sort_by_key(|&(first, _)| cfg.rank(first));

    for (first, item) in &body {
        let edges = match item {
            Item::Block(block) => function.edges_from(*block).collect(),
            Item::Loop(inner) => inner.exits.clone(),
        };
        let goes_back = |edge: &Edge| edge.to != data.header && cfg.rank(edge.to) <= cfg.rank(*first);
        if edges.iter().any(|edge| cfg.contains(id, edge.to) && goes_back(edge)) {
            return Err(unstructured());
        }
    }
    // A `break` out of two loops at once would end the middle loop from inside the inner one.
    if exits.iter().any(|edge| cfg.innermost(edge.from) != Some(id)) {
        return Err(unstructured());
    }
    Ok(RegionLoop {
        id,
        header: data.header,
        latch,
        exits,
        body: body.into_iter().map(|(_, item)| item).collect(),
    })
}
