//! Moving the index tuples of bounds errors out of the loops.
//!
//! Julia stores the indices of each access in a stack slot that only the throwing block reads. A store
//! that dominates that block can move there. Its operands dominate it, so they cannot be computed anew
//! on the way from its last run to the block, and it stores what it would have.

use inkwell::llvm_sys::core::*;
use itertools::Itertools;

use crate::host::raw::{self, Handle, llvm};
use crate::host::read::read;
use crate::ir::{Def, Function, Value};
use crate::region::Cfg;

pub fn sink(handle: Handle) {
    let (function, handles) = read(handle);
    let cfg = Cfg::new(&function);
    let is_cast = |value: Value| !llvm!(LLVMIsAAddrSpaceCastInst(handles.values[value])).is_null();
    for slot in function.values.keys().filter(|&value| function[value].def == Def::Alloca) {
        let (stores, readers) = uses(&function, slot, &is_cast);
        let block = |value: &Value| function[*value].block.expect("a user is an instruction");
        let Ok(dead_end) = readers.iter().map(block).all_equal_value() else { continue };
        let can_move = |store: &Value| block(store) != dead_end && cfg.dominates(block(store), dead_end);
        if function[function.terminator(dead_end)].def != Def::Unreachable || !stores.iter().all(can_move) {
            continue;
        }
        let first = function[dead_end].instructions[function.phis(dead_end).count()];
        let place = |store: &Value| {
            (
                cfg.rank(block(store)),
                function[block(store)].instructions.iter().position(|each| each == store),
            )
        };
        for store in stores.into_iter().sorted_by_key(place).map(|store| handles.values[store]) {
            llvm!(LLVMInstructionRemoveFromParent(store));
            raw::insert_before(handles.values[first], store);
        }
    }
}

/// The stores into a slot, and all else that uses its address.
fn uses(function: &Function, slot: Value, is_cast: &dyn Fn(Value) -> bool) -> (Vec<Value>, Vec<Value>) {
    let (mut stores, mut others, mut addresses) = (Vec::new(), Vec::new(), vec![slot]);
    while let Some(address) = addresses.pop() {
        for &user in &function[address].users {
            match function[user].def {
                Def::Store { .. } if function[user].operands[0] != address => stores.push(user),
                Def::Offset { .. } => addresses.push(user),
                _ if is_cast(user) => addresses.push(user),
                _ => others.push(user),
            }
        }
    }
    (stores, others)
}
