//! Plans the nests of many functions on several threads, with the same result as on one.
//!
//! A nest's plan depends only on its function and on the budget that earlier nests of that function
//! have left. Workers plan nests ahead, the heaviest first, each as if it had the whole budget. The
//! calling thread meanwhile goes through them in program order. It takes a plan that has spent less than
//! was really left, since the smaller budget would not have changed it, and plans any other nest itself.

use std::cmp::Reverse;
use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::thread;

use itertools::Itertools;

use crate::host::Parcel;
use crate::limits::Limit;
use crate::pipeline::{Input, Outcome, Planned};
use crate::region::Loop;

const BUDGET: u64 = Limit::FunctionOperations.value() as u64;

/// An outermost nest.
struct Job<'a> {
    input: &'a Input,
    nest: Loop,
    /// What all threads have spent on the function.
    spent: &'a AtomicU64,
    /// Whoever plans the nest ahead holds the lock.
    state: Mutex<State>,
}

enum State {
    Open,
    Ready(Parcel<Planned>),
    Taken,
}

/// The jobs that are yet to be looked at, the heaviest first.
struct Queue<'a> {
    jobs: Vec<&'a Job<'a>>,
    next: AtomicUsize,
}

/// Hands `apply` each input's outcomes in program order, on the calling thread, while workers plan on.
pub fn plan(inputs: &[Input], threads: NonZero<usize>, mut apply: impl FnMut(&Input, Vec<Outcome>)) {
    let spent = inputs.iter().map(|_| AtomicU64::new(0)).collect_vec();
    let jobs_of = |index: usize| {
        let (input, spent) = (&inputs[index], &spent[index]);
        let job = |&nest| Job { input, nest, spent, state: Mutex::new(State::Open) };
        input.cfg.outermost.iter().map(job).collect_vec()
    };
    let jobs = (0..inputs.len()).map(jobs_of).collect_vec();
    let by_weight = jobs.iter().flatten().sorted_by_key(|job| Reverse(job.complexity())).collect();
    let queue = Queue { jobs: by_weight, next: AtomicUsize::new(0) };

    thread::scope(|scope| {
        for _ in 1..threads.get().min(queue.jobs.len()) {
            // If the system has no more threads, those that there are do the work.
            _ = thread::Builder::new().spawn_scoped(scope, || while queue.work() {});
        }
        for (input, jobs) in inputs.iter().zip(&jobs) {
            let mut budget = BUDGET;
            let outcomes = |job: &Job| {
                let planned =
                    job.take(&queue).filter(|it| it.spent < budget).unwrap_or_else(|| job.plan(budget));
                budget -= planned.spent;
                planned.outcomes
            };
            apply(input, jobs.iter().flat_map(outcomes).collect());
        }
    });
}

impl Job<'_> {
    /// A guess at the time that planning takes. Dependences join pairs of statements, and each level
    /// multiplies the orders to weigh.
    fn complexity(&self) -> usize {
        let size = self.input.cfg.loops[self.nest].size;
        size.instructions * size.loops * size.depth * (1 + self.input.newer_targets.len())
    }

    fn plan(&self, budget: u64) -> Planned {
        let planned = self.input.plan(self.nest, budget);
        self.spent.fetch_add(planned.spent, Relaxed);
        planned
    }

    /// The plan that was made ahead, if any. While a worker is at it, this thread helps with others.
    fn take(&self, queue: &Queue) -> Option<Planned> {
        while self.state.try_lock().is_err() && queue.work() {}
        let mut state = self.state.lock().expect("planning contains its panics");
        match std::mem::replace(&mut *state, State::Taken) {
            State::Ready(planned) => Some(planned.unpack()),
            State::Open | State::Taken => None,
        }
    }
}

impl Queue<'_> {
    /// Plans the next job, unless another thread has. Returns whether there was one.
    fn work(&self) -> bool {
        let Some(job) = self.jobs.get(self.next.fetch_add(1, Relaxed)) else { return false };
        // Past a function's budget, most of what is planned ahead would be thrown away.
        if let Ok(mut state) = job.state.try_lock()
            && matches!(*state, State::Open)
            && job.spent.load(Relaxed) < BUDGET
        {
            *state = State::Ready(Parcel::pack(|| job.plan(BUDGET)));
        }
        true
    }
}
