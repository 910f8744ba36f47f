//! Copying an LLVM function into [`ir::Function`](Function).

use std::collections::HashMap;

use cranelift_entity::PrimaryMap;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::target::{
    LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMOffsetOfElement, LLVMTargetDataRef,
};
use inkwell::llvm_sys::{
    LLVMAtomicOrdering, LLVMFastMathAllowContract, LLVMFastMathAllowReassoc, LLVMIntPredicate, LLVMLinkage,
    LLVMTypeKind,
};
use itertools::Itertools;

use super::metadata;
use super::raw::{self, BlockHandle, Handle, llvm, present};
use crate::ir::{
    Binary, Block, BlockData, CallKind, Cast, Def, FloatOp, Function, Predicate, Sign, Type, Value, ValueData,
};

/// The LLVM object behind each entity of the copy.
#[derive(Default)]
pub struct Handles {
    pub values: PrimaryMap<Value, Handle>,
    pub blocks: PrimaryMap<Block, BlockHandle>,
}

struct Reader {
    function: Handle,
    layout: LLVMTargetDataRef,
    handles: Handles,
    values: PrimaryMap<Value, ValueData>,
    value_ids: HashMap<Handle, Value>,
    block_ids: HashMap<BlockHandle, Block>,
}

/// Intrinsics that cannot trap, and whose vector form has one type for all operands and the result.
const LANEWISE: &str = "fmuladd fma sqrt fabs copysign minnum maxnum minimum maximum floor ceil trunc rint nearbyint \
    round roundeven uadd.sat sadd.sat ssub.sat ctpop bswap bitreverse fshl fshr abs";

/// Functions of the C library that take and return one floating-point type, also with the suffix `f`.
const MATH: &str = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p pow sin cos tan asin acos atan atan2 sinh cosh \
    tanh asinh acosh atanh erf erfc hypot fmod";

pub fn read(function: Handle) -> (Function, Handles) {
    let layout = llvm!(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function)));
    let (handles, values, value_ids, block_ids) = Default::default();
    let mut reader = Reader { function, layout, handles, values, value_ids, block_ids };
    for block in raw::blocks(function) {
        reader.block_ids.insert(block, reader.handles.blocks.push(block));
    }
    for index in 0..llvm!(LLVMCountParams(function)) {
        let attribute = |name| raw::attribute(function, index + 1, name);
        let def = Def::Argument {
            noalias: attribute("noalias").is_some(),
            dereferenceable: attribute("dereferenceable").unwrap_or(0),
        };
        let argument = reader.value(llvm!(LLVMGetParam(function, index)));
        reader.values[argument].def = def;
    }
    let mut blocks: PrimaryMap<Block, BlockData> =
        raw::blocks(function).map(|block| reader.block(block)).collect();
    for from in blocks.keys() {
        for to in blocks[from].successors.iter().copied().unique().collect_vec() {
            blocks[to].predecessors.push(from);
        }
    }
    (Function { name: raw::name(reader.function), blocks, values: reader.values }, reader.handles)
}

/// Newer LLVMs have kinds that the bindings' enums lack, so these are read as numbers.
pub mod numeric {
    use inkwell::llvm_sys::prelude::*;

    #[allow(
        clashing_extern_declarations,
        reason = "an unknown value in the bindings' enums is undefined behaviour"
    )]
    unsafe extern "C" {
        pub fn LLVMGetInstructionOpcode(instruction: LLVMValueRef) -> u32;
        pub fn LLVMGetMetadataKind(metadata: LLVMMetadataRef) -> u32;
        pub fn LLVMGetTypeKind(ty: LLVMTypeRef) -> u32;
    }
}

pub fn is_kind(ty: LLVMTypeRef, kind: LLVMTypeKind) -> bool {
    llvm!(numeric::LLVMGetTypeKind(ty)) == kind as u32
}

fn read_type(ty: LLVMTypeRef) -> Type {
    use LLVMTypeKind::*;
    match () {
        _ if is_kind(ty, LLVMIntegerTypeKind) => {
            Some(llvm!(LLVMGetIntTypeWidth(ty))).filter(|&w| w <= 64).map_or(Type::Other, Type::Int)
        }
        _ if is_kind(ty, LLVMFloatTypeKind) => Type::F32,
        _ if is_kind(ty, LLVMDoubleTypeKind) => Type::F64,
        _ if is_kind(ty, LLVMPointerTypeKind) && llvm!(LLVMGetPointerAddressSpace(ty)) == 0 => Type::Pointer,
        _ => Type::Other,
    }
}

/// Whether a value of this type may pass through a phi or an argument, with a size that is known.
fn is_ordinary(ty: LLVMTypeRef) -> bool {
    use LLVMTypeKind::*;
    ![LLVMTokenTypeKind, LLVMScalableVectorTypeKind, LLVMX86_AMXTypeKind, LLVMTargetExtTypeKind]
        .into_iter()
        .any(|kind| is_kind(ty, kind))
}

impl Reader {
    fn value(&mut self, handle: Handle) -> Value {
        if let Some(&known) = self.value_ids.get(&handle) {
            return known;
        }
        let ty = read_type(llvm!(LLVMTypeOf(handle)));
        let data = ValueData {
            name: raw::name(handle),
            ty,
            def: Def::Constant,
            operands: Vec::new(),
            users: Vec::new(),
            may_reassociate: false,
            block: None,
        };
        let value = self.values.push(data);
        self.handles.values.push(handle);
        self.value_ids.insert(handle, value);
        if let Some((def, operands)) = self.constant(handle, ty) {
            self.define(value, def, &operands);
        }
        value
    }

    fn define(&mut self, value: Value, def: Def, operands: &[Handle]) {
        let operands = operands.iter().map(|&operand| self.value(operand)).collect_vec();
        if self.values[value].block.is_some() {
            operands.iter().unique().for_each(|&operand| self.values[operand].users.push(value));
        }
        (self.values[value].def, self.values[value].operands) = (def, operands);
    }

    fn constant(&self, handle: Handle, ty: Type) -> Option<(Def, Vec<Handle>)> {
        let is = |test: unsafe extern "C" fn(Handle) -> Handle| !llvm!(test(handle)).is_null();
        let def = match ty {
            Type::Int(_) if is(LLVMIsAConstantInt) => Def::Int(llvm!(LLVMConstIntGetSExtValue(handle))),
            Type::Pointer if is(LLVMIsAConstantPointerNull) => Def::Int(0),
            Type::Pointer if is(LLVMIsAGlobalVariable) => {
                let may_be_absent = llvm!(LLVMGetLinkage(handle)) == LLVMLinkage::LLVMExternalWeakLinkage;
                let size =
                    size_of(self.layout, llvm!(LLVMGlobalGetValueType(handle))).filter(|_| !may_be_absent);
                Def::Global {
                    dereferenceable: size.unwrap_or(0) as u64,
                    constant: llvm!(LLVMIsGlobalConstant(handle)) != 0,
                }
            }
            Type::Pointer
                if is(LLVMIsAConstantExpr)
                    && llvm!(LLVMGetConstOpcode(handle))
                        == inkwell::llvm_sys::LLVMOpcode::LLVMGetElementPtr =>
            {
                return self.offset(handle);
            }
            _ => return None,
        };
        Some((def, Vec::new()))
    }

    fn block(&mut self, handle: BlockHandle) -> BlockData {
        let block = self.block_ids[&handle];
        let mut instructions = Vec::new();
        for instruction in raw::instructions(handle) {
            let value = self.value(instruction);
            self.values[value].block = Some(block);
            self.values[value].may_reassociate = llvm!(
                LLVMCanValueUseFastMathFlags(instruction) != 0
                    && LLVMGetFastMathFlags(instruction) & LLVMFastMathAllowReassoc != 0
            );
            let (def, operands) = self.instruction(instruction);
            self.define(value, def, &operands);
            instructions.push(value);
        }
        BlockData {
            name: raw::name(llvm!(LLVMBasicBlockAsValue(handle))),
            instructions,
            predecessors: Vec::new(),
            successors: raw::successors(handle).iter().map(|successor| self.block_ids[successor]).collect(),
            marked: metadata::is_marked(raw::terminator(handle)),
        }
    }

    fn instruction(&self, handle: Handle) -> (Def, Vec<Handle>) {
        use Sign::{Signed, Unsigned};
        use inkwell::llvm_sys::LLVMOpcode::*;
        let mut operands = raw::operands(handle);
        operands.retain(|&operand| llvm!(LLVMValueIsBasicBlock(operand)) == 0);
        if !operands.iter().chain([&handle]).all(|&value| is_ordinary(llvm!(LLVMTypeOf(value)))) {
            return (Def::Other { copyable: false }, operands);
        }
        let opcode = llvm!(numeric::LLVMGetInstructionOpcode(handle));
        let is_plain = || {
            llvm!(
                LLVMGetVolatile(handle) == 0
                    && LLVMGetOrdering(handle) == LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
            )
        };
        macro_rules! by_opcode {
            ($($($name:ident)|+ $(if $test:expr)? => $def:expr,)*) => {
                match () {
                    $(_ if [$($name as u32),+].contains(&opcode) $(&& $test)? => $def,)*
                    _ => Def::Other { copyable: llvm!(LLVMIsATerminatorInst(handle)).is_null() },
                }
            };
        }
        let def = by_opcode! {
            LLVMPHI => Def::Phi(raw::incoming(handle).iter().map(|(block, _)| self.block_ids[block]).collect()),
            LLVMLoad if is_plain() => Def::Load { align: llvm!(LLVMGetAlignment(handle)), invariant: metadata::is_invariant(handle) },
            LLVMStore if is_plain() => Def::Store { align: llvm!(LLVMGetAlignment(handle)) },
            LLVMGetElementPtr => return self.offset(handle).unwrap_or((Def::Other { copyable: true }, operands)),
            LLVMBr => Def::Branch,
            LLVMCall => return call(handle, operands),
            LLVMICmp => Def::Compare(predicate(llvm!(LLVMGetICmpPredicate(handle)))),
            LLVMAdd => Def::Binary(Binary::Add),
            LLVMSub => Def::Binary(Binary::Sub),
            LLVMMul => Def::Binary(Binary::Mul),
            LLVMSDiv => Def::Binary(Binary::Div(Signed)),
            LLVMUDiv => Def::Binary(Binary::Div(Unsigned)),
            LLVMSRem => Def::Binary(Binary::Rem(Signed)),
            LLVMURem => Def::Binary(Binary::Rem(Unsigned)),
            LLVMShl => Def::Binary(Binary::Shl),
            LLVMAShr => Def::Binary(Binary::Shr(Signed)),
            LLVMLShr => Def::Binary(Binary::Shr(Unsigned)),
            LLVMAnd => Def::Binary(Binary::And),
            LLVMOr => Def::Binary(Binary::Or { disjoint: llvm!(LLVMGetIsDisjoint(handle)) != 0 }),
            LLVMXor => Def::Binary(Binary::Xor),
            LLVMTrunc => Def::Cast(Cast::Truncate),
            LLVMSExt => Def::Cast(Cast::Extend(Signed)),
            LLVMZExt => Def::Cast(Cast::Extend(Unsigned)),
            LLVMPtrToInt => Def::Cast(Cast::PointerToInt),
            LLVMIntToPtr => Def::Cast(Cast::IntToPointer),
            LLVMFAdd => Def::Float(FloatOp::Add),
            LLVMFSub => Def::Float(FloatOp::Sub),
            LLVMFMul => Def::Float(FloatOp::Mul { contract: llvm!(LLVMGetFastMathFlags(handle)) & LLVMFastMathAllowContract != 0 }),
            LLVMFDiv => Def::Float(FloatOp::Div),
            LLVMFNeg => Def::Float(FloatOp::Negate),
            LLVMFCmp => Def::Float(FloatOp::Compare),
            LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP | LLVMFPTrunc | LLVMFPExt | LLVMBitCast => Def::Float(FloatOp::Convert),
            LLVMSelect => Def::Select,
            LLVMFreeze => Def::Freeze,
            LLVMExtractValue if llvm!(LLVMGetNumIndices(handle)) == 1 => Def::Extract(llvm!(*LLVMGetIndices(handle))),
            LLVMAlloca => Def::Alloca,
            LLVMSwitch => Def::Switch,
            LLVMRet => Def::Return,
            LLVMInvoke => Def::Invoke,
            LLVMUnreachable => Def::Unreachable,
        };
        (def, operands)
    }

    fn offset(&self, gep: Handle) -> Option<(Def, Vec<Handle>)> {
        byte_offset(self.layout, gep).filter(|_| read_type(llvm!(LLVMTypeOf(gep))) == Type::Pointer)
    }
}

fn size_of(layout: LLVMTargetDataRef, ty: LLVMTypeRef) -> Option<i64> {
    let has_size = llvm!(LLVMTypeIsSized(ty)) != 0 && is_ordinary(ty);
    has_size.then(|| llvm!(LLVMABISizeOfType(layout, ty)) as i64)
}

/// A `getelementptr` in bytes.
pub fn byte_offset(layout: LLVMTargetDataRef, gep: Handle) -> Option<(Def, Vec<Handle>)> {
    let all = raw::operands(gep);
    let (mut operands, mut offset, mut scales) = (vec![all[0]], 0i64, Vec::new());
    let mut ty = llvm!(LLVMGetGEPSourceElementType(gep));
    for (depth, &index) in all[1..].iter().enumerate() {
        read_type(llvm!(LLVMTypeOf(index))).int_width()?;
        let constant =
            present(llvm!(LLVMIsAConstantInt(index))).map(|int| llvm!(LLVMConstIntGetSExtValue(int)));
        if depth > 0 && is_kind(ty, LLVMTypeKind::LLVMStructTypeKind) {
            offset = offset.wrapping_add(llvm!(LLVMOffsetOfElement(layout, ty, constant? as u32)) as i64);
            ty = llvm!(LLVMStructGetTypeAtIndex(ty, constant? as u32));
            continue;
        }
        if depth > 0 {
            ty = is_kind(ty, LLVMTypeKind::LLVMArrayTypeKind).then(|| llvm!(LLVMGetElementType(ty)))?;
        }
        let size = size_of(layout, ty)?;
        match constant {
            Some(constant) => offset = offset.wrapping_add(constant.wrapping_mul(size)),
            None => {
                operands.push(index);
                scales.push(size);
            }
        }
    }
    Some((Def::Offset { offset, scales }, operands))
}

fn predicate(predicate: LLVMIntPredicate) -> Predicate {
    use LLVMIntPredicate::*;
    let sign = if matches!(predicate, LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE) {
        Sign::Signed
    } else {
        Sign::Unsigned
    };
    match predicate {
        LLVMIntEQ => Predicate::Equal,
        LLVMIntNE => Predicate::NotEqual,
        LLVMIntSLT | LLVMIntULT => Predicate::Less(sign),
        LLVMIntSLE | LLVMIntULE => Predicate::LessOrEqual(sign),
        LLVMIntSGT | LLVMIntUGT => Predicate::Greater(sign),
        LLVMIntSGE | LLVMIntUGE => Predicate::GreaterOrEqual(sign),
    }
}

/// The callee is a call's last operand. It stays among them only if it is no function.
fn call(call: Handle, mut operands: Vec<Handle>) -> (Def, Vec<Handle>) {
    use Sign::{Signed, Unsigned};
    let has = |name| raw::call_attribute(call, name).is_some();
    let is_function = !llvm!(LLVMIsAFunction(LLVMGetCalledValue(call))).is_null();
    let callee = if is_function { operands.pop().map(raw::name).unwrap_or_default() } else { String::new() };
    let is_intrinsic = |name: &str| {
        let rest = callee.strip_prefix("llvm.").and_then(|rest| rest.strip_prefix(name));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let known = [
        ("assume", CallKind::Hint),
        ("dbg", CallKind::Hint),
        ("experimental.noalias.scope.decl", CallKind::Hint),
        ("lifetime", CallKind::Lifetime),
        ("is.constant", CallKind::False),
        ("memset", CallKind::Fill),
        ("memcpy", CallKind::Copy),
        ("smin", CallKind::Min(Signed)),
        ("umin", CallKind::Min(Unsigned)),
        ("smax", CallKind::Max(Signed)),
        ("umax", CallKind::Max(Unsigned)),
        ("usub.sat", CallKind::SaturatingSub),
        ("sadd.with.overflow", CallKind::Checked(Binary::Add, Signed)),
        ("uadd.with.overflow", CallKind::Checked(Binary::Add, Unsigned)),
        ("ssub.with.overflow", CallKind::Checked(Binary::Sub, Signed)),
        ("usub.with.overflow", CallKind::Checked(Binary::Sub, Unsigned)),
        ("smul.with.overflow", CallKind::Checked(Binary::Mul, Signed)),
        ("umul.with.overflow", CallKind::Checked(Binary::Mul, Unsigned)),
    ];
    // The plain forms have a fourth operand, which tells whether they are volatile.
    let is_special = |kind| {
        let is_plain = || {
            !callee.contains(".element.")
                && !callee.contains(".pattern")
                && llvm!(LLVMIsNull(operands[3])) != 0
        };
        matches!(kind, CallKind::Fill | CallKind::Copy) && !is_plain()
    };
    let lanewise = LANEWISE.split_whitespace().map(|name| (name, CallKind::Lanewise));
    let kind = known
        .into_iter()
        .chain(lanewise)
        .find(|&(name, kind)| is_intrinsic(name) && !is_special(kind))
        .map_or_else(
            || {
                let copyable = !["convergent", "noduplicate", "returns_twice"].into_iter().any(has);
                let is_pure =
                    raw::call_attribute(call, "memory") == Some(0) && has("nounwind") && has("willreturn");
                // Some intrinsics without effects still depend on the function that they are in.
                let is_movable = is_function && (!callee.starts_with("llvm.") || has("speculatable"));
                // LLVM infers these attributes only for the library's own function, with its own type.
                let is_math = MATH
                    .split_whitespace()
                    .any(|name| callee.strip_prefix(name).is_some_and(|rest| ["", "f"].contains(&rest)))
                    && llvm!(LLVMIsDeclaration(LLVMGetCalledValue(call))) != 0
                    && ["nounwind", "willreturn", "nofree", "memory"].into_iter().all(has)
                    && !has("nobuiltin");
                let is_simple = operands.len() == llvm!(LLVMGetNumArgOperands(call)) as usize;
                if copyable && is_pure && is_movable && is_simple {
                    CallKind::Pure
                } else if is_math && is_simple {
                    CallKind::Math
                } else {
                    CallKind::Opaque { copyable }
                }
            },
            |(_, kind)| kind,
        );
    (Def::Call { callee, kind }, operands)
}
