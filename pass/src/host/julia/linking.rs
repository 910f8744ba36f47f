//! Making a method's module whole, so that `llvmcall` can take it.

use std::ffi::{CStr, c_char};

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage};
use itertools::Itertools;

use crate::host::raw::{self, Handle, llvm, present};
use crate::refusal::{Refusal, Result};

/// A method that the module calls, and that Julia has compiled. `julia/src/library.jl` mirrors this.
#[repr(C)]
pub struct Callee {
    /// As the attribute `julia.fsig` has it.
    signature: *const c_char,
    address: u64,
}

fn functions(module: LLVMModuleRef) -> Vec<Handle> {
    let next = |&function: &Handle| present(llvm!(LLVMGetNextFunction(function)));
    std::iter::successors(present(llvm!(LLVMGetFirstFunction(module))), next).collect()
}

/// Replaces each call of another method by one of its address. Julia would not link it by its name.
pub fn bind(module: LLVMModuleRef, callees: &[Callee]) -> Result<()> {
    let is_method = |&function: &Handle| {
        llvm!(LLVMIsDeclaration(function)) != 0
            && ["j_", "j1_"].iter().any(|prefix| raw::name(function).starts_with(prefix))
    };
    for function in functions(module).into_iter().filter(is_method) {
        let wanted = raw::string_attribute(function, "julia.fsig").unwrap_or_default();
        // SAFETY: the package passes strings that end in a null byte.
        let matches =
            |callee: &&Callee| unsafe { CStr::from_ptr(callee.signature) }.to_string_lossy() == wanted;
        let Ok(address) = callees.iter().filter(matches).map(|callee| callee.address).unique().exactly_one()
        else {
            return Err(Refusal::Host(format!("its call of `{wanted}` cannot be linked")));
        };
        let address = llvm!(LLVMConstInt(LLVMInt64TypeInContext(LLVMGetModuleContext(module)), address, 0));
        llvm!(LLVMReplaceAllUsesWith(function, LLVMConstIntToPtr(address, LLVMTypeOf(function))));
    }
    Ok(())
}

/// Adds `entry`, which runs the method. Both are inlined, so that Julia can elide the box of the result.
pub fn add_entry(module: LLVMModuleRef, method: Handle) {
    for function in functions(module).into_iter().filter(|&function| llvm!(LLVMIsDeclaration(function)) == 0)
    {
        llvm!(LLVMSetLinkage(function, LLVMLinkage::LLVMInternalLinkage));
    }
    let context = llvm!(LLVMGetModuleContext(module));
    // On most targets the task's stack of roots comes first.
    let takes_roots = raw::attribute(method, 1, "swiftself").is_some();
    let parameters = raw::parameters(method).into_iter().skip(takes_roots.into());
    let mut types = parameters.map(|parameter| llvm!(LLVMTypeOf(parameter))).collect_vec();
    let ty =
        llvm!(LLVMFunctionType(LLVMVoidTypeInContext(context), types.as_mut_ptr(), types.len() as u32, 0));
    let entry = llvm!(LLVMAddFunction(module, c"entry".as_ptr(), ty));
    for function in [entry, method] {
        let inline = llvm!(LLVMCreateEnumAttribute(context, raw::attribute_kind("alwaysinline"), 0));
        llvm!(LLVMRemoveEnumAttributeAtIndex(
            function,
            LLVMAttributeFunctionIndex,
            raw::attribute_kind("noinline")
        ));
        llvm!(LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, inline));
    }

    let builder = llvm!(LLVMCreateBuilderInContext(context));
    llvm!(LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, entry, c"".as_ptr())));
    let call = |callee: Handle, arguments: &mut [Handle]| {
        let (ty, count) = (llvm!(LLVMGlobalGetValueType(callee)), arguments.len() as u32);
        let call = llvm!(LLVMBuildCall2(builder, ty, callee, arguments.as_mut_ptr(), count, c"".as_ptr()));
        llvm!(LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(callee)));
        call
    };
    let roots = takes_roots.then(|| {
        let getter = present(llvm!(LLVMGetNamedFunction(module, c"julia.get_pgcstack".as_ptr())));
        call(getter.expect("each method asks for its task"), &mut [])
    });
    call(method, &mut roots.into_iter().chain(raw::parameters(entry)).collect_vec());
    llvm!(LLVMBuildRetVoid(builder));
    llvm!(LLVMDisposeBuilder(builder));
}
