//! The function that holds a rescheduled nest, and the call to it.
//!
//! A function of its own has its own frame, registers and vector width, and LLVM's verifier can
//! judge it before anything calls it. Its array arguments are `noalias`, which the guard has proved.

use std::collections::{BTreeMap, BTreeSet};

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::types::BasicType;
use inkwell::values::FunctionValue;
use itertools::Itertools;

use super::arithmetic::Arithmetic;
use super::code::{Emitter, Inputs};
use super::guard::Prologue;
use super::{Nest, scratch, threads};
use crate::host::{Builder, Ty, Val};
use crate::ir::Type;
use crate::math::{Atom, params_of};
use crate::model::{Node, Scop};
use crate::refusal::{Refusal, Result};
use crate::schedule::plan::{Assign, Base, Code, Plan};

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
    let parameters = arguments.iter().map(Val::get_type).collect_vec();
    let helper = function(nest, "", Some(result_type.into()), &parameters, arrays.len());

    let b = &Builder::new(source, helper, "entry");
    b.locate(nest.anchor);
    let mut received = helper.get_param_iter();
    let bases: BTreeMap<_, _> = arrays.into_iter().map(Base::Array).zip(&mut received).collect();
    let params = params.into_iter().zip(&mut received).collect();
    let mut emitter = Emitter::new(
        nest,
        b,
        scop,
        plan,
        Inputs { bases, params, outside: outside.into_iter().zip(received).collect() },
    );
    let has_threads = plan.body.walk().iter().any(|code| matches!(code, Code::Shared(_)));
    emitter.threads = has_threads.then(|| threads::available(b));
    let heap = emitter.allocate(|| b.ret(Some(result_type.const_zero().into())));
    let results = emitter.run();
    heap.into_iter().for_each(|heap| scratch::free(b, heap));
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

/// A new function whose first so many parameters are arrays that do not overlap.
pub fn function<'ctx>(
    nest: &Nest<'_, 'ctx>,
    suffix: &str,
    result: Option<Ty<'ctx>>,
    parameters: &[Ty<'ctx>],
    arrays: usize,
) -> FunctionValue<'ctx> {
    let (context, parameters) = (nest.source.context(), parameters.iter().map(|&ty| ty.into()).collect_vec());
    let ty = match result {
        Some(result) => result.fn_type(&parameters, false),
        None => context.void_type().fn_type(&parameters, false),
    };
    let function = nest.source.add_helper(suffix, ty, nest.target);
    let noalias = context.create_enum_attribute(Attribute::get_named_enum_kind_id("noalias"), 0);
    (0..arrays).for_each(|index| function.add_attribute(AttributeLoc::Param(index as u32), noalias));
    function
}
