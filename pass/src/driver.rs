//! One run of the pass on one function: plan, emit, report, splice.

use inkwell::llvm_sys::prelude::LLVMValueRef;
use itertools::Itertools;

use crate::host::Source;
use crate::ir::{Block, Function};
use crate::options::{Options, Settings};
use crate::pipeline::{self, Outcome, contain};
use crate::refusal::{Refusal, Result};
use crate::region::Cfg;
use crate::{emit, explain, print};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Rewrite,
    /// Describes each nest and changes nothing.
    Print,
}

/// How the pass speaks to its host.
pub struct Listener<'a> {
    /// Takes whether a nest was rewritten, the instruction to point at, and the text.
    pub remark: &'a dyn Fn(bool, LLVMValueRef, &str),
    /// Takes the description of all nests, if one was asked for.
    pub describe: &'a dyn Fn(&str),
}

/// Returns whether the function may have changed.
pub fn run(source: Source, settings: &Settings, mode: Mode, listener: &Listener) -> bool {
    if !source.is_candidate() || !settings.admits(&source.name()) {
        return false;
    }
    let first = source.first_instruction();
    let mut is_splicing = false;
    contain(|| optimise(source, settings.options, mode, listener, &mut is_splicing)).unwrap_or_else(
        |refusal| {
            // Half a splice is not valid IR, and to go on with it could miscompile.
            assert!(!is_splicing, "polyguard: {refusal}");
            (listener.remark)(false, first, &format!("left a function as it is: {refusal}"));
        },
    );
    is_splicing
}

fn optimise(
    mut source: Source,
    options: Options,
    mode: Mode,
    &Listener { remark, describe }: &Listener,
    is_splicing: &mut bool,
) -> Result<()> {
    let folder = explain::folder();
    let is_printed = mode == Mode::Print || options.print;
    let mut function = source.read();
    if is_printed || folder.is_some() {
        source.name_values(&mut function);
    }
    let (function, cfg) = (&function, &Cfg::new(&function));
    let report = |outcomes: &[Outcome]| {
        folder.as_ref().map_or(Ok(()), |folder| {
            explain::write(folder, &explain::function(&source, function, cfg, options, outcomes))
        })
    };
    let target = source.target().or_else(|refusal| {
        let refuse = |&nest| Outcome { header: cfg.loops[nest].header, result: Err(refusal.clone()) };
        report(&cfg.outermost.iter().map(refuse).collect_vec()).and(Err(refusal))
    })?;
    let outcomes = pipeline::plan(function, cfg, target, options);
    report(&outcomes)?;
    if is_printed {
        describe(&print::function(&source, function, &outcomes));
    }
    if mode == Mode::Print {
        return Ok(());
    }

    let mut splices = Vec::new();
    for Outcome { header, result } in &outcomes {
        let anchor = |refusal: Option<&Refusal>| anchor(&source, function, *header, refusal);
        let built = result.as_ref().map_err(Refusal::clone).and_then(|rewrite| {
            let nest = emit::Nest {
                source: &source,
                function,
                rewrite,
                number: splices.len() + 1,
                anchor: anchor(None),
                target,
                options,
            };
            Ok((rewrite, source.transaction(|| contain(|| emit::emit(&nest)))?))
        });
        match built {
            Ok((rewrite, splice)) => {
                remark(true, anchor(None), &print::summary(function, rewrite));
                if let Some(check) = rewrite.kept().next() {
                    let why = Refusal::DataDependent(function.terminator(check.from));
                    remark(false, anchor(Some(&why)), &format!("kept a check in `{}`: {why}", function.name));
                }
                splices.push((&rewrite.region, splice));
            }
            Err(refusal) => {
                remark(
                    false,
                    anchor(Some(&refusal)),
                    &format!("left a loop in `{}` as it is: {refusal}", function.name),
                );
            }
        }
    }
    if !splices.is_empty() {
        *is_splicing = true;
        if options.trace
            || options.stats
            || outcomes.iter().any(|o| o.result.as_ref().is_ok_and(|r| r.is_rescheduled()))
        {
            source.forget_effects();
        }
        source.splice(function, &splices);
    }
    Ok(())
}

/// The instruction at fault, or else one that has the loop's source line.
fn anchor(source: &Source, function: &Function, header: Block, refusal: Option<&Refusal>) -> LLVMValueRef {
    let entries = function[header].predecessors.iter().map(|&from| function.terminator(from));
    let candidates = refusal.and_then(|refusal| refusal.culprit(function)).into_iter().chain(entries);
    source.anchor(candidates.chain(function[header].instructions.iter().copied()).collect_vec())
}
