//! Plain pointers in place of those that Julia's collector tracks, within nests where it cannot run.
//!
//! The collector moves nothing, and runs only once each thread is at a safepoint. In a nest without
//! calls there is none. So it is enough that each object which the nest starts from is alive as the
//! nest begins; an empty `GC.@preserve` just before it sees to that.
//!
//! A dead end still needs tracked pointers, and computes them anew. That gives the same values, since a
//! nest that stores a reference is left alone.

use std::collections::{HashMap, HashSet};
use std::ffi::CStr;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMTypeKind};
use itertools::Itertools;

use crate::host::metadata;
use crate::host::raw::{self, BlockHandle, Handle, llvm, present};
use crate::host::read::{is_kind, read};
use crate::region::Cfg;

/// Julia's address space of whole objects. Pointers into objects have the spaces after it.
const TRACKED: u32 = 10;
const DERIVED: u32 = 11;

pub fn untrack(handle: Handle) {
    let (function, handles) = read(handle);
    let cfg = Cfg::new(&function);
    let mut pending = cfg.outermost.clone();
    while let Some(nest) = pending.pop() {
        let data = &cfg.loops[nest];
        let blocks =
            cfg.blocks(nest).sorted_by_key(|&block| cfg.rank(block)).map(|block| handles.blocks[block]);
        let instructions = blocks.clone().flat_map(raw::instructions).collect_vec();
        let entries = function[data.header].predecessors.iter().filter(|&&from| !cfg.contains(nest, from));
        match entries.exactly_one() {
            Ok(&preheader) if instructions.iter().copied().all(is_quiet) => {
                let before = raw::terminator(handles.blocks[preheader]);
                Nest { blocks: blocks.collect(), before, plain: HashMap::new() }.untrack(&instructions);
            }
            _ => pending.extend(&data.children),
        }
    }
}

fn space(value: Handle) -> Option<u32> {
    let ty = llvm!(LLVMTypeOf(value));
    is_kind(ty, LLVMTypeKind::LLVMPointerTypeKind).then(|| llvm!(LLVMGetPointerAddressSpace(ty)))
}

fn is_tracked(value: Handle) -> bool {
    space(value).is_some_and(|space| space >= TRACKED)
}

fn is(value: Handle, test: unsafe extern "C" fn(Handle) -> Handle) -> bool {
    !llvm!(test(value)).is_null()
}

fn callee(value: Handle) -> Option<String> {
    is(value, LLVMIsACallInst).then(|| raw::name(llvm!(LLVMGetCalledValue(value))))
}

/// `julia.gc_loaded(owner, data)` is `data`, as a pointer that keeps its owner alive.
fn is_loaded(value: Handle) -> bool {
    callee(value).as_deref() == Some("julia.gc_loaded")
}

/// Whether an instruction is no safepoint, changes no reference, and makes a tracked pointer only by a
/// step that can be repeated.
fn is_quiet(value: Handle) -> bool {
    let is_step = [LLVMIsAGetElementPtrInst, LLVMIsAAddrSpaceCastInst, LLVMIsALoadInst]
        .into_iter()
        .any(|test| is(value, test));
    let is_number = |value: Handle| {
        use LLVMTypeKind::*;
        let kinds = [LLVMIntegerTypeKind, LLVMHalfTypeKind, LLVMFloatTypeKind, LLVMDoubleTypeKind];
        kinds.into_iter().any(|kind| is_kind(llvm!(LLVMTypeOf(value)), kind))
    };
    let is_harmless = match callee(value) {
        Some(name) => {
            is_loaded(value)
                || (name.starts_with("llvm.")
                    && !name.starts_with("llvm.julia.")
                    && !name.starts_with("llvm.mem"))
        }
        None if is(value, LLVMIsAStoreInst) => is_number(raw::operands(value)[0]),
        None if is(value, LLVMIsALoadInst) => llvm!(LLVMGetVolatile(value)) == 0 && raw::is_unordered(value),
        None => ![LLVMIsAFenceInst, LLVMIsAAtomicRMWInst, LLVMIsAAtomicCmpXchgInst]
            .into_iter()
            .any(|test| is(value, test)),
    };
    is_harmless && (!is_tracked(value) || is_step || is_loaded(value))
}

struct Nest {
    blocks: HashSet<BlockHandle>,
    /// The last instruction before the nest.
    before: Handle,
    /// The plain twin of each tracked pointer.
    plain: HashMap<Handle, Handle>,
}

impl Nest {
    fn defines(&self, value: Handle) -> bool {
        is(value, LLVMIsAInstruction) && self.blocks.contains(&raw::parent(value))
    }

    fn untrack(mut self, instructions: &[Handle]) {
        let (mut roots, mut seen) = (Vec::new(), HashSet::new());
        for &instruction in instructions {
            for operand in raw::operands(instruction).into_iter().filter(|&operand| is_tracked(operand)) {
                roots.extend((!self.defines(operand) && seen.insert(operand)).then(|| owner(operand)));
            }
        }
        let Some(roots) = roots.into_iter().collect::<Option<Vec<_>>>() else { return };
        self.keep_alive(roots.into_iter().flatten().unique().collect());

        for &instruction in instructions {
            let accesses = [LLVMIsALoadInst, LLVMIsAStoreInst, LLVMIsAICmpInst]
                .into_iter()
                .any(|test| is(instruction, test));
            if is_tracked(instruction) {
                self.repeat_outside(instruction);
            } else if accesses {
                for (index, operand) in raw::operands(instruction)
                    .into_iter()
                    .enumerate()
                    .filter(|&(_, operand)| is_tracked(operand))
                {
                    let plain = self.plain(operand);
                    llvm!(LLVMSetOperand(instruction, index as u32, plain));
                }
            }
        }
    }

    /// Calls one of Julia's intrinsics just before the nest.
    fn call(&self, name: &CStr, ty: LLVMTypeRef, arguments: &mut [Handle]) -> Handle {
        let module = llvm!(LLVMGetGlobalParent(LLVMGetBasicBlockParent(raw::parent(self.before))));
        let callee = present(llvm!(LLVMGetNamedFunction(module, name.as_ptr())));
        let callee = callee.unwrap_or_else(|| llvm!(LLVMAddFunction(module, name.as_ptr(), ty)));
        let count = arguments.len() as u32;
        raw::build_before(self.before, |builder| {
            llvm!(LLVMBuildCall2(builder, ty, callee, arguments.as_mut_ptr(), count, c"".as_ptr()))
        })
    }

    fn keep_alive(&self, mut roots: Vec<Handle>) {
        let context = llvm!(LLVMGetTypeContext(LLVMTypeOf(self.before)));
        let mut token = llvm!(LLVMTokenTypeInContext(context));
        let begin = llvm!(LLVMFunctionType(token, std::ptr::null_mut(), 0, 1));
        let end = llvm!(LLVMFunctionType(LLVMVoidTypeInContext(context), &mut token, 1, 0));
        self.call(
            c"llvm.julia.gc_preserve_end",
            end,
            &mut [self.call(c"llvm.julia.gc_preserve_begin", begin, &mut roots)],
        );
    }

    /// The address of an object from before the nest, by the one route that Julia's verifier allows.
    fn address(&self, object: Handle, pointer: LLVMTypeRef) -> Handle {
        let mut derived = llvm!(LLVMPointerTypeInContext(LLVMGetTypeContext(pointer), DERIVED));
        let inside = raw::build_before(self.before, |builder| {
            llvm!(LLVMBuildPointerCast(builder, object, derived, c"".as_ptr()))
        });
        let address = self.call(
            c"julia.pointer_from_objref",
            llvm!(LLVMFunctionType(pointer, &mut derived, 1, 0)),
            &mut [inside],
        );
        // As Julia declares it, so that equal calls merge.
        for name in ["memory", "nounwind", "willreturn", "speculatable"] {
            let attribute =
                llvm!(LLVMCreateEnumAttribute(LLVMGetTypeContext(pointer), raw::attribute_kind(name), 0));
            llvm!(LLVMAddAttributeAtIndex(
                LLVMGetCalledValue(address),
                LLVMAttributeFunctionIndex,
                attribute
            ));
        }
        address
    }

    fn plain(&mut self, tracked: Handle) -> Handle {
        if !is_tracked(tracked) {
            return tracked;
        }
        if let Some(&known) = self.plain.get(&tracked) {
            return known;
        }
        let at = if self.defines(tracked) { tracked } else { self.before };
        let pointer = llvm!(LLVMPointerTypeInContext(LLVMGetTypeContext(LLVMTypeOf(tracked)), 0));
        let plain = if is_loaded(tracked) {
            raw::operands(tracked)[1]
        } else if is(tracked, LLVMIsAAddrSpaceCastInst) {
            self.plain(raw::operands(tracked)[0])
        } else if is(tracked, LLVMIsAGetElementPtrInst) {
            let mut operands = raw::operands(tracked);
            let (base, ty, count) = (
                self.plain(operands.remove(0)),
                llvm!(LLVMGetGEPSourceElementType(tracked)),
                operands.len() as u32,
            );
            raw::build_before(at, |builder| {
                llvm!(LLVMBuildGEP2(builder, ty, base, operands.as_mut_ptr(), count, c"".as_ptr()))
            })
        } else if self.defines(tracked) {
            let address = self.plain(raw::operands(tracked)[0]);
            let load = raw::build_before(at, |builder| {
                llvm!(LLVMBuildLoad2(builder, pointer, address, c"".as_ptr()))
            });
            metadata::copy(tracked, load, &["invariant.load", "tbaa", "alias.scope", "noalias"]);
            load
        } else if llvm!(LLVMIsNull(tracked)) != 0 {
            llvm!(LLVMConstNull(pointer))
        } else {
            self.address(tracked, pointer)
        };
        self.plain.insert(tracked, plain);
        plain
    }

    /// Lets the blocks right behind the nest compute a tracked pointer for themselves.
    fn repeat_outside(&self, tracked: Handle) {
        for user in raw::users(tracked).into_iter().unique().filter(|&user| !self.defines(user)) {
            let block = raw::parent(user);
            if !raw::is_phi(user) && raw::predecessors(block).iter().all(|from| self.blocks.contains(from)) {
                let start = raw::instructions(block)
                    .find(|&each| !raw::is_phi(each))
                    .expect("a block has a terminator");
                let copy = self.repeat(tracked, start);
                for index in raw::operands(user).into_iter().positions(|operand| operand == tracked) {
                    llvm!(LLVMSetOperand(user, index as u32, copy));
                }
            }
        }
    }

    fn repeat(&self, value: Handle, before: Handle) -> Handle {
        if !self.defines(value) || !is_tracked(value) {
            return value;
        }
        let copy = llvm!(LLVMInstructionClone(value));
        for (index, operand) in raw::operands(value).into_iter().enumerate() {
            llvm!(LLVMSetOperand(copy, index as u32, self.repeat(operand, before)));
        }
        raw::insert_before(before, copy);
        copy
    }
}

/// The object that a tracked pointer leads into. The inner `None` stands for one that the caller keeps
/// alive or that is no object, and the outer for one that is not known.
fn owner(pointer: Handle) -> Option<Option<Handle>> {
    let is_step =
        is(pointer, LLVMIsAGetElementPtrInst) || is(pointer, LLVMIsAAddrSpaceCastInst) || is_loaded(pointer);
    match () {
        _ if !is(pointer, LLVMIsAInstruction) || !is_tracked(pointer) => {
            Some(is(pointer, LLVMIsAArgument).then_some(pointer).filter(|&p| space(p) == Some(TRACKED)))
        }
        _ if space(pointer) == Some(TRACKED) => Some(Some(pointer)),
        _ => is_step.then(|| owner(raw::operands(pointer)[0]))?,
    }
}
