//! The source's names for a method's parameters and what it loads through them, for the report.

use std::collections::HashMap;
use std::ffi::{CStr, c_char};

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::target::LLVMGetModuleDataLayout;

use crate::host::raw::{self, Handle, llvm};
use crate::host::read::byte_offset;
use crate::ir::Def;

/// `julia/src/library.jl` mirrors this.
#[repr(C)]
pub struct Name {
    /// How many parameters follow the one that it starts from, and the offset of each load: `2/8/16`.
    path: *const c_char,
    text: *const c_char,
}

/// Other values lose their names, which say nothing of the source.
pub fn rename(function: Handle, names: &[Name]) {
    // SAFETY: the package passes strings that end in a null byte.
    let text = |string| unsafe { CStr::from_ptr(string) };
    let names: HashMap<_, _> =
        names.iter().map(|name| (text(name.path).to_string_lossy(), text(name.text))).collect();
    for value in
        raw::parameters(function).into_iter().chain(raw::blocks(function).flat_map(raw::instructions))
    {
        let is_source = !llvm!(LLVMIsALoadInst(value).is_null() && LLVMIsAArgument(value).is_null());
        let path = is_source.then(|| place(function, value)).flatten();
        let name = path.and_then(|(path, _)| names.get(path.as_str()).copied()).unwrap_or_default();
        llvm!(LLVMSetValueName2(value, name.as_ptr(), name.count_bytes()));
    }
}

/// The path of loads that gives a value, and the constant offset from what they give.
fn place(function: Handle, value: Handle) -> Option<(String, i64)> {
    let is = |test: unsafe extern "C" fn(Handle) -> Handle| !llvm!(test(value)).is_null();
    let inner = || place(function, raw::operands(value)[0]);
    if is(LLVMIsAArgument) {
        Some((raw::parameters(function).into_iter().rev().position(|each| each == value)?.to_string(), 0))
    } else if is(LLVMIsALoadInst) {
        inner().map(|(path, offset)| (format!("{path}/{offset}"), 0))
    } else if is(LLVMIsAGetElementPtrInst) {
        let layout = llvm!(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function)));
        let (Def::Offset { offset: step, scales }, _) = byte_offset(layout, value)? else { return None };
        scales.is_empty().then(inner)?.map(|(path, offset)| (path, offset + step))
    } else {
        is(LLVMIsAAddrSpaceCastInst).then(inner)?
    }
}
