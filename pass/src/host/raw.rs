//! Iterators and small queries over LLVM's raw handles, where inkwell has none or would panic on
//! unusual IR. Each takes handles of the kind that its parameters name; see the module `host`.

use std::ffi::c_char;
use std::iter::successors as chain;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMAttributeFunctionIndex, LLVMAttributeIndex};

pub type Handle = LLVMValueRef;
pub type BlockHandle = LLVMBasicBlockRef;

/// Calls into LLVM, under the contract that the module `host` states.
macro_rules! llvm {
    ($call:expr) => {
        // SAFETY: the handles are live and of the kind that the call expects; see the module `host`.
        unsafe { $call }
    };
}
pub(super) use llvm;

pub fn present<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}

/// # Safety
/// `data` points to `size` bytes, unless `size` is zero.
pub unsafe fn string(data: *const c_char, size: usize) -> String {
    // SAFETY: by this function's contract.
    let bytes = if size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data.cast(), size) } };
    String::from_utf8_lossy(bytes).into_owned()
}

/// Frees a string that LLVM has allocated, and returns its text.
pub fn take_message(message: *mut c_char) -> String {
    let text = llvm!(std::ffi::CStr::from_ptr(message)).to_string_lossy().into_owned();
    llvm!(LLVMDisposeMessage(message));
    text
}

pub fn name(value: Handle) -> String {
    let mut size = 0;
    llvm!(string(LLVMGetValueName2(value, &mut size), size))
}

/// The target triple of a function's module.
pub fn triple(function: Handle) -> String {
    llvm!(std::ffi::CStr::from_ptr(LLVMGetTarget(LLVMGetGlobalParent(function))))
        .to_string_lossy()
        .into_owned()
}

pub fn parameters(function: Handle) -> Vec<Handle> {
    (0..llvm!(LLVMCountParams(function))).map(|index| llvm!(LLVMGetParam(function, index))).collect()
}

pub fn blocks(function: Handle) -> impl Iterator<Item = BlockHandle> {
    chain(present(llvm!(LLVMGetFirstBasicBlock(function))), |&block| {
        present(llvm!(LLVMGetNextBasicBlock(block)))
    })
}

/// The iterator is always one step ahead, so the caller may erase the instruction that it holds.
pub fn instructions(block: BlockHandle) -> impl Iterator<Item = Handle> {
    chain(present(llvm!(LLVMGetFirstInstruction(block))), |&value| {
        present(llvm!(LLVMGetNextInstruction(value)))
    })
}

pub fn is_phi(value: Handle) -> bool {
    !llvm!(LLVMIsAPHINode(value)).is_null()
}

pub fn phis(block: BlockHandle) -> Vec<Handle> {
    instructions(block).take_while(|&value| is_phi(value)).collect()
}

pub fn terminator(block: BlockHandle) -> Handle {
    llvm!(LLVMGetBasicBlockTerminator(block))
}

pub fn successors(block: BlockHandle) -> Vec<BlockHandle> {
    let Some(branch) = present(terminator(block)) else { return Vec::new() };
    (0..llvm!(LLVMGetNumSuccessors(branch))).map(|index| llvm!(LLVMGetSuccessor(branch, index))).collect()
}

pub fn operands(user: Handle) -> Vec<Handle> {
    (0..llvm!(LLVMGetNumOperands(user)) as u32).map(|index| llvm!(LLVMGetOperand(user, index))).collect()
}

/// One entry for each use.
pub fn users(value: Handle) -> Vec<Handle> {
    let uses = chain(present(llvm!(LLVMGetFirstUse(value))), |&each| present(llvm!(LLVMGetNextUse(each))));
    uses.map(|each| llvm!(LLVMGetUser(each))).collect()
}

pub fn parent(instruction: Handle) -> BlockHandle {
    llvm!(LLVMGetInstructionParent(instruction))
}

/// One entry for each edge.
pub fn predecessors(block: BlockHandle) -> Vec<BlockHandle> {
    let users = users(llvm!(LLVMBasicBlockAsValue(block))).into_iter();
    users.filter(|&user| !llvm!(LLVMIsAInstruction(user)).is_null()).map(parent).collect()
}

pub fn incoming(phi: Handle) -> Vec<(BlockHandle, Handle)> {
    let entry = |index| llvm!((LLVMGetIncomingBlock(phi, index), LLVMGetIncomingValue(phi, index)));
    (0..llvm!(LLVMCountIncoming(phi))).map(entry).collect()
}

pub fn add_incoming(phi: Handle, entries: impl IntoIterator<Item = (BlockHandle, Handle)>) {
    for (mut block, mut value) in entries {
        llvm!(LLVMAddIncoming(phi, &mut value, &mut block, 1));
    }
}

/// Runs `build` with a builder that inserts before an instruction, with that one's source line.
pub fn build_before<T>(instruction: Handle, build: impl FnOnce(LLVMBuilderRef) -> T) -> T {
    let builder = llvm!(LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(instruction))));
    llvm!(LLVMPositionBuilderBefore(builder, instruction));
    let result = build(builder);
    llvm!(LLVMDisposeBuilder(builder));
    result
}

/// Puts an instruction that is in no block before another.
pub fn insert_before(instruction: Handle, new: Handle) {
    build_before(instruction, |builder| llvm!(LLVMInsertIntoBuilder(builder, new)));
}

/// Whether a load or store synchronises with nothing.
pub fn is_unordered(access: Handle) -> bool {
    llvm!(LLVMGetOrdering(access)) as u32 <= LLVMAtomicOrdering::LLVMAtomicOrderingUnordered as u32
}

/// Puts a phi that is in no block at the very start of one.
pub type Prepend = extern "C" fn(BlockHandle, Handle);

/// An empty phi at the start of a block, with the type of `like`.
pub fn new_phi(prepend: Prepend, block: BlockHandle, like: Handle) -> Handle {
    let ty = llvm!(LLVMTypeOf(like));
    let builder = llvm!(LLVMCreateBuilderInContext(LLVMGetTypeContext(ty)));
    let phi = llvm!(LLVMBuildPhi(builder, ty, c"".as_ptr()));
    llvm!(LLVMDisposeBuilder(builder));
    prepend(block, phi);
    phi
}

/// The C API cannot change a phi's blocks, so this makes a new phi.
pub fn rebuild_phi(prepend: Prepend, phi: Handle, incoming: Vec<(BlockHandle, Handle)>) -> Handle {
    let new = new_phi(prepend, parent(phi), phi);
    add_incoming(new, incoming);
    if llvm!(LLVMCanValueUseFastMathFlags(phi)) != 0 {
        llvm!(LLVMSetFastMathFlags(new, LLVMGetFastMathFlags(phi)));
    }
    let label = name(phi);
    replace(phi, new);
    llvm!(LLVMSetValueName2(new, label.as_ptr().cast(), label.len()));
    new
}

pub fn poison(like: Handle) -> Handle {
    llvm!(LLVMGetPoison(LLVMTypeOf(like)))
}

pub fn replace(instruction: Handle, by: Handle) {
    llvm!(LLVMReplaceAllUsesWith(instruction, by));
    llvm!(LLVMInstructionEraseFromParent(instruction));
}

/// Erases blocks that no other block branches to.
///
/// Each goes whole. Without its terminator it would leave its debug records in a table of LLVM's,
/// under its address, for the next block at that address to inherit.
pub fn erase_blocks(blocks: &[BlockHandle]) {
    for &block in blocks {
        for instruction in instructions(block).filter(|&instruction| !users(instruction).is_empty()) {
            llvm!(LLVMReplaceAllUsesWith(instruction, poison(instruction)));
        }
        if let Some(last) = present(llvm!(LLVMGetBasicBlockTerminator(block))) {
            (0..successors(block).len()).for_each(|index| llvm!(LLVMSetSuccessor(last, index as u32, block)));
        }
    }
    blocks.iter().for_each(|&block| llvm!(LLVMDeleteBasicBlock(block)));
}

/// Zero for a name that this LLVM does not know, which then matches nothing.
pub fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

/// The value of an attribute of a function or one of its parameters. It is zero for a mere flag.
pub fn attribute(function: Handle, index: LLVMAttributeIndex, name: &str) -> Option<u64> {
    let kind = Some(attribute_kind(name)).filter(|&kind| kind != 0)?;
    present(llvm!(LLVMGetEnumAttributeAtIndex(function, index, kind)))
        .map(|found| llvm!(LLVMGetEnumAttributeValue(found)))
}

pub fn has_attribute(function: Handle, name: &str) -> bool {
    attribute(function, LLVMAttributeFunctionIndex, name).is_some()
}

pub fn string_attribute(function: Handle, name: &str) -> Option<String> {
    let found = llvm!(LLVMGetStringAttributeAtIndex(
        function,
        LLVMAttributeFunctionIndex,
        name.as_ptr().cast(),
        name.len() as u32
    ));
    let mut size = 0;
    present(found).map(|found| llvm!(string(LLVMGetStringAttributeValue(found, &mut size), size as usize)))
}

/// A function attribute of a call, or else of its callee.
pub fn call_attribute(call: Handle, name: &str) -> Option<u64> {
    let own =
        present(llvm!(LLVMGetCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, attribute_kind(name))));
    let callee = present(llvm!(LLVMIsAFunction(LLVMGetCalledValue(call))));
    own.map(|found| llvm!(LLVMGetEnumAttributeValue(found)))
        .or_else(|| attribute(callee?, LLVMAttributeFunctionIndex, name))
}
