//! Restoring SSA form once a value has several definitions.

use std::collections::{HashMap, HashSet};

use inkwell::llvm_sys::core::LLVMSetOperand;
use itertools::Itertools;

use super::raw::{self, BlockHandle, Handle, llvm};

/// Makes each use of `value` see the definition that reaches it.
///
/// `at_end` gives the definition that holds at the end of a block, for the blocks that have their
/// own. Uses in those blocks stay as they are, and every path to another use passes through one.
pub fn repair(prepend: raw::Prepend, value: Handle, at_end: impl Fn(BlockHandle) -> Option<Handle>) {
    let mut uses = Vec::new();
    for user in raw::users(value).into_iter().unique() {
        let incoming = if raw::is_phi(user) { raw::incoming(user) } else { Vec::new() };
        for index in raw::operands(user).into_iter().positions(|operand| operand == value) {
            uses.push((user, index, incoming.get(index).map_or(raw::parent(user), |&(from, _)| from)));
        }
    }

    // Each block on the way back to a definition gets a phi, and most of these then prove trivial.
    let mut phis: HashMap<BlockHandle, Handle> = HashMap::new();
    let mut order = Vec::new();
    let mut pending = uses.iter().map(|&(_, _, block)| block).collect_vec();
    while let Some(block) = pending.pop() {
        if at_end(block).is_none() && !phis.contains_key(&block) {
            phis.insert(block, raw::new_phi(prepend, block, value));
            order.push(block);
            pending.extend(raw::predecessors(block));
        }
    }
    let reaching = |block| at_end(block).unwrap_or_else(|| phis[&block]);
    for &block in &order {
        raw::add_incoming(
            phis[&block],
            raw::predecessors(block).into_iter().map(|from| (from, reaching(from))),
        );
    }
    for (user, index, block) in uses {
        llvm!(LLVMSetOperand(user, index as u32, reaching(block)));
    }
    remove_trivial(order.iter().map(|block| phis[block]).collect());
}

/// Replaces each of these phis that merges just one value by that value.
pub fn remove_trivial(mut pending: Vec<Handle>) {
    let mut alive: HashSet<Handle> = pending.iter().copied().collect();
    while let Some(phi) = pending.pop() {
        if !alive.contains(&phi) {
            continue;
        }
        if let Ok(only) =
            raw::operands(phi).into_iter().filter(|&operand| operand != phi).unique().at_most_one()
        {
            alive.remove(&phi);
            pending.extend(raw::users(phi));
            raw::replace(phi, only.unwrap_or_else(|| raw::poison(phi)));
        }
    }
}

/// Erases the phis that only other such phis use. They would stop LLVM's vectoriser.
pub fn remove_dead_phis(function: Handle) {
    let phis = raw::blocks(function).flat_map(raw::phis).collect_vec();
    let mut live = HashSet::new();
    let mut pending =
        phis.iter().copied().filter(|&phi| !raw::users(phi).into_iter().all(raw::is_phi)).collect_vec();
    while let Some(phi) = pending.pop() {
        if live.insert(phi) {
            pending.extend(raw::operands(phi).into_iter().filter(|&operand| raw::is_phi(operand)));
        }
    }
    phis.into_iter().filter(|phi| !live.contains(phi)).for_each(|phi| raw::replace(phi, raw::poison(phi)));
}
