//! The entry for LLVM 18, through `llvm-plugin`. That crate has no remarks and no target analysis, so
//! the pass is silent here, and takes its vectors from the function's attributes.

#![allow(unsafe_code, reason = "the host hands over raw handles")]

use std::ffi::c_void;

use llvm_plugin::inkwell::values::{AsValueRef, FunctionValue};
use llvm_plugin::{
    FunctionAnalysisManager, LlvmFunctionPass, OptimizationLevel, PassBuilder, PassPluginLibraryInfo,
    PipelineParsing, PreservedAnalyses,
};
use polyguard_pass::{Hosted, Machine, Pass};

struct Polyguard(Pass);

impl LlvmFunctionPass for Polyguard {
    fn run_pass(&self, function: &mut FunctionValue, _: &FunctionAnalysisManager) -> PreservedAnalyses {
        let function = function.as_value_ref().cast();
        // SAFETY: the pass manager hands over a function with a body, for the length of this call.
        let has_changed = unsafe {
            let machine = Machine::of_attributes(function);
            self.0.run(&[Hosted { function, machine, remark: Box::new(|_| {}) }], false)[0]
        };
        if has_changed { PreservedAnalyses::None } else { PreservedAnalyses::All }
    }
}

fn named(name: &str) -> Option<Polyguard> {
    Some(Polyguard(Pass::named(name)?.unwrap_or_else(|error| polyguard_pass::exit_with(error))))
}

unsafe extern "C" fn register(builder: *mut c_void) {
    // SAFETY: LLVM passes its `PassBuilder`.
    let mut builder = unsafe { PassBuilder::from_raw(builder) };
    builder.add_function_pipeline_parsing_callback(|name, passes| {
        named(name).map_or(PipelineParsing::NotParsed, |pass| {
            passes.add_pass(pass);
            PipelineParsing::Parsed
        })
    });
    builder.add_vectorizer_start_ep_callback(|passes, level| {
        if matches!(level, OptimizationLevel::O2 | OptimizationLevel::O3) {
            passes.add_pass(named("polyguard").expect("this is the pass's name"));
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PassPluginLibraryInfo {
    polyguard_pass::enter(&[(18, ())]);
    PassPluginLibraryInfo {
        api_version: llvm_plugin::get_llvm_plugin_api_version__(),
        plugin_name: c"polyguard".as_ptr().cast(),
        plugin_version: polyguard_pass::VERSION.as_ptr().cast(),
        plugin_registrar: register,
    }
}
