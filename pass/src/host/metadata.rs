//! Loop marks, branch weights and debug locations.

use std::path::PathBuf;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::*;
use polyguard_report::Location;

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
pub fn operands(node: Handle) -> Vec<Handle> {
    let mut operands = vec![std::ptr::null_mut(); llvm!(LLVMGetMDNodeNumOperands(node)) as usize];
    llvm!(LLVMGetMDNodeOperands(node, operands.as_mut_ptr()));
    operands
}

/// Empty for anything but a string.
pub fn text(string: Handle) -> String {
    let mut size = 0;
    llvm!(raw::string(LLVMGetMDString(string, &mut size), size as usize))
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
    let name =
        |property: Handle| Some(text(present(*operands(present(llvm!(LLVMIsAMDNode(property)))?).first()?)?));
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

fn file(location: LLVMMetadataRef) -> Option<String> {
    let file = present(llvm!(LLVMDIScopeGetFile(LLVMDILocationGetScope(location))))?;
    let [folder, name] = [LLVMDIFileGetDirectory, LLVMDIFileGetFilename].map(|part| {
        let mut size = 0;
        PathBuf::from(llvm!(raw::string(part(file, &mut size), size as usize)))
    });
    Some(folder.join(name).display().to_string())
}

/// The file, line and column of a location that has a line.
pub fn place(location: LLVMMetadataRef) -> Option<Location> {
    let (line, column) = llvm!((LLVMDILocationGetLine(location), LLVMDILocationGetColumn(location)));
    Some(Location { file: file(location).filter(|_| line != 0)?, line, column })
}

pub fn is_library(file: &str) -> bool {
    ["/rustc/", "/rustlib/", "/.cargo/registry/", "/usr/include/", "/include/c++/"]
        .iter()
        .any(|part| file.contains(part))
}

/// Whether a location is in the user's own source.
pub fn is_own(location: LLVMMetadataRef) -> bool {
    file(location).is_some_and(|file| !is_library(&file))
}

/// The innermost location of an instruction that is the user's own, or else the outermost.
pub fn own_location(instruction: Handle) -> Option<LLVMMetadataRef> {
    innermost_own(location(instruction)?)
}

fn innermost_own(location: LLVMMetadataRef) -> Option<LLVMMetadataRef> {
    inlining_chain(Some(location))
        .find(|&each| is_own(each) && place(each).is_some())
        .or_else(|| inlining_chain(Some(location)).last())
}

/// The first location among a loop's properties, which is where it starts.
pub fn loop_start(latch_branch: Handle) -> Option<LLVMMetadataRef> {
    let is_location = |&node: &LLVMMetadataRef| {
        llvm!(super::read::numeric::LLVMGetMetadataKind(node))
            == LLVMMetadataKind::LLVMDILocationMetadataKind as u32
    };
    innermost_own(
        loop_properties(latch_branch).map(|node| llvm!(LLVMValueAsMetadata(node))).find(is_location)?,
    )
}

fn inlining_chain(innermost: Option<LLVMMetadataRef>) -> impl Iterator<Item = LLVMMetadataRef> {
    std::iter::successors(innermost, |&inner| present(llvm!(LLVMDILocationGetInlinedAt(inner))))
}

/// A location in `function` with the line that `instruction` has in its own function's source.
pub fn location_in(function: Handle, instruction: Handle) -> Option<LLVMMetadataRef> {
    let scope = present(llvm!(LLVMGetSubprogram(function)))?;
    let outermost = inlining_chain(location(instruction)).last();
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
