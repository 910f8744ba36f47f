//! One loop for each dimension of a `CartesianIndices`.
//!
//! Julia steps all indices in one loop, whose latch selects between the first index's next value and
//! its start. Here the latch branches on that choice instead. Each way gets a copy of what follows from
//! the choice, which is then a constant. One way leaves the outer indices as they are, and LLVM makes
//! an inner loop of it.

use std::collections::HashMap;

use inkwell::llvm_sys::core::*;
use itertools::Itertools;

use crate::host::raw::{self, Handle, llvm};
use crate::host::read::{Handles, read};
use crate::ir::{Block, Def, Function, Value};
use crate::region::Cfg;

/// Splits one level off each such loop. Returns whether there was any.
pub fn unfold(handle: Handle) -> bool {
    let (function, handles) = read(handle);
    let cfg = Cfg::new(&function);
    let mut has_changed = false;
    for data in cfg.loops.values() {
        let &[latch] = &data.latches[..] else { continue };
        let next = |phi| Some((phi, function.incoming(phi).find(|&(from, _)| from == latch)?.1));
        let wraps = |(phi, next): (Value, Value)| {
            let choice = *function[next].operands.first().filter(|_| function[next].def == Def::Select)?;
            let is_own_test =
                matches!(function[choice].def, Def::Compare(_)) && function[choice].operands.contains(&phi);
            let followers = followers(&function, latch, choice);
            let decides_exit =
                function[function.terminator(latch)].operands.iter().any(|cond| followers.contains(cond));
            (is_own_test && decides_exit).then_some((choice, followers))
        };
        if let Some((choice, followers)) = function.phis(data.header).filter_map(next).find_map(wraps) {
            split(handle, &handles, latch, choice, &followers);
            has_changed = true;
            // The phis that the split has rebuilt may belong to other loops.
            break;
        }
    }
    has_changed
}

/// The pure instructions of a block that follow from `choice`, in order.
fn followers(function: &Function, block: Block, choice: Value) -> Vec<Value> {
    let mut found = vec![choice];
    for &value in &function[block].instructions {
        if function[value].def.is_pure()
            && function[value].operands.iter().any(|operand| found.contains(operand))
        {
            found.push(value);
        }
    }
    found.split_off(1)
}

fn split(function: Handle, handles: &Handles, latch: Block, choice: Value, followers: &[Value]) {
    let (latch, choice) = (handles.blocks[latch], handles.values[choice]);
    let (branch, successors) = (raw::terminator(latch), raw::successors(latch));
    let context = llvm!(LLVMGetTypeContext(LLVMTypeOf(choice)));
    let ways = [1, 0].map(|truth| {
        let way = llvm!(LLVMAppendBasicBlockInContext(context, function, c"".as_ptr()));
        let mut copies = HashMap::from([(choice, llvm!(LLVMConstInt(LLVMTypeOf(choice), truth, 0)))]);
        let builder = llvm!(LLVMCreateBuilderInContext(context));
        llvm!(LLVMPositionBuilderAtEnd(builder, way));
        for original in followers.iter().map(|&value| handles.values[value]).chain([branch]) {
            let copy = llvm!(LLVMInstructionClone(original));
            for (index, operand) in raw::operands(original).iter().enumerate() {
                llvm!(LLVMSetOperand(copy, index as u32, *copies.get(operand).unwrap_or(operand)));
            }
            llvm!(LLVMInsertIntoBuilder(builder, copy));
            copies.insert(original, copy);
        }
        llvm!(LLVMDisposeBuilder(builder));
        (way, copies)
    });
    for phi in successors.into_iter().unique().flat_map(raw::phis) {
        let entries = raw::incoming(phi).into_iter().flat_map(|(from, value)| match from == latch {
            true => ways.iter().map(|(way, copies)| (*way, *copies.get(&value).unwrap_or(&value))).collect(),
            false => vec![(from, value)],
        });
        raw::rebuild_phi(crate::host::machine::prepend, phi, entries.collect());
    }
    raw::build_before(branch, |builder| llvm!(LLVMBuildCondBr(builder, choice, ways[0].0, ways[1].0)));
    llvm!(LLVMInstructionEraseFromParent(branch));
}
