//! One run of the pass: read all functions, and then plan, report, emit and splice each.

use std::num::NonZero;

use inkwell::llvm_sys::prelude::LLVMValueRef;
use itertools::Itertools;

use crate::host::Source;
use crate::ir::{Block, Function};
use crate::options::{Options, Settings};
use crate::pipeline::{Input, Outcome, contain};
use crate::refusal::{Refusal, Result};
use crate::region::{Cfg, Returning};
use crate::target::Target;
use crate::{emit, explain, print, workers};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Rewrite,
    /// Describes each nest and changes nothing.
    Print,
}

/// How the pass speaks to its host.
#[derive(Clone, Copy)]
pub struct Listener<'a> {
    /// Takes whether a nest was rewritten, the instruction to point at, and the text.
    pub remark: &'a dyn Fn(bool, LLVMValueRef, &str),
    /// Takes the description of all nests, if one was asked for.
    pub describe: &'a dyn Fn(&str),
}

/// Returns whether the function may have changed.
pub fn run(source: Source, settings: &Settings, mode: Mode, listener: &Listener) -> bool {
    run_all([(source, *listener)], settings, mode, NonZero::<usize>::MIN)[0]
}

/// Returns for each function whether it may have changed. So many threads plan.
pub fn run_all<'a>(
    functions: impl IntoIterator<Item = (Source<'a>, Listener<'a>)>,
    settings: &Settings,
    mode: Mode,
    threads: NonZero<usize>,
) -> Vec<bool> {
    let complain = |listener: &Listener, at, refusal: Refusal| {
        (listener.remark)(false, at, &format!("left a function as it is: {refusal}"));
    };
    let (mut changed, mut candidates, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
    for (mut source, listener) in functions {
        if source.is_candidate() && settings.admits(&source.name()) {
            match contain(|| read(&mut source, settings, mode)) {
                Ok(input) => {
                    candidates.push((changed.len(), source, listener));
                    inputs.push(input);
                }
                Err(refusal) => complain(&listener, source.first_instruction(), refusal),
            }
        }
        changed.push(false);
    }
    let mut candidates = candidates.into_iter();
    workers::plan(&inputs, threads, |input, outcomes| {
        let (index, source, listener) = candidates.next().expect("each input has its function");
        let (first, is_splicing) = (source.first_instruction(), &mut changed[index]);
        if let Err(refusal) = contain(|| apply(source, input, &outcomes, mode, &listener, is_splicing)) {
            // Half a splice is not valid IR, and to go on with it could miscompile.
            assert!(!*is_splicing, "polyguard: {refusal}");
            complain(&listener, first, refusal);
        }
    });
    changed
}

fn read(source: &mut Source, settings: &Settings, mode: Mode) -> Result<Input> {
    let options = settings.options;
    let mut function = source.read();
    if mode == Mode::Print || options.print || explain::folder().is_some() {
        source.name_values(&mut function);
    }
    let cfg = Cfg::new(&function);
    let target = source.target().or_else(|refusal| {
        let refuse = |&nest| Outcome { header: cfg.loops[nest].header, result: Err(refusal.clone()) };
        report(source, &function, &cfg, None, &cfg.outermost.iter().map(refuse).collect_vec())
            .and(Err(refusal))
    })?;
    // Only a nest of several loops is rescheduled, and most functions have none.
    let has_nests = cfg.loops.len() > cfg.outermost.len();
    let newer_targets = source.newer_targets(target, settings.newest.filter(|_| has_nests));
    let target = Target { has_versions: !newer_targets.is_empty(), ..target };
    Ok(Input { returning: Returning::new(&function), function, cfg, target, newer_targets, options })
}

fn report(
    source: &Source,
    function: &Function,
    cfg: &Cfg,
    setting: Option<(Target, Options)>,
    outcomes: &[Outcome],
) -> Result<()> {
    let Some(folder) = explain::folder() else { return Ok(()) };
    explain::write(&folder, &explain::function(source, function, cfg, setting, outcomes))
}

fn apply(
    source: Source,
    &Input { ref function, ref cfg, target, options, .. }: &Input,
    outcomes: &[Outcome],
    mode: Mode,
    &Listener { remark, describe }: &Listener,
    is_splicing: &mut bool,
) -> Result<()> {
    report(&source, function, cfg, Some((target, options)), outcomes)?;
    if mode == Mode::Print || options.print {
        describe(&print::function(&source, function, outcomes));
    }
    if mode == Mode::Print {
        return Ok(());
    }

    let mut splices = Vec::new();
    for Outcome { header, result } in outcomes {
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
