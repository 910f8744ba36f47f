//! The C interface for Julia, which loads no pass plugins.
//!
//! The package hands over the unoptimised module of one method. This module brings it into the form
//! that the pass sees in other hosts, runs the pass, and returns bitcode that Julia compiles as its own.

mod cartesian;
mod linking;
mod names;
mod pointers;
mod tuples;

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::fmt::Write;

use inkwell::llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use inkwell::llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::error::{LLVMConsumeError, LLVMErrorRef};
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::target_machine::LLVMGetHostCPUFeatures;
use inkwell::llvm_sys::transforms::pass_builder::*;
use linking::Callee;
use names::Name;

use super::raw::{self, Handle, llvm, present};
use super::{Machine, Source};
use crate::driver::{self, Listener, Mode};
use crate::limits::Limit;
use crate::options::{Options, Settings};
use crate::pipeline::contain;
use crate::refusal::{Refusal, Result};

/// Changes whenever [`Job`] does. The package refuses a library with another number.
#[unsafe(export_name = "polyguard_julia_interface")]
static INTERFACE: u32 = 2;

/// `Job` in `julia/src/library.jl` mirrors this.
#[repr(C)]
struct Job {
    /// Takes only primitive values and references, and returns nothing.
    function: Handle,
    callees: *const Callee,
    callee_count: usize,
    names: *const Name,
    name_count: usize,
    /// Julia compiles for this machine's own CPU.
    is_native: bool,
    /// The function starts by assuming the sizes of its arrays.
    is_shaped: bool,
    /// The module with the new function `entry`. Null if no loop has changed.
    bitcode: LLVMMemoryBufferRef,
    /// What became of each nest, as text.
    report: LLVMMemoryBufferRef,
}

const SPLIT_AGGREGATES: &CStr = c"function(sroa,simplifycfg,sroa)";
/// Each access loads its array's sizes again, and only `gvn` gives those loads the assumed values.
const PROPAGATE_SHAPES: &CStr =
    c"always-inline,function(instcombine<no-verify-fixpoint>,gvn<no-pre;no-load-pre>)";
const SIMPLIFY: &CStr = c"function(instcombine<no-verify-fixpoint>,simplifycfg,sroa,early-cse<memssa>,\
    instcombine<no-verify-fixpoint>,jump-threading,simplifycfg,adce,loop-simplify)";
/// `simplifycfg` would join the two back edges again before they are two loops.
const NEST_LOOPS: &CStr = c"function(instsimplify,sccp,loop-simplify,instcombine<no-verify-fixpoint>,adce)";
/// A hoisted load loses what is known of its aliases, so it has to leave all loops in one step.
const HOIST: &CStr = c"function(loop-mssa(lnicm),loop-mssa(licm),early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,adce,loop-simplify)";
const CLEAN_UP: &CStr = c"function(early-cse<memssa>,adce)";

/// Has the type of the callback of `LLVMOrcThreadSafeModuleWithModuleDo`, which holds the module's lock.
#[unsafe(no_mangle)]
extern "C" fn polyguard_julia_optimise(job: &mut Job, module: LLVMModuleRef) -> LLVMErrorRef {
    super::silence_panics();
    let report = RefCell::new(String::new());
    match contain(|| optimise(job, module, &report)) {
        Ok(true) => job.bitcode = llvm!(LLVMWriteBitcodeToMemoryBuffer(module)),
        Ok(false) => {}
        Err(refusal) => *report.borrow_mut() = format!("left the method as it is: {refusal}\n"),
    }
    let report = report.into_inner();
    job.report =
        llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(report.as_ptr().cast(), report.len(), c"".as_ptr()));
    std::ptr::null_mut()
}

/// Returns whether a loop has changed.
fn optimise(job: &Job, module: LLVMModuleRef, report: &RefCell<String>) -> Result<bool> {
    let settings = Settings::with_environment("").map_err(|error| Refusal::Host(error.to_string()))?;
    // Julia links no OpenMP runtime, runs no exit handlers of compiled code, and makes up its symbols.
    let options = Options { threads: false, stats: false, print: true, ..settings.options };
    // Thresholds pay for a guard and for remainders that constant sizes fold away.
    let settings = Settings::from(Options { no_threshold: options.no_threshold || job.is_shaped, ..options });
    if !raw::name(job.function).starts_with("julia_") {
        return Err(Refusal::Host("Julia passes its arguments boxed".into()));
    }
    prepare(job, module);

    let description = RefCell::new(String::new());
    let remark = |_, at, text: &str| {
        writeln!(report.borrow_mut(), "{}{text}", source_line(at).unwrap_or_default())
            .expect("a string takes any text");
    };
    let listener = Listener { remark: &remark, describe: &|text| description.borrow_mut().push_str(text) };
    // SAFETY: the caller holds the lock on the module's context for the length of this call.
    let source = unsafe { Source::new(job.function, machine(job.is_native)) };
    if !driver::run(source, &settings, Mode::Rewrite, &listener) {
        return Ok(false);
    }
    write!(report.borrow_mut(), "\n{}", description.borrow()).expect("a string takes any text");

    // SAFETY: the package passes an array of this length, which is not null.
    linking::bind(module, unsafe { std::slice::from_raw_parts(job.callees, job.callee_count) })?;
    linking::add_entry(module, job.function);
    // Julia looks for each function after linking, and the linker drops those that nothing calls.
    run_passes(module, c"globaldce");
    let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
    match llvm!(LLVMVerifyModule(module, action, std::ptr::null_mut())) {
        0 => Ok(true),
        _ => Err(Refusal::Internal("the verifier rejects the module".into())),
    }
}

/// Brings the function into the form that the other hosts hand over.
fn prepare(job: &Job, module: LLVMModuleRef) {
    run_passes(module, SPLIT_AGGREGATES);
    tuples::sink(job.function);
    if job.is_shaped {
        run_passes(module, PROPAGATE_SHAPES);
    }
    run_passes(module, SIMPLIFY);
    for _ in (0..Limit::Loops.value()).take_while(|_| cartesian::unfold(job.function)) {
        run_passes(module, NEST_LOOPS);
    }
    // SAFETY: the package passes an array of this length, which is not null.
    names::rename(job.function, unsafe { std::slice::from_raw_parts(job.names, job.name_count) });
    run_passes(module, HOIST);
    pointers::untrack(job.function);
    run_passes(module, CLEAN_UP);
}

fn run_passes(module: LLVMModuleRef, passes: &CStr) {
    let options = llvm!(LLVMCreatePassBuilderOptions());
    let error = present(llvm!(LLVMRunPasses(module, passes.as_ptr(), std::ptr::null_mut(), options)));
    llvm!(LLVMDisposePassBuilderOptions(options));
    assert!(
        error.inspect(|&error| llvm!(LLVMConsumeError(error))).is_none(),
        "LLVM rejects the passes {passes:?}"
    );
}

/// Julia's functions name no target.
fn machine(is_native: bool) -> Machine {
    let features = if is_native { raw::take_message(llvm!(LLVMGetHostCPUFeatures())) } else { String::new() };
    Machine::of_features(&features, cfg!(target_arch = "aarch64"))
}

/// `file:line: ` in the user's method, which is the outermost frame that is not in the package's file.
fn source_line(instruction: Handle) -> Option<String> {
    let inlined_at = |&location: &LLVMMetadataRef| present(llvm!(LLVMDILocationGetInlinedAt(location)));
    let place = |location: LLVMMetadataRef| {
        let (file, mut size) = (present(llvm!(LLVMDIScopeGetFile(LLVMDILocationGetScope(location))))?, 0);
        let name: *const c_char = llvm!(LLVMDIFileGetFilename(file, &mut size));
        Some(llvm!((raw::string(name, size as usize), LLVMDILocationGetLine(location))))
    };
    let frames = std::iter::successors(present(llvm!(LLVMInstructionGetDebugLoc(instruction))), inlined_at);
    let frames: Vec<_> = frames.filter_map(place).collect();
    let (own_file, _) = frames.last()?;
    frames.iter().rfind(|(file, _)| file != own_file).map(|(file, line)| format!("{file}:{line}: "))
}
