//! Finds the least times of several builds, by running them in turn on the same arrays.

use std::num::NonZero;
use std::time::{Duration, Instant};

use crate::data::Data;
use crate::library::LoadedKernel;

/// Calls that take fewer seconds than this are timed in batches, which hides the cost of the clock.
const SHORT_CALL: f64 = 20e-6;
/// Enough to resolve a nanosecond. More copies would leave the L1 cache.
const LARGEST_BATCH: usize = 64;
/// A call that takes more seconds than this averages out its own noise.
const LONG_CALL: f64 = 0.3;
const DEFAULT_RUNS: u32 = 3;

/// Runs kernels on fresh copies of the same arguments.
pub struct Stopwatch {
    initial: Data,
    /// One for each call of a batch. No call sees another's output, so values cannot drift.
    copies: Vec<Data>,
}

/// A build that has run once.
pub struct Contender {
    pub kernel: LoadedKernel,
    /// Its least time so far, in seconds.
    pub least: f64,
}

impl Stopwatch {
    pub fn new(initial: Data) -> Self {
        Self { copies: vec![initial.clone()], initial }
    }

    /// Runs a build for the first time, and shows its output.
    pub fn enter(&mut self, kernel: LoadedKernel) -> (Contender, &Data) {
        (Contender { kernel, least: self.time(kernel) }, &self.copies[0])
    }

    /// Gives each contender `runs` runs in all, and the quick ones more until `budget` is spent.
    pub fn race(mut self, contenders: &mut [Contender], runs: Option<NonZero<u32>>, budget: Duration) {
        self.batch(contenders);
        let start = Instant::now();
        for run in 2.. {
            let mut any_ran = false;
            for contender in contenders.iter_mut() {
                let wanted = runs.is_some_and(|runs| run <= runs.get());
                let cheap = contender.least < LONG_CALL && (run <= DEFAULT_RUNS || start.elapsed() < budget);
                if wanted || cheap {
                    contender.least = contender.least.min(self.time(contender.kernel));
                    any_ran = true;
                }
            }
            if !any_ran {
                break;
            }
        }
    }

    /// Sizes the batch for the quickest contender.
    fn batch(&mut self, contenders: &mut [Contender]) {
        let quickest = contenders.iter().min_by(|a, b| a.least.total_cmp(&b.least));
        // Cold caches and lazy binding hide how short a first call is.
        let Some(quickest) = quickest.filter(|quickest| quickest.least < 100.0 * SHORT_CALL) else { return };
        let warm = self.time(quickest.kernel).min(self.time(quickest.kernel));
        if warm < SHORT_CALL {
            self.copies.resize(LARGEST_BATCH.min((SHORT_CALL / warm).ceil() as usize), self.initial.clone());
            // Single calls are not comparable with batches.
            for contender in contenders {
                contender.least = self.time(contender.kernel);
            }
        }
    }

    fn time(&mut self, kernel: LoadedKernel) -> f64 {
        self.copies.iter_mut().for_each(|copy| copy.reset(&self.initial));
        kernel.time(&mut self.copies)
    }
}
