//! An instruction builder over inkwell that treats scalars and vectors alike.
//!
//! A misuse panics, and the pass contains the panic and erases what was built.

use std::cell::Cell;

use inkwell::basic_block::BasicBlock;
use inkwell::context::ContextRef;
use inkwell::intrinsics::Intrinsic;
use inkwell::llvm_sys::LLVMOpcode;
use inkwell::llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyFunction};
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::LLVMInstructionSetDebugLoc;
use inkwell::llvm_sys::prelude::LLVMMetadataRef;
use inkwell::module::Linkage;
use inkwell::types::{AsTypeRef, BasicType, BasicTypeEnum, FunctionType, VectorType};
use inkwell::values::{
    AsValueRef, BasicValue, BasicValueEnum, FunctionValue, InstructionOpcode, PhiValue, PointerValue,
};
use inkwell::{AddressSpace, AtomicOrdering, FloatPredicate, IntPredicate};
use itertools::Itertools;

use super::raw::{self, Handle, llvm};
use super::{Source, metadata, ssa};
use crate::ir::{Def, FloatOp, Function, Type, Value};

pub type Val<'ctx> = BasicValueEnum<'ctx>;
pub type Ty<'ctx> = BasicTypeEnum<'ctx>;

pub struct Builder<'a, 'ctx> {
    pub source: &'a Source<'ctx>,
    pub function: FunctionValue<'ctx>,
    pub context: ContextRef<'ctx>,
    pub inner: inkwell::builder::Builder<'ctx>,
    location: Cell<LLVMMetadataRef>,
}

const NO_NAME: *const std::ffi::c_char = c"".as_ptr();
const PLACED: &str = "the builder is in a block and the operands fit";

impl<'a, 'ctx> Builder<'a, 'ctx> {
    /// A builder in a new block at the end of `function`.
    pub fn new(source: &'a Source<'ctx>, function: FunctionValue<'ctx>, block: &str) -> Self {
        let context = source.context();
        let builder = Self {
            source,
            function,
            context,
            inner: context.create_builder(),
            location: Cell::new(std::ptr::null_mut()),
        };
        builder.enter(builder.block(block));
        builder
    }

    fn wrap(handle: Handle) -> Val<'ctx> {
        llvm!(Val::new(handle))
    }

    /// Gives new instructions the source line of `instruction`.
    pub fn locate(&self, instruction: Handle) {
        let own = metadata::location(instruction).filter(|_| self.function == self.source.function);
        self.location.set(
            own.or_else(|| metadata::location_in(self.function.as_value_ref(), instruction))
                .unwrap_or_default(),
        );
        llvm!(LLVMSetCurrentDebugLocation2(self.inner.as_mut_ptr(), self.location.get()));
    }

    pub fn block(&self, name: &str) -> BasicBlock<'ctx> {
        self.context.append_basic_block(self.function, name)
    }

    pub fn enter(&self, block: BasicBlock<'ctx>) {
        self.inner.position_at_end(block);
    }

    pub fn current(&self) -> BasicBlock<'ctx> {
        self.inner.get_insert_block().expect(PLACED)
    }

    pub fn jump(&self, to: BasicBlock<'ctx>) {
        self.inner.build_unconditional_branch(to).expect(PLACED);
    }

    pub fn branch(&self, cond: Val<'ctx>, then: BasicBlock<'ctx>, otherwise: BasicBlock<'ctx>) {
        self.inner.build_conditional_branch(cond.into_int_value(), then, otherwise).expect(PLACED);
    }

    /// Goes on in a new block if `cond` holds.
    pub fn require(&self, cond: Val<'ctx>, otherwise: BasicBlock<'ctx>, name: &str) {
        let next = self.block(name);
        self.branch(cond, next, otherwise);
        self.enter(next);
    }

    /// Has LLVM favour the second way of the branch that ends `block`, in layout and in registers.
    pub fn favour_second(&self, block: BasicBlock<'ctx>) {
        metadata::weigh(raw::terminator(block.as_mut_ptr()), [1, 32]);
    }

    /// Marks the loop that the current block's branch closes.
    pub fn mark_loop(&self, hints: &[(&str, Option<u32>)]) {
        metadata::mark_loop(raw::terminator(self.current().as_mut_ptr()), hints);
    }

    pub fn ret(&self, value: Option<Val<'ctx>>) {
        self.inner.build_return(value.as_ref().map(|value| value as &dyn BasicValue)).expect(PLACED);
    }

    pub fn phi(&self, incoming: &[(Val<'ctx>, BasicBlock<'ctx>)]) -> PhiValue<'ctx> {
        let phi = self.inner.build_phi(incoming[0].0.get_type(), "").expect(PLACED);
        incoming.iter().for_each(|(value, block)| phi.add_incoming(&[(value, *block)]));
        phi
    }

    pub fn ty(&self, ty: Type) -> Ty<'ctx> {
        match ty {
            Type::Int(width) => llvm!(Ty::new(LLVMIntTypeInContext(self.context.raw(), width))),
            Type::F32 => self.context.f32_type().into(),
            Type::F64 => self.context.f64_type().into(),
            Type::Pointer => self.context.ptr_type(AddressSpace::default()).into(),
            Type::Other => unreachable!("the model refuses other types"),
        }
    }

    pub fn vector_of(&self, element: Ty<'ctx>, lanes: u32) -> Ty<'ctx> {
        llvm!(Ty::new(LLVMVectorType(element.as_type_ref(), lanes)))
    }

    /// `element`, with as many lanes as `like` has.
    fn shaped(&self, element: Ty<'ctx>, like: Val<'ctx>) -> Ty<'ctx> {
        if let Ty::VectorType(vector) = like.get_type() {
            self.vector_of(element, vector.get_size())
        } else {
            element
        }
    }

    pub fn poison(&self, ty: Ty<'ctx>) -> Val<'ctx> {
        Self::wrap(llvm!(LLVMGetPoison(ty.as_type_ref())))
    }

    /// The low bits of `value`.
    pub fn int(&self, width: u32, value: i128) -> Val<'ctx> {
        self.ty(Type::Int(width))
            .into_int_type()
            .const_int(value as u64 & u64::MAX >> (64 - width), false)
            .into()
    }

    pub fn ints(&self, width: u32, values: impl IntoIterator<Item = i128>) -> Val<'ctx> {
        VectorType::const_vector(&values.into_iter().map(|value| self.int(width, value)).collect_vec()).into()
    }

    pub fn binary(&self, op: InstructionOpcode, left: Val<'ctx>, right: Val<'ctx>) -> Val<'ctx> {
        self.inner.build_binop(op, left, right, "").expect(PLACED)
    }

    pub fn compare(&self, predicate: IntPredicate, left: Val<'ctx>, right: Val<'ctx>) -> Val<'ctx> {
        Self::wrap(llvm!(LLVMBuildICmp(
            self.inner.as_mut_ptr(),
            predicate.into(),
            left.as_value_ref(),
            right.as_value_ref(),
            NO_NAME
        )))
    }

    /// Whether a floating-point number is less than zero.
    pub fn is_negative(&self, value: Val<'ctx>) -> Val<'ctx> {
        let [value, zero] = [value, value.get_type().const_zero()].map(|each| each.as_value_ref());
        Self::wrap(llvm!(LLVMBuildFCmp(
            self.inner.as_mut_ptr(),
            FloatPredicate::OLT.into(),
            value,
            zero,
            NO_NAME
        )))
    }

    /// Whether any lane is true.
    pub fn any(&self, lanes: Val<'ctx>) -> Val<'ctx> {
        self.intrinsic("llvm.vector.reduce.or", &[lanes.get_type()], &[lanes])
    }

    pub fn select(&self, cond: Val<'ctx>, then: Val<'ctx>, otherwise: Val<'ctx>) -> Val<'ctx> {
        let [cond, then, otherwise] = [cond, then, otherwise].map(|value| value.as_value_ref());
        Self::wrap(llvm!(LLVMBuildSelect(self.inner.as_mut_ptr(), cond, then, otherwise, NO_NAME)))
    }

    /// Converts each lane, and does nothing if the type is the same.
    pub fn cast(&self, op: InstructionOpcode, value: Val<'ctx>, to: Type) -> Val<'ctx> {
        self.inner.build_cast(op, value, self.shaped(self.ty(to), value), "").expect(PLACED)
    }

    pub fn freeze(&self, value: Val<'ctx>) -> Val<'ctx> {
        Self::wrap(llvm!(LLVMBuildFreeze(self.inner.as_mut_ptr(), value.as_value_ref(), NO_NAME)))
    }

    /// `pointer + bytes`, which may lie anywhere. A vector of offsets gives a vector of pointers.
    pub fn offset(&self, pointer: Val<'ctx>, bytes: Val<'ctx>) -> Val<'ctx> {
        let (byte, mut index) = (self.context.i8_type().as_type_ref(), bytes.as_value_ref());
        Self::wrap(llvm!(LLVMBuildGEP2(
            self.inner.as_mut_ptr(),
            byte,
            pointer.as_value_ref(),
            &mut index,
            1,
            NO_NAME
        )))
    }

    pub fn load(&self, ty: Ty<'ctx>, pointer: Val<'ctx>, align: u32) -> Val<'ctx> {
        let load = self.inner.build_load(ty, pointer.into_pointer_value(), "").expect(PLACED);
        llvm!(LLVMSetAlignment(load.as_value_ref(), align));
        load
    }

    pub fn store(&self, value: Val<'ctx>, pointer: Val<'ctx>, align: u32) {
        let store = self.inner.build_store(pointer.into_pointer_value(), value).expect(PLACED);
        llvm!(LLVMSetAlignment(store.as_value_ref(), align));
    }

    /// Bytes in the function's frame, which start at a multiple of 8.
    pub fn stack_slot(&self, bytes: u64, name: &str) -> Val<'ctx> {
        let (at_entry, entry) =
            (self.context.create_builder(), self.function.get_first_basic_block().expect(PLACED));
        match entry.get_first_instruction() {
            Some(first) => at_entry.position_before(&first),
            None => at_entry.position_at_end(entry),
        }
        at_entry
            .build_alloca(self.context.i64_type().array_type(bytes.div_ceil(8) as u32), name)
            .expect(PLACED)
            .into()
    }

    /// Makes the access that was just built volatile.
    pub fn make_volatile(&self) {
        self.current().get_last_instruction().expect(PLACED).set_volatile(true).expect(PLACED);
    }

    /// Makes the access that was just built atomic.
    pub fn make_atomic(&self, ordering: AtomicOrdering) {
        self.current().get_last_instruction().expect(PLACED).set_atomic_ordering(ordering).expect(PLACED);
    }

    /// An instruction that LLVM may neither drop nor move. Its results are 32-bit integers in a structure.
    pub fn assembly(&self, text: &str, constraints: &str, arguments: &[Val<'ctx>]) -> Val<'ctx> {
        let results = vec![self.ty(Type::Int(32)); constraints.matches('=').count()];
        let parameters = arguments.iter().map(|argument| argument.get_type().into()).collect_vec();
        let ty = self.context.struct_type(&results, false).fn_type(&parameters, false);
        let code =
            self.context.create_inline_asm(ty, text.into(), constraints.into(), true, false, None, false);
        self.call_as(code, ty, arguments).expect("the instruction has results")
    }

    pub fn extract(&self, aggregate: Val<'ctx>, index: u32) -> Val<'ctx> {
        self.inner.build_extract_value(aggregate.into_struct_value(), index, "").expect(PLACED)
    }

    pub fn splat(&self, scalar: Val<'ctx>, lanes: u32) -> Val<'ctx> {
        let empty = self.poison(self.vector_of(scalar.get_type(), 1)).into_vector_value();
        let single = self
            .inner
            .build_insert_element(empty, scalar, self.int(32, 0).into_int_value(), "")
            .expect(PLACED)
            .into();
        self.shuffle(single, single, (0..lanes).map(|_| 0))
    }

    pub fn first_lane(&self, vector: Val<'ctx>) -> Val<'ctx> {
        self.inner
            .build_extract_element(vector.into_vector_value(), self.int(32, 0).into_int_value(), "")
            .expect(PLACED)
    }

    /// Picks lanes from `left` followed by `right`.
    pub fn shuffle(
        &self,
        left: Val<'ctx>,
        right: Val<'ctx>,
        lanes: impl IntoIterator<Item = u32>,
    ) -> Val<'ctx> {
        let [left, right, mask] =
            [left, right, self.ints(32, lanes.into_iter().map(i128::from))].map(Val::into_vector_value);
        self.inner.build_shuffle_vector(left, right, mask, "").expect(PLACED).into()
    }

    pub fn declare_intrinsic(&self, name: &str, overloads: &[Ty<'ctx>]) -> FunctionValue<'ctx> {
        let intrinsic = Intrinsic::find(name).expect("LLVM has this intrinsic");
        intrinsic.get_declaration(&self.source.module(), overloads).expect("the overloads fit")
    }

    pub fn call(&self, callee: FunctionValue<'ctx>, arguments: &[Val<'ctx>]) -> Option<Val<'ctx>> {
        self.call_as(callee.as_global_value().as_pointer_value(), callee.get_type(), arguments)
    }

    fn call_as(
        &self,
        callee: PointerValue<'ctx>,
        ty: FunctionType<'ctx>,
        arguments: &[Val<'ctx>],
    ) -> Option<Val<'ctx>> {
        let arguments = arguments.iter().map(|&argument| argument.into()).collect_vec();
        let call = self.inner.build_indirect_call(ty, callee, &arguments, "").expect(PLACED);
        call.try_as_basic_value().basic()
    }

    /// Adds an attribute to the call that was just built.
    pub fn annotate_call(&self, at: inkwell::attributes::AttributeLoc, name: &str, value: u64) {
        let call = self
            .current()
            .get_last_instruction()
            .and_then(|last| inkwell::values::CallSiteValue::try_from(last).ok());
        call.expect(PLACED)
            .add_attribute(at, self.context.create_enum_attribute(raw::attribute_kind(name), value));
    }

    pub fn intrinsic(&self, name: &str, overloads: &[Ty<'ctx>], arguments: &[Val<'ctx>]) -> Val<'ctx> {
        self.call(self.declare_intrinsic(name, overloads), arguments).expect("the intrinsic has a result")
    }

    /// Calls a function of the C library, whatever type the module has declared it with.
    /// Arguments after the first `fixed` are variadic.
    pub fn call_library(
        &self,
        name: &str,
        result: Option<Type>,
        fixed: usize,
        arguments: &[Val<'ctx>],
    ) -> Option<Val<'ctx>> {
        let ty =
            self.function_type(result, arguments[..fixed].iter().map(Val::get_type), arguments.len() > fixed);
        self.call_as(self.library_function(name, ty, Linkage::External), ty, arguments)
    }

    fn library_function(&self, name: &str, ty: FunctionType<'ctx>, linkage: Linkage) -> PointerValue<'ctx> {
        let module = self.source.module();
        let function =
            module.get_function(name).unwrap_or_else(|| module.add_function(name, ty, Some(linkage)));
        function.as_global_value().as_pointer_value()
    }

    /// Whether the program has a function of the C library. A program without one still links.
    pub fn is_linked(&self, name: &str, result: Option<Type>, parameters: &[Type]) -> Val<'ctx> {
        let ty = self.function_type(result, parameters.iter().map(|&ty| self.ty(ty)), false);
        let address: Val = self.library_function(name, ty, Linkage::ExternalWeak).into();
        self.compare(IntPredicate::NE, address, address.get_type().const_zero())
    }

    fn function_type(
        &self,
        result: Option<Type>,
        parameters: impl Iterator<Item = Ty<'ctx>>,
        is_variadic: bool,
    ) -> FunctionType<'ctx> {
        let parameters = parameters.map(Into::into).collect_vec();
        match result {
            Some(result) => self.ty(result).fn_type(&parameters, is_variadic),
            None => self.context.void_type().fn_type(&parameters, is_variadic),
        }
    }

    /// A copy of one of the source's instructions, with its flags, on other operands.
    pub fn copy(&self, instruction: Value, operands: &[Val<'ctx>]) -> Val<'ctx> {
        let copy = llvm!(LLVMInstructionClone(self.source.handles.values[instruction]));
        for (index, operand) in operands.iter().enumerate() {
            llvm!(LLVMSetOperand(copy, index as u32, operand.as_value_ref()));
        }
        llvm!(LLVMInsertIntoBuilder(self.inner.as_mut_ptr(), copy));
        llvm!(LLVMInstructionSetDebugLoc(copy, self.location.get()));
        Self::wrap(copy)
    }

    /// The operation of a pure instruction on other operands, which may all be vectors.
    ///
    /// It keeps fast-math flags, and drops the flags that promise something about integers.
    pub fn redo(&self, function: &Function, instruction: Value, operands: &[Val<'ctx>]) -> Val<'ctx> {
        let original = self.source.handles.values[instruction];
        let (builder, raw) =
            (self.inner.as_mut_ptr(), operands.iter().map(AsValueRef::as_value_ref).collect_vec());
        let opcode = || -> LLVMOpcode { llvm!(LLVMGetInstructionOpcode(original)) };
        let result_type = || self.shaped(self.ty(function[instruction].ty), operands[0]);
        let before = self.current().get_last_instruction();
        let result = match &function[instruction].def {
            Def::Cast(_) | Def::Float(FloatOp::Convert) => {
                llvm!(LLVMBuildCast(builder, opcode(), raw[0], result_type().as_type_ref(), NO_NAME))
            }
            Def::Compare(_) => {
                llvm!(LLVMBuildICmp(builder, LLVMGetICmpPredicate(original), raw[0], raw[1], NO_NAME))
            }
            Def::Float(FloatOp::Compare) => {
                llvm!(LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(original), raw[0], raw[1], NO_NAME))
            }
            Def::Float(FloatOp::Negate) => llvm!(LLVMBuildFNeg(builder, raw[0], NO_NAME)),
            Def::Binary(_) | Def::Float(_) => {
                llvm!(LLVMBuildBinOp(builder, opcode(), raw[0], raw[1], NO_NAME))
            }
            Def::Select => self.select(operands[0], operands[1], operands[2]).as_value_ref(),
            Def::Freeze => self.freeze(operands[0]).as_value_ref(),
            Def::Offset { offset, scales } => {
                let term = |(&index, &scale): (&Val<'ctx>, &i64)| {
                    self.binary(
                        InstructionOpcode::Mul,
                        self.cast(InstructionOpcode::SExt, index, Type::Int(64)),
                        self.int(64, scale.into()),
                    )
                };
                let bytes =
                    operands[1..].iter().zip(scales).map(term).chain([self.int(64, (*offset).into())]);
                bytes.fold(operands[0], |pointer, bytes| self.offset(pointer, bytes)).as_value_ref()
            }
            Def::Call { callee, .. } => {
                // The second operand of `abs` is a flag that promises something.
                let operands =
                    if callee.starts_with("llvm.abs.") { &[operands[0], self.int(1, 0)] } else { operands };
                self.intrinsic(callee, &[result_type()], operands).as_value_ref()
            }
            def => unreachable!("{def:?} is not pure"),
        };
        let is_new = self.current().get_last_instruction() != before;
        if is_new
            && llvm!(LLVMCanValueUseFastMathFlags(original) != 0 && LLVMCanValueUseFastMathFlags(result) != 0)
        {
            llvm!(LLVMSetFastMathFlags(result, LLVMGetFastMathFlags(original)));
        }
        Self::wrap(result)
    }

    /// Drops the phis that nothing needs, and tells whether LLVM's verifier accepts the function.
    pub fn finish(&self) -> bool {
        ssa::remove_dead_phis(self.function.as_value_ref());
        llvm!(LLVMVerifyFunction(
            self.function.as_value_ref(),
            LLVMVerifierFailureAction::LLVMReturnStatusAction
        )) == 0
    }
}
