//! The choice among a rescheduled nest's versions for several CPUs, once its guard has passed.
//!
//! The newest version runs that the CPU supports and whose own tests pass. All versions compute the
//! same, so the choice decides only speed. The one for the function's own target comes last, and the
//! nest's guard has made its tests.

use inkwell::basic_block::BasicBlock;
use itertools::Itertools;

use super::cpu::Cpu;
use super::guard::Prologue;
use super::report::Reporter;
use super::{Nest, Verdict, outline};
use crate::host::{Builder, Val};
use crate::pipeline::{Rescheduled, Version};
use crate::refusal::Result;

/// Calls one version, and returns the region's live-out values.
pub fn call<'ctx>(
    nest: &Nest<'_, 'ctx>,
    b: &Builder<'_, 'ctx>,
    prologue: Prologue<'_, 'ctx>,
    Rescheduled { scop, scheduled, versions }: &Rescheduled,
    reporter: &Reporter<'_, 'ctx>,
    mut no_scratch: impl FnMut() -> BasicBlock<'ctx>,
) -> Result<Vec<Val<'ctx>>> {
    let mut run = |target, plan, mut prologue| -> Result<_> {
        let results = outline::call(&Nest { target, ..*nest }, &mut prologue, scop, plan, &mut no_scratch)?;
        reporter.record(b, Verdict::Fast(target.level));
        Ok(results)
    };
    if versions.is_empty() {
        return run(nest.target, &scheduled.plan, prologue);
    }

    let (cpu, joined) = (Cpu::ask(nest, b), b.block("polyguard.joined"));
    let mut arrivals = Vec::new();
    for Version { target, guard, scheduled } in versions {
        let older = b.block("polyguard.older");
        b.require(cpu.has(b, target.level.expect("a version is for a newer CPU")), older, "polyguard.newer");
        // What this branch computes is not known in the others.
        let mut prologue = prologue.clone();
        prologue.test(guard, |_| older);
        arrivals.push((run(*target, &scheduled.plan, prologue)?, b.current()));
        b.jump(joined);
        b.enter(older);
    }
    arrivals.push((run(nest.target, &scheduled.plan, prologue)?, b.current()));
    b.jump(joined);
    b.enter(joined);
    let merge = |index: usize| {
        b.phi(&arrivals.iter().map(|(results, from)| (results[index], *from)).collect_vec()).as_basic_value()
    };
    Ok((0..scheduled.plan.results.len()).map(merge).collect())
}
