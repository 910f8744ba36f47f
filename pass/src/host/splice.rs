//! Connecting fast paths to the function. This is the only place where existing IR changes.
//!
//! All fast paths are first built as blocks that nothing branches to. They use the original's
//! values, also where an earlier nest's fast path will bypass those. Splicing then redirects the
//! entries, and repairs every such use in one general step.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use inkwell::basic_block::BasicBlock;
use inkwell::llvm_sys::core::*;
use inkwell::values::AsValueRef;
use itertools::Itertools;

use super::raw::{self, BlockHandle, Handle, llvm};
use super::{Builder, Source, Val, metadata, ssa};
use crate::ir::{Block, Def, Edge, Function, Value};
use crate::region::{Item, Region, RegionLoop};
use crate::target::Architecture;

/// One nest's guard and fast path, built but not yet reachable.
pub struct Splice<'ctx> {
    pub guard: BasicBlock<'ctx>,
    /// Branches to the original nest. `None` if the guard cannot fail.
    pub fallback: Option<BasicBlock<'ctx>>,
    pub copy: BlockCopy,
}

/// How new blocks and values stand in for those of a region.
#[derive(Default)]
pub struct BlockCopy {
    blocks: BTreeMap<Block, BlockHandle>,
    values: BTreeMap<Value, Handle>,
    /// The block that enters the copy of the header, if the header is copied.
    preheader: Option<BlockHandle>,
    /// For a latch of the region, an empty block on the back edge of its copy.
    back_edges: BTreeMap<Block, BlockHandle>,
}

/// A loop of a few instructions runs up to half as long again if it straddles a line of this size.
const FETCH_BYTES: u32 = 64;

impl BlockCopy {
    /// Ends the builder's block as if it were the region's exit, with these live-out values.
    pub fn leave<'ctx>(builder: &Builder<'_, 'ctx>, region: &Region, results: &[Val<'ctx>]) -> Self {
        builder.jump(builder.source.block(region.exit.to));
        let values =
            region.live_outs.iter().copied().zip(results.iter().map(AsValueRef::as_value_ref)).collect();
        Self {
            blocks: [(region.exit.from, builder.current().as_mut_ptr())].into(),
            values,
            ..Self::default()
        }
    }

    /// Goes on from the builder's block with a copy of the region that has only `edges`.
    /// The values in `known` are not computed again.
    pub fn of_region<'ctx>(
        builder: &Builder<'_, 'ctx>,
        function: &Function,
        region: &Region,
        edges: &BTreeSet<Edge>,
        known: &BTreeMap<Value, Val<'ctx>>,
    ) -> Self {
        let handles = &builder.source.handles;
        let running = region
            .blocks
            .iter()
            .copied()
            .filter(|&block| edges.iter().any(|edge| edge.from == block))
            .collect_vec();
        let blocks: BTreeMap<_, _> = running
            .iter()
            .map(|&block| (block, builder.block(&format!("{}.fast", function[block].name))))
            .collect();
        let preheader = Some(builder.current().as_mut_ptr());
        builder.jump(blocks[&region.root.header]);

        let target = |to: Block| blocks.get(&to).copied().unwrap_or_else(|| builder.source.block(to));
        let mut values: BTreeMap<Value, Handle> =
            known.iter().map(|(&value, new)| (value, new.as_value_ref())).collect();
        let mut renamed: HashMap<Handle, Handle> =
            values.iter().map(|(&value, &new)| (handles.values[value], new)).collect();
        renamed.extend(blocks.iter().map(|(&old, new)| {
            llvm!((LLVMBasicBlockAsValue(handles.blocks[old]), LLVMBasicBlockAsValue(new.as_mut_ptr())))
        }));
        let frozen = region.frozen(function);
        for &block in &running {
            builder.enter(blocks[&block]);
            let kept = function.edges_from(block).filter(|edge| edges.contains(edge)).collect_vec();
            for &value in function[block].instructions.iter().filter(|value| !known.contains_key(value)) {
                let old = handles.values[value];
                builder.locate(old);
                let new = match (&function[value].def, &kept[..]) {
                    (Def::Phi(_), _) => {
                        llvm!(LLVMBuildPhi(builder.inner.as_mut_ptr(), LLVMTypeOf(old), c"".as_ptr()))
                    }
                    (Def::Branch, &[only]) if function.edges_from(block).count() > 1 => {
                        builder.jump(target(only.to));
                        continue;
                    }
                    (Def::Binary(_) | Def::Cast(_) | Def::Compare(_), _) if frozen.contains(&value) => {
                        let operand = |old: &Value| {
                            values
                                .get(old)
                                .map_or_else(|| builder.source.value(*old), |&new| llvm!(Val::new(new)))
                        };
                        builder
                            .redo(
                                function,
                                value,
                                &function[value].operands.iter().map(operand).collect_vec(),
                            )
                            .as_value_ref()
                    }
                    _ => {
                        let new = llvm!(LLVMInstructionClone(old));
                        for (index, operand) in raw::operands(new).iter().enumerate() {
                            renamed
                                .get(operand)
                                .into_iter()
                                .for_each(|&renamed| llvm!(LLVMSetOperand(new, index as u32, renamed)));
                        }
                        llvm!(LLVMInsertIntoBuilder(builder.inner.as_mut_ptr(), new));
                        new
                    }
                };
                values.insert(value, new);
                renamed.insert(old, new);
            }
        }
        let mut back_edges = BTreeMap::new();
        for this in region.root.nest().into_iter().filter(|this| is_top_tested(function, this, edges)) {
            let (latch, header) = (blocks[&this.latch].as_mut_ptr(), blocks[&this.header]);
            let back = builder.block("polyguard.back");
            builder.enter(back);
            builder.locate(raw::terminator(latch));
            builder.jump(header);
            metadata::move_loop(raw::terminator(latch), raw::terminator(back.as_mut_ptr()));
            for index in raw::successors(latch).into_iter().positions(|to| to == header.as_mut_ptr()) {
                llvm!(LLVMSetSuccessor(raw::terminator(latch), index as u32, back.as_mut_ptr()));
            }
            back_edges.insert(this.latch, (this.header, back.as_mut_ptr()));
        }
        for (&to, phi) in running.iter().flat_map(|block| function.phis(*block).map(move |phi| (block, phi)))
        {
            let incoming = function.incoming(phi).filter(|&(from, _)| edges.contains(&Edge { from, to }));
            let entry = |(from, value)| {
                let back = back_edges.get(&from).filter(|&&(header, _)| header == to);
                (
                    back.map_or(blocks[&from].as_mut_ptr(), |&(_, back)| back),
                    values.get(&value).copied().unwrap_or(handles.values[value]),
                )
            };
            raw::add_incoming(values[&phi], incoming.map(entry));
        }
        Self {
            blocks: blocks.into_iter().map(|(old, new)| (old, new.as_mut_ptr())).collect(),
            values,
            preheader,
            back_edges: back_edges.into_iter().map(|(latch, (_, back))| (latch, back)).collect(),
        }
    }

    /// Marks the copy of a loop, if there is one.
    fn mark(&self, function: &Function, this: &RegionLoop, architecture: Architecture) {
        let Some(latch) = self.preheader.and(self.blocks.get(&this.latch)) else { return };
        let latch = self.back_edges.get(&this.latch).unwrap_or(latch);
        let forks = |block| self.blocks.get(block).is_some_and(|&copy| raw::successors(copy).len() > 1);
        let branches = this.body.iter().filter(|item| matches!(item, Item::Block(block) if forks(block)));
        // A loop that keeps a branch on data mostly stays scalar, and so gains less than a straddle costs.
        let is_tight = this.inner_loops().next().is_none() && branches.count() > 1;
        let stays_scalar = this.has_narrow_count(function)
            || (architecture.splits_fused_sums() && this.has_fused_sum(function));
        let hints = [
            stays_scalar.then_some(("llvm.loop.isvectorized", Some(1))),
            is_tight.then_some(("llvm.loop.align", Some(FETCH_BYTES))),
        ];
        metadata::mark_loop(raw::terminator(*latch), &hints.into_iter().flatten().collect_vec());
    }
}

/// Whether the copy of an innermost loop tests its bound at the top, and leaves early at the bottom.
///
/// LLVM rotates no loop whose latch has an exit. With an empty latch it rotates the copy, as it would
/// have the same source without checks.
fn is_top_tested(function: &Function, this: &RegionLoop, edges: &BTreeSet<Edge>) -> bool {
    let is_fork = |block| function.edges_from(block).filter(|edge| edges.contains(edge)).count() == 2;
    this.inner_loops().next().is_none()
        && this.header != this.latch
        && this.exits.iter().all(|exit| exit.from == this.header)
        && edges.contains(&Edge { from: this.latch, to: this.header })
        && is_fork(this.header)
        && is_fork(this.latch)
}

impl<'ctx> Source<'ctx> {
    pub fn splice(mut self, function: &Function, splices: &[(&Region, Splice<'ctx>)]) {
        for (region, splice) in splices {
            self.join_exits(function, region, &splice.copy);
        }
        for (region, splice) in splices {
            self.redirect_entry(function, &region.root, splice);
        }
        for (region, Splice { copy, .. }) in splices {
            let originals: HashSet<BlockHandle> =
                region.blocks.iter().map(|&block| self.handles.blocks[block]).collect();
            let copies: HashSet<BlockHandle> = copy.blocks.values().copied().collect();
            for value in region.instructions(function) {
                let old = self.handles.values[value];
                // A value without a copy is not live on the fast path.
                let new = || copy.values.get(&value).copied().unwrap_or_else(|| raw::poison(old));
                ssa::repair(self.machine.prepend, old, |block| {
                    originals.contains(&block).then_some(old).or_else(|| copies.contains(&block).then(new))
                });
            }
            for this in region.root.nest() {
                // The guard moves the original's code, and must not leave it in a worse place.
                let alignment =
                    this.inner_loops().next().is_none().then_some(("llvm.loop.align", Some(FETCH_BYTES)));
                metadata::mark_loop(raw::terminator(self.handles.blocks[this.latch]), alignment.as_slice());
                copy.mark(function, this, self.architecture());
            }
        }
        if splices.iter().any(|(_, splice)| splice.fallback.is_none()) {
            self.remove_unreachable();
        }
    }

    /// Tells the phis behind the region about the fast path's edges.
    fn join_exits(&self, function: &Function, region: &Region, copy: &BlockCopy) {
        for edge in region.dead_ends.iter().chain([&region.exit]) {
            let Some(&from) = copy.blocks.get(&edge.from) else { continue };
            let count =
                raw::successors(from).iter().filter(|&&to| to == self.handles.blocks[edge.to]).count();
            for phi in function.phis(edge.to) {
                let (_, value) = function
                    .incoming(phi)
                    .find(|&(block, _)| block == edge.from)
                    .expect("a phi has an entry for each edge");
                raw::add_incoming(
                    self.handles.values[phi],
                    std::iter::repeat_n((from, self.handles.values[value]), count),
                );
            }
        }
    }

    /// Sends every edge into the nest to its guard.
    fn redirect_entry(&mut self, function: &Function, root: &RegionLoop, splice: &Splice) {
        let (header, latch, guard) =
            (self.handles.blocks[root.header], self.handles.blocks[root.latch], splice.guard.as_mut_ptr());
        let fallback = splice.fallback.map(|block| block.as_mut_ptr());
        for from in raw::predecessors(header)
            .into_iter()
            .unique()
            .filter(|&from| from != latch && Some(from) != fallback)
        {
            for index in raw::successors(from).into_iter().positions(|to| to == header) {
                llvm!(LLVMSetSuccessor(raw::terminator(from), index as u32, guard));
            }
        }
        let mut firsts = Vec::new();
        for phi in function.phis(root.header) {
            let old = self.handles.values[phi];
            let (again, entering): (Vec<_>, Vec<_>) =
                raw::incoming(old).into_iter().partition(|&(from, _)| from == latch);
            let first = raw::new_phi(self.machine.prepend, guard, old);
            raw::add_incoming(first, entering);
            if let Some(preheader) = splice.copy.preheader {
                raw::add_incoming(splice.copy.values[&phi], [(preheader, first)]);
            }
            self.handles.values[phi] = raw::rebuild_phi(
                self.machine.prepend,
                old,
                fallback.map(|from| (from, first)).into_iter().chain(again).collect(),
            );
            firsts.push(first);
        }
        ssa::remove_trivial(firsts);
    }

    fn remove_unreachable(&self) {
        let blocks = raw::blocks(self.function.as_value_ref()).collect_vec();
        let (mut reachable, mut pending) = (HashSet::new(), vec![blocks[0]]);
        while let Some(block) = pending.pop() {
            if reachable.insert(block) {
                pending.extend(raw::successors(block));
            }
        }
        let (live, dead): (Vec<_>, Vec<_>) = blocks.into_iter().partition(|block| reachable.contains(block));
        for phi in live.into_iter().flat_map(raw::phis) {
            let (kept, lost): (Vec<_>, Vec<_>) =
                raw::incoming(phi).into_iter().partition(|(from, _)| reachable.contains(from));
            if !lost.is_empty() {
                raw::rebuild_phi(self.machine.prepend, phi, kept);
            }
        }
        raw::erase_blocks(&dead);
    }
}
