//! From a guard and a fast path to IR.
//!
//! Everything is built in new blocks and functions that nothing reaches yet. If a step fails, these
//! are erased and the function is as it was.

mod access;
mod arithmetic;
mod code;
mod cpu;
mod guard;
mod outline;
mod report;
mod scratch;
mod threads;
mod tile;
mod versions;

use std::collections::BTreeMap;

use guard::Prologue;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use report::Reporter;

use crate::host::{BlockCopy, Builder, Source, Splice};
use crate::ir::{Function, Type};
use crate::model::Kind;
use crate::options::Options;
use crate::pipeline::{FastPath, Rewrite};
use crate::refusal::Result;
use crate::target::{Level, Target};

/// One nest to emit.
pub struct Nest<'a, 'ctx> {
    pub source: &'a Source<'ctx>,
    pub function: &'a Function,
    pub rewrite: &'a Rewrite,
    /// Its number among the function's rewritten nests, from 1.
    pub number: usize,
    /// An instruction with the nest's source line.
    pub anchor: LLVMValueRef,
    pub target: Target,
    pub options: Options,
}

/// How one run of a guard ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    /// With the version for this CPU, or for the function's own target.
    Fast(Option<Level>),
    Failed(Kind),
    NoScratch,
}

pub fn emit<'ctx>(nest: &Nest<'_, 'ctx>) -> Result<Splice<'ctx>> {
    let Nest { source, function, rewrite, .. } = *nest;
    let reporter = Reporter::new(nest);
    let b = &Builder::new(source, source.function, "polyguard.guard");
    b.locate(nest.anchor);
    let guard = b.current();
    let mut failures = BTreeMap::new();
    let mut failure = |verdict| *failures.entry(verdict).or_insert_with(|| b.block("polyguard.failed"));

    let mut prologue = Prologue::new(nest, b);
    prologue.test(&rewrite.guard, &mut failure);
    let copy = match &rewrite.fast_path {
        FastPath::Rescheduled(rescheduled) => {
            let results =
                versions::call(nest, b, prologue, rescheduled, &reporter, || failure(Verdict::NoScratch))?;
            BlockCopy::leave(b, &rewrite.region, &results)
        }
        FastPath::Unchecked(edges, _) => {
            reporter.record(b, Verdict::Fast(None));
            BlockCopy::of_region(b, function, &rewrite.region, edges, &prologue.known())
        }
    };

    b.locate(nest.anchor);
    let fallback = (!failures.is_empty()).then(|| {
        let fallback = b.block("polyguard.fallback");
        for (verdict, block) in failures {
            b.enter(block);
            reporter.record(b, verdict);
            b.jump(fallback);
        }
        b.enter(fallback);
        b.jump(source.block(rewrite.region.root.header));
        fallback
    });
    Ok(Splice { guard, fallback, copy })
}

/// Runs calls into the C library so that `errno` is afterwards as it was before.
fn keeping_errno<T>(b: &Builder, calls: impl FnOnce() -> T) -> T {
    let errno =
        b.call_library("__errno_location", Some(Type::Pointer), 0, &[]).expect("it returns a pointer");
    // Volatile, since LLVM may believe that `malloc` and `free` leave `errno` alone.
    let saved = b.load(b.ty(Type::Int(32)), errno, 4);
    b.make_volatile();
    let result = calls();
    b.store(saved, errno, 4);
    b.make_volatile();
    result
}
