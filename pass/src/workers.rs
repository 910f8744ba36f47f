//! Plans the nests of many functions on several threads, with the same result as on one.
//!
//! A nest's plan depends only on its function and on the budget that earlier nests of that function
//! have left. Threads plan nests ahead, the heaviest first, each as if it had the whole budget. Then one
//! thread goes through them in program order. It takes a plan that has spent less than was really left,
//! since the smaller budget would not have changed it, and plans any other nest again.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::thread;

use itertools::Itertools;

use crate::host::Parcel;
use crate::limits::Limit;
use crate::pipeline::{Input, Outcome, Planned};
use crate::region::Loop;

const BUDGET: u64 = Limit::FunctionOperations.value() as u64;

/// An outermost nest of one of the inputs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Job {
    input: usize,
    nest: Loop,
}

/// For each input, the outcomes of its nests in program order.
pub fn plan(inputs: &[&Input], threads: NonZero<usize>) -> Vec<Vec<Outcome>> {
    let mut ahead = plan_ahead(inputs, threads.get());
    let in_order = |(index, input): (usize, &&Input)| {
        let mut budget = BUDGET;
        let outcomes = |&nest: &Loop| {
            let ready = ahead.remove(&Job { input: index, nest }).map(Parcel::unpack);
            let planned = ready.filter(|it| it.spent < budget).unwrap_or_else(|| input.plan(nest, budget));
            budget -= planned.spent;
            planned.outcomes
        };
        input.cfg.outermost.iter().flat_map(outcomes).collect()
    };
    inputs.iter().enumerate().map(in_order).collect()
}

/// A guess at the time that a nest takes to plan. Dependences join pairs of statements, and each
/// level multiplies the orders to weigh.
fn complexity(input: &Input, nest: Loop) -> usize {
    let size = input.cfg.loops[nest].size;
    size.instructions * size.loops * size.depth * (1 + input.newer_targets.len())
}

fn plan_ahead(inputs: &[&Input], threads: usize) -> HashMap<Job, Parcel<Planned>> {
    let nests = |input: usize| inputs[input].cfg.outermost.iter().map(move |&nest| Job { input, nest });
    let mut jobs = (0..inputs.len()).flat_map(nests).collect_vec();
    let threads = threads.min(jobs.len());
    if threads < 2 {
        return HashMap::new();
    }
    jobs.sort_by_key(|job| Reverse(complexity(inputs[job.input], job.nest)));

    let (next, spent) = (AtomicUsize::new(0), inputs.iter().map(|_| AtomicU64::new(0)).collect_vec());
    let work = || {
        let taken = std::iter::from_fn(|| jobs.get(next.fetch_add(1, Relaxed)).copied());
        let plan = |job: Job| {
            let planned = inputs[job.input].plan(job.nest, BUDGET);
            spent[job.input].fetch_add(planned.spent, Relaxed);
            planned
        };
        // Past a function's budget, most of what is planned ahead would be thrown away.
        let useful = taken.filter(|job| spent[job.input].load(Relaxed) < BUDGET);
        useful.map(|job| (job, Parcel::pack(|| plan(job)))).collect_vec()
    };
    thread::scope(|scope| {
        // If the system has no more threads, those that there are do the work.
        let others =
            (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, work)).collect_vec();
        let own = work();
        let theirs = others.into_iter().flat_map(|other| other.join().expect("planning contains its panics"));
        own.into_iter().chain(theirs).collect()
    })
}
