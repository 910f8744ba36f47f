//! Arithmetic for a CPU with fused multiply-add that must round like one without.
//!
//! Under `-ffp-contract=fast` the back end fuses whatever an instruction's flags say, and only a fence
//! stops it. So every floating-point value that is or may become a product is fenced: a product, a
//! quotient, and the result of any call.

use inkwell::attributes::AttributeLoc;
use inkwell::llvm_sys::LLVMFastMathAllowContract;
use inkwell::llvm_sys::core::{LLVMGetFastMathFlags, LLVMSetFastMathFlags};
use inkwell::values::InstructionOpcode::{FAdd, FDiv, FMul, FSub};
use inkwell::values::{AsValueRef, BasicValue};

use super::raw::llvm;
use super::{Builder, Ty, Val};
use crate::ir::{Def, FloatOp, Function, Value};

impl<'ctx> Builder<'_, 'ctx> {
    /// An instruction of the source on other operands. `usual` builds it where there is nothing to split.
    pub fn unfused(
        &self,
        function: &Function,
        instruction: Value,
        operands: &[Val<'ctx>],
        usual: impl FnOnce() -> Val<'ctx>,
    ) -> Val<'ctx> {
        let arithmetic = |op, left, right| {
            let result = self.binary(op, left, right);
            // Constants fold, and then have no flags.
            if result.as_instruction_value().is_some() {
                let flags = llvm!(LLVMGetFastMathFlags(self.source.handles.values[instruction]));
                llvm!(LLVMSetFastMathFlags(result.as_value_ref(), flags & !LLVMFastMathAllowContract));
            }
            result
        };
        let on_operands = |op| arithmetic(op, operands[0], operands[1]);
        match &function[instruction].def {
            Def::Float(FloatOp::Add) => on_operands(FAdd),
            Def::Float(FloatOp::Sub) => on_operands(FSub),
            Def::Float(FloatOp::Mul { .. }) => self.fence(on_operands(FMul)),
            Def::Float(FloatOp::Div) => self.fence(on_operands(FDiv)),
            Def::Call { callee, .. } if callee.starts_with("llvm.fmuladd.") => {
                arithmetic(FAdd, self.fence(on_operands(FMul)), operands[2])
            }
            Def::Call { callee, .. } => {
                let result = usual();
                if !callee.starts_with("llvm.") {
                    // Inlined here, as LTO might, the callee's own arithmetic would fuse.
                    self.annotate_call(AttributeLoc::Function, "noinline", 0);
                }
                self.fence(result)
            }
            _ => usual(),
        }
    }

    fn fence(&self, value: Val<'ctx>) -> Val<'ctx> {
        let ty = value.get_type();
        let element = if let Ty::VectorType(vector) = ty { vector.get_element_type() } else { ty };
        if element.is_float_type() { self.intrinsic("llvm.arithmetic.fence", &[ty], &[value]) } else { value }
    }
}
