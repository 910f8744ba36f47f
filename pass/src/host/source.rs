//! The function that the pass runs on, as the host hands it over.

use std::collections::HashSet;
use std::mem::ManuallyDrop;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::context::ContextRef;
use inkwell::llvm_sys::LLVMLinkage;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::target::{LLVMABISizeOfType, LLVMGetModuleDataLayout};
use inkwell::module::{Linkage, Module};
use inkwell::types::{AsTypeRef, FunctionType};
use inkwell::values::{AsValueRef, FunctionValue};
use polyguard_report::Location;

use super::raw::{self, Handle, llvm, present};
use super::read::{Handles, read};
use super::{Machine, Ty, Val, metadata};
use crate::ir::{Block, Function, Value};
use crate::refusal::Result;
use crate::target::Target;

pub struct Source<'ctx> {
    pub function: FunctionValue<'ctx>,
    pub(super) handles: Handles,
    pub(super) machine: Machine,
}

/// The string attribute of a function that this pass made.
const GENERATED: &str = "polyguard-generated";

/// The attributes that say how to generate code for a function, and not what it does.
const INHERITED: &str = "uwtable noredzone noimplicitfloat null_pointer_is_valid ssp sspstrong sspreq shadowcallstack \
    speculative_load_hardening nonlazybind denormal_fpenv vscale_range \
    target-cpu target-features target-abi tune-cpu prefer-vector-width use-soft-float denormal-fp-math \
    denormal-fp-math-f32 no-trapping-math reciprocal-estimates unsafe-fp-math no-infs-fp-math no-nans-fp-math \
    no-signed-zeros-fp-math approx-func-fp-math no-builtins frame-pointer probe-stack stack-probe-size stackrealign \
    stack-protector-buffer-size split-stack sign-return-address sign-return-address-key branch-target-enforcement";

impl<'ctx> Source<'ctx> {
    /// # Safety
    /// `function` has a body, and only this value accesses its context during `'ctx`.
    pub unsafe fn new(function: Handle, machine: Machine) -> Self {
        let function = llvm!(FunctionValue::new(function)).expect("the host passes a function");
        Self { function, handles: Handles::default(), machine }
    }

    pub(super) fn raw(&self) -> Handle {
        self.function.as_value_ref()
    }

    pub(super) fn has(&self, attributes: &str) -> bool {
        attributes.split_whitespace().any(|name| raw::has_attribute(self.raw(), name))
    }

    /// Whether the function is optimised for speed and may have a loop. Most have none.
    pub fn is_candidate(&self) -> bool {
        let is_discarded = llvm!(LLVMGetLinkage(self.raw())) == LLVMLinkage::LLVMAvailableExternallyLinkage;
        if is_discarded
            || self.has("optnone optsize minsize")
            || raw::string_attribute(self.raw(), GENERATED).is_some()
        {
            return false;
        }
        // Every cycle has an edge that does not go forward in the list of blocks.
        let mut seen = HashSet::new();
        raw::blocks(self.raw())
            .any(|block| seen.insert(block) && raw::successors(block).iter().any(|to| seen.contains(to)))
    }

    pub fn read(&mut self) -> Function {
        let function;
        (function, self.handles) = read(self.raw());
        function
    }

    pub fn context(&self) -> ContextRef<'ctx> {
        self.function.get_type().get_context()
    }

    /// The host owns the module, so it must not be dropped.
    pub fn module(&self) -> ManuallyDrop<Module<'ctx>> {
        ManuallyDrop::new(llvm!(Module::new(LLVMGetGlobalParent(self.raw()))))
    }

    /// A value that has a type, as opposed to a store or a branch.
    pub fn value(&self, value: Value) -> Val<'ctx> {
        llvm!(Val::new(self.handles.values[value]))
    }

    /// In bytes.
    pub fn size_of(&self, ty: Ty<'ctx>) -> usize {
        llvm!(LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(self.raw())), ty.as_type_ref()))
            as usize
    }

    pub fn is_constant(&self, value: Value) -> bool {
        llvm!(LLVMIsConstant(self.handles.values[value])) != 0
    }

    /// A constant as LLVM prints it, without its type.
    pub fn constant_text(&self, value: Value) -> String {
        let whole = raw::take_message(llvm!(LLVMPrintValueToString(self.handles.values[value])));
        whole.split_once(' ').map_or(whole.clone(), |(_, rest)| rest.into())
    }

    pub fn block(&self, block: Block) -> BasicBlock<'ctx> {
        llvm!(BasicBlock::new(self.handles.blocks[block])).expect("a block of the function")
    }

    /// The instruction to hang a remark on: the first of `candidates` with a source line.
    pub fn anchor(&self, candidates: impl IntoIterator<Item = Value>) -> Handle {
        let handles: Vec<Handle> = candidates.into_iter().map(|value| self.handles.values[value]).collect();
        let has_line = |&&handle: &&Handle| llvm!(LLVMGetDebugLocLine(handle)) != 0;
        *handles.iter().find(has_line).unwrap_or(&handles[0])
    }

    /// Where the user's own source has the first of `candidates` that has a line.
    pub fn location(&self, candidates: impl IntoIterator<Item = Value>) -> Option<Location> {
        candidates
            .into_iter()
            .find_map(|value| metadata::place(metadata::own_location(self.handles.values[value])?))
    }

    /// Where a loop starts, if the front end has noted that on the branch that closes it.
    pub fn loop_location(&self, latch_branch: Value) -> Option<Location> {
        metadata::place(metadata::loop_start(self.handles.values[latch_branch])?)
    }

    pub fn name(&self) -> String {
        raw::name(self.raw())
    }

    pub fn first_instruction(&self) -> Handle {
        llvm!(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(self.raw())))
    }

    /// A private function for `target`, which LLVM leaves out of line.
    pub fn add_helper(&self, suffix: &str, ty: FunctionType<'ctx>, target: Target) -> FunctionValue<'ctx> {
        let level = target.level.map(|level| format!(".v{}", level as u8)).unwrap_or_default();
        let name = format!("{}.polyguard{level}{suffix}", raw::name(self.raw()).trim_start_matches('\u{1}'));
        let helper = self.module().add_function(&name, ty, Some(Linkage::Internal));
        let context = self.context();
        let inherited = INHERITED.split_whitespace().map(raw::attribute_kind).collect::<Vec<_>>();
        let is_inherited = |attribute: &Attribute| match attribute.is_string() {
            true => INHERITED
                .split_whitespace()
                .any(|name| attribute.get_string_kind_id().to_bytes() == name.as_bytes()),
            false => attribute.is_enum() && inherited.contains(&attribute.get_enum_kind_id()),
        };
        let flags =
            ["noinline", "nounwind"].map(|name| context.create_enum_attribute(raw::attribute_kind(name), 0));
        let width = (target.vector_bytes * 8).to_string();
        let cpus = target
            .level
            .iter()
            .flat_map(|level| ["target-cpu", "tune-cpu"].map(|key| (key, level.to_string())));
        // These come last, and replace inherited ones.
        let strings = [(GENERATED, String::new()), ("min-legal-vector-width", width)]
            .into_iter()
            .chain(cpus)
            .map(|(key, value)| context.create_string_attribute(key, &value));
        for attribute in self
            .function
            .attributes(AttributeLoc::Function)
            .into_iter()
            .filter(is_inherited)
            .chain(flags)
            .chain(strings)
        {
            helper.add_attribute(AttributeLoc::Function, attribute);
        }
        metadata::describe(helper.as_value_ref(), self.raw());
        helper
    }

    /// Withdraws what LLVM has inferred and a fast path may break: it may allocate, and it may read
    /// back what it has written.
    pub fn forget_effects(&self) {
        for name in ["memory", "nofree", "nosync", "speculatable"] {
            self.function.remove_enum_attribute(AttributeLoc::Function, raw::attribute_kind(name));
        }
        for index in 0..self.function.count_params() {
            self.function.remove_enum_attribute(AttributeLoc::Param(index), raw::attribute_kind("writeonly"));
        }
    }

    /// Runs `build`, and if it fails erases the blocks and functions that it has added.
    pub fn transaction<T>(&self, build: impl FnOnce() -> Result<T>) -> Result<T> {
        let (last_block, last_function) =
            llvm!((LLVMGetLastBasicBlock(self.raw()), LLVMGetLastFunction(LLVMGetGlobalParent(self.raw()))));
        build().inspect_err(|_| {
            raw::erase_blocks(
                &raw::blocks(self.raw()).skip_while(|&block| block != last_block).skip(1).collect::<Vec<_>>(),
            );
            let added =
                std::iter::successors(Some(last_function), |&each| present(llvm!(LLVMGetNextFunction(each))))
                    .skip(1)
                    .collect::<Vec<_>>();
            added.iter().for_each(|&function| raw::erase_blocks(&raw::blocks(function).collect::<Vec<_>>()));
            added.into_iter().for_each(|function| llvm!(LLVMDeleteFunction(function)));
        })
    }
}
