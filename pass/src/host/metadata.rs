//! Loop marks, branch weights and debug locations.

use std::path::PathBuf;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::*;

use super::raw::{self, Handle, llvm, present};

/// The loop property that keeps a second run of the pass away. Fat LTO makes one.
const MARK: &str = "polyguard.done";

fn context(value: Handle) -> LLVMContextRef {
    llvm!(LLVMGetTypeContext(LLVMTypeOf(value)))
}

fn kind(value: Handle, name: &str) -> u32 {
    llvm!(LLVMGetMDKindIDInContext(context(value), name.as_ptr().cast(), name.len() as u32))
}

fn attached(instruction: Handle, name: &str) -> Option<Handle> {
    (llvm!(LLVMHasMetadata(instruction)) != 0)
        .then(|| present(llvm!(LLVMGetMetadata(instruction, kind(instruction, name)))))?
}

/// Null operands stay in, so that indices hold.
fn operands(node: Handle) -> Vec<Handle> {
    let mut operands = vec![std::ptr::null_mut(); llvm!(LLVMGetMDNodeNumOperands(node)) as usize];
    llvm!(LLVMGetMDNodeOperands(node, operands.as_mut_ptr()));
    operands
}

pub fn copy(from: Handle, to: Handle, names: &[&str]) {
    for (name, node) in names.iter().filter_map(|name| Some((name, attached(from, name)?))) {
        llvm!(LLVMSetMetadata(to, kind(to, name), node));
    }
}

pub fn is_invariant(load: Handle) -> bool {
    attached(load, "invariant.load").is_some()
}

fn loop_properties(latch_branch: Handle) -> impl Iterator<Item = Handle> {
    attached(latch_branch, "llvm.loop")
        .map(operands)
        .unwrap_or_default()
        .into_iter()
        .skip(1)
        .filter_map(present)
}

pub fn is_marked(branch: Handle) -> bool {
    let name = |property: Handle| {
        let first = present(*operands(present(llvm!(LLVMIsAMDNode(property)))?).first()?)?;
        let mut size = 0;
        Some(llvm!(raw::string(LLVMGetMDString(first, &mut size), size as usize)))
    };
    loop_properties(branch).any(|property| name(property).as_deref() == Some(MARK))
}

/// Tells LLVM how often a branch goes each way.
pub fn weigh(branch: Handle, weights: [u32; 2]) {
    let (context, name) = (context(branch), "branch_weights");
    let weight = |weight: u32| {
        llvm!(LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), weight.into(), 0)))
    };
    let mut parts = [
        llvm!(LLVMMDStringInContext2(context, name.as_ptr().cast(), name.len())),
        weight(weights[0]),
        weight(weights[1]),
    ];
    let node = llvm!(LLVMMDNodeInContext2(context, parts.as_mut_ptr(), parts.len()));
    llvm!(LLVMSetMetadata(branch, kind(branch, "prof"), LLVMMetadataAsValue(context, node)));
}

/// Gives a loop an identity of its own, with its properties, the mark, and these `(name, count)` hints.
pub fn mark_loop(latch_branch: Handle, hints: &[(&str, Option<u32>)]) {
    let context = context(latch_branch);
    let node =
        |parts: &mut [LLVMMetadataRef]| llvm!(LLVMMDNodeInContext2(context, parts.as_mut_ptr(), parts.len()));
    let hint = |&(name, count): &(&str, Option<u32>)| {
        let name = llvm!(LLVMMDStringInContext2(context, name.as_ptr().cast(), name.len()));
        let count = count.map(|count| {
            llvm!(LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), count.into(), 0)))
        });
        node(&mut [Some(name), count].into_iter().flatten().collect::<Vec<_>>())
    };
    // A node that refers to itself is distinct.
    let placeholder = llvm!(LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0));
    let kept = loop_properties(latch_branch).map(|property| llvm!(LLVMValueAsMetadata(property)));
    let mut parts: Vec<_> =
        [placeholder].into_iter().chain(kept).chain(hints.iter().chain(&[(MARK, None)]).map(hint)).collect();
    let identity = node(&mut parts);
    llvm!(LLVMMetadataReplaceAllUsesWith(placeholder, identity));
    llvm!(LLVMSetMetadata(
        latch_branch,
        kind(latch_branch, "llvm.loop"),
        LLVMMetadataAsValue(context, identity)
    ));
}

/// Hands a loop's properties from its former latch to a new one.
pub fn move_loop(from: Handle, to: Handle) {
    if let Some(identity) = attached(from, "llvm.loop") {
        llvm!(LLVMSetMetadata(to, kind(to, "llvm.loop"), identity));
        llvm!(LLVMSetMetadata(from, kind(from, "llvm.loop"), std::ptr::null_mut()));
    }
}

pub fn location(instruction: Handle) -> Option<LLVMMetadataRef> {
    present(llvm!(LLVMInstructionGetDebugLoc(instruction)))
}

/// The innermost location of an instruction that is not in a library's source, or else the outermost.
pub fn own_location(instruction: Handle) -> Option<LLVMMetadataRef> {
    const LIBRARY_PATHS: [&str; 5] =
        ["/rustc/", "/rustlib/", "/.cargo/registry/", "/usr/include/", "/include/c++/"];
    let is_own = |&location: &LLVMMetadataRef| {
        let file = present(llvm!(LLVMDIScopeGetFile(LLVMDILocationGetScope(location))));
        let text =
            |file, part: unsafe extern "C" fn(LLVMMetadataRef, *mut u32) -> *const std::ffi::c_char| {
                let mut size = 0;
                PathBuf::from(llvm!(raw::string(part(file, &mut size), size as usize)))
            };
        let path = file.map(|file| {
            text(file, LLVMDIFileGetDirectory).join(text(file, LLVMDIFileGetFilename)).display().to_string()
        });
        llvm!(LLVMDILocationGetLine(location)) != 0
            && path.is_some_and(|path| !LIBRARY_PATHS.iter().any(|part| path.contains(part)))
    };
    inlining_chain(instruction).find(is_own).or_else(|| inlining_chain(instruction).last())
}

fn inlining_chain(instruction: Handle) -> impl Iterator<Item = LLVMMetadataRef> {
    std::iter::successors(location(instruction), |&inner| present(llvm!(LLVMDILocationGetInlinedAt(inner))))
}

/// A location in `function` with the line that `instruction` has in its own function's source.
pub fn location_in(function: Handle, instruction: Handle) -> Option<LLVMMetadataRef> {
    let scope = present(llvm!(LLVMGetSubprogram(function)))?;
    let outermost = inlining_chain(instruction).last();
    let (line, column) = outermost
        .map_or((0, 0), |found| llvm!((LLVMDILocationGetLine(found), LLVMDILocationGetColumn(found))));
    Some(llvm!(LLVMDIBuilderCreateDebugLocation(
        context(function),
        line,
        column,
        scope,
        std::ptr::null_mut()
    )))
}

/// Gives a function that is made from part of `parent` a subprogram, if `parent` has one.
pub fn describe(function: Handle, parent: Handle) {
    /// Where a `DISubprogram` keeps its compile unit.
    const UNIT: usize = 5;
    let Some(original) = present(llvm!(LLVMGetSubprogram(parent))) else { return };
    let as_value = |node| llvm!(LLVMMetadataAsValue(context(parent), node));
    let (file, line) = llvm!((LLVMDIScopeGetFile(original), LLVMDISubprogramGetLine(original)));
    let (name, size) = (raw::name(function), raw::name(function).len());
    let builder = llvm!(LLVMCreateDIBuilder(LLVMGetGlobalParent(parent)));
    let ty = llvm!(LLVMDIBuilderCreateSubroutineType(builder, file, std::ptr::null_mut(), 0, LLVMDIFlagZero));
    let (text, is_local, is_definition, is_optimised) = (name.as_ptr().cast(), 1, 1, 1);
    let subprogram = llvm!(LLVMDIBuilderCreateFunction(
        builder,
        file,
        text,
        size,
        text,
        size,
        file,
        line,
        ty,
        is_local,
        is_definition,
        line,
        LLVMDIFlagArtificial,
        is_optimised,
    ));
    // The C API has no builder for an existing unit.
    llvm!(LLVMReplaceMDNodeOperandWith(
        as_value(subprogram),
        UNIT as u32,
        LLVMValueAsMetadata(operands(as_value(original))[UNIT])
    ));
    llvm!(LLVMDIBuilderFinalizeSubprogram(builder, subprogram));
    llvm!(LLVMDisposeDIBuilder(builder));
    llvm!(LLVMSetSubprogram(function, subprogram));
}
