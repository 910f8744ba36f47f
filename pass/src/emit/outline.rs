//! The function that holds a rescheduled nest, and the call to it.
//!
//! A function of its own has its own frame, registers and vector width, and LLVM's verifier can
//! judge it before anything calls it. Its array arguments are `noalias`, which the guard has proved.

use std::collections::{BTreeMap, BTreeSet};

use inkwell::IntPredicate;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::values::InstructionOpcode as Op;
use itertools::Itertools;

use super::arithmetic::{Arithmetic, join};
use super::code::{Emitter, Inputs};
use super::guard::Prologue;
use super::{Nest, keeping_errno};
use crate::host::{Builder, Val};
use crate::ir::Type;
use crate::math::{Atom, params_of};
use crate::model::{Node, Scop};
use crate::refusal::{Refusal, Result};
use crate::schedule::plan::{Assign, Base, Plan};

/// Buffers start at cache lines.
const ALIGNMENT: i128 = 64;

/// Builds the function, calls it, and returns the region's live-out values.
pub fn call<'ctx>(
    nest: &Nest<'_, 'ctx>,
    prologue: &mut Prologue<'_, 'ctx>,
    scop: &Scop,
    plan: &Plan,
    no_scratch: impl FnOnce() -> BasicBlock<'ctx>,
) -> Result<Vec<Val<'ctx>>> {
    let source = nest.source;
    let bases = plan
        .body
        .assignments()
        .flat_map(Assign::accesses)
        .map(|access| access.offset.split_row().0.map_or(access.base, |(table, _)| Base::Array(table)));
    let arrays: BTreeSet<_> =
        bases.filter_map(|base| if let Base::Array(param) = base { Some(param) } else { None }).collect();
    let params = params_of(plan.exact_values().into_iter().chain(plan.wrapping_values()));
    let nodes = plan.body.assignments().flat_map(|assign| assign.value.nodes());
    let outside = nodes.filter_map(|node| if let Node::Outside(value) = *node { Some(value) } else { None });
    let outside: BTreeSet<_> = outside.filter(|&value| !source.is_constant(value)).collect();

    let mut arguments = arrays.iter().map(|&param| prologue.pointer(param)).collect_vec();
    arguments.extend(params.iter().map(|&param| prologue.variable(&Atom::Param(param))));
    arguments.extend(outside.iter().map(|&value| source.value(value)));

    // The result is whether the nest has run, and then its live-out values.
    let caller = prologue.builder();
    let fields = [Type::Int(1)]
        .into_iter()
        .chain(plan.results.iter().map(|&(_, ty)| ty))
        .map(|ty| caller.ty(ty))
        .collect_vec();
    let result_type = caller.context.struct_type(&fields, false);
    let ty = result_type
        .fn_type(&arguments.iter().map(|argument| argument.get_type().into()).collect_vec(), false);
    let helper = source.add_helper("", ty, nest.target.vector_bytes);
    let noalias = caller.context.create_enum_attribute(Attribute::get_named_enum_kind_id("noalias"), 0);
    (0..arrays.len()).for_each(|index| helper.add_attribute(AttributeLoc::Param(index as u32), noalias));

    let b = &Builder::new(source, helper, "entry");
    b.locate(nest.anchor);
    let mut received = helper.get_param_iter();
    let bases: BTreeMap<_, _> = arrays.into_iter().map(Base::Array).zip(&mut received).collect();
    let params = params.into_iter().zip(&mut received).collect();
    let mut emitter = Emitter::new(
        nest,
        b,
        scop,
        Inputs { bases, params, outside: outside.into_iter().zip(received).collect() },
    );
    let heap = allocate(&mut emitter, plan, || b.ret(Some(result_type.const_zero().into())));
    let results = emitter.run(plan);
    if let Some(heap) = heap {
        keeping_errno(b, || b.call_library("free", None, 1, &[heap]));
    }
    b.inner
        .build_aggregate_return(&[&[b.int(1, 1)], &results[..]].concat())
        .expect("the builder is in a block");
    if !b.finish() {
        return Err(Refusal::Internal("the verifier rejects the fast path".into()));
    }

    let result = caller.call(helper, &arguments).expect("the helper has a result");
    if heap.is_some() {
        caller.require(caller.extract(result, 0), no_scratch(), "polyguard.done");
    }
    Ok((1..fields.len()).map(|index| caller.extract(result, index as u32)).collect())
}

/// Gives the buffers their addresses, and returns what is to be freed.
fn allocate<'ctx>(emitter: &mut Emitter<'_, 'ctx>, plan: &Plan, give_up: impl FnOnce()) -> Option<Val<'ctx>> {
    let b = emitter.builder;
    let round_up =
        |value| b.binary(Op::And, b.binary(Op::Add, value, b.int(64, ALIGNMENT - 1)), b.int(64, -ALIGNMENT));
    let sizes = plan.buffers.values().map(|size| round_up(emitter.poly(size))).collect_vec();
    let total = b.binary(
        Op::Add,
        sizes.iter().copied().reduce(|x, y| b.binary(Op::Add, x, y))?,
        b.int(64, ALIGNMENT),
    );
    let memory = if plan.is_on_stack {
        b.inner
            .build_array_alloca(b.context.i8_type(), total.into_int_value(), "scratch")
            .expect("the builder is in a block")
            .into()
    } else {
        // A program without the C library, such as Rust's `no_std` can be, has no heap either.
        let (size, pointer, failed) = (Type::Int(64), Type::Pointer, b.block("no.scratch"));
        let functions = [
            ("malloc", Some(pointer), &[size][..]),
            ("free", None, &[pointer]),
            ("__errno_location", Some(pointer), &[]),
        ];
        b.require(
            join(
                b,
                true,
                functions.map(|(name, result, parameters)| b.is_linked(name, result, parameters)).into(),
            ),
            failed,
            "has.heap",
        );
        let memory = keeping_errno(b, || {
            let memory =
                b.call_library("malloc", Some(Type::Pointer), 1, &[total]).expect("it returns a pointer");
            b.annotate_call(AttributeLoc::Return, "noalias", 0);
            memory
        });
        let allocated = b.block("allocated");
        b.branch(b.compare(IntPredicate::EQ, memory, memory.get_type().const_zero()), failed, allocated);
        b.enter(failed);
        give_up();
        b.enter(allocated);
        memory
    };
    let address = b.cast(Op::PtrToInt, memory, Type::Int(64));
    let mut next = b.offset(memory, b.binary(Op::Sub, round_up(address), address));
    for (buffer, size) in plan.buffers.keys().zip(sizes) {
        emitter.inputs.bases.insert(Base::Buffer(buffer), next);
        next = b.offset(next, size);
    }
    (!plan.is_on_stack).then_some(memory)
}
