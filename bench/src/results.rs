//! What was measured, and the ratios that follow from it. Times are in seconds.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::kernel::{Kernel, Shape};
use crate::limits::Limit;
use crate::variant::{Build, Language, Variant};

pub type Times = BTreeMap<Build, f64>;

pub struct Measurement {
    pub kernel: Kernel,
    pub compile_times: Times,
    /// The builds that did not compile or gave wrong output, and why.
    pub faults: BTreeMap<Build, String>,
    pub runs: Vec<Run>,
}

/// The least times at one shape.
pub struct Run {
    pub shape: Shape,
    pub small: bool,
    pub operations: usize,
    pub times: Times,
    pub limit: Option<Limit>,
}

/// A kernel in one language, as a row of a report shows it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub measurement: &'a Measurement,
    pub language: Language,
}

impl Measurement {
    pub fn new(kernel: Kernel) -> Self {
        Self { kernel, compile_times: Times::new(), faults: BTreeMap::new(), runs: Vec::new() }
    }

    pub fn needs_stand_in(&self) -> bool {
        self.faults.keys().any(|build| build.variant.is_polly())
    }

    pub fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        let languages = self.compile_times.keys().map(|build| build.language).dedup();
        languages.map(|language| Subject { measurement: self, language })
    }
}

impl<'a> Subject<'a> {
    pub fn name(self) -> String {
        format!("{} {}", self.measurement.kernel, self.language)
    }

    /// The suite and language over which it is averaged.
    pub fn group(self) -> Option<String> {
        Some(format!("{} {}", self.measurement.kernel.suite?, self.language))
    }

    pub fn large_runs(self) -> impl Iterator<Item = &'a Run> {
        self.measurement.runs.iter().filter(|run| !run.small)
    }

    pub fn time(self, run: &Run, variant: Variant) -> Option<f64> {
        run.times.get(&variant.build(self.language)).copied()
    }

    pub fn compile_time(self, variant: Variant) -> Option<f64> {
        self.measurement.compile_times.get(&variant.build(self.language)).copied()
    }

    /// The speed of polyguard over `peer`.
    pub fn speed_over(self, peer: Variant) -> Option<f64> {
        self.mean_speed(|run| self.time(run, peer))
    }

    /// The speed of polyguard over the faster of the Polly builds, or of what stands in for them.
    pub fn speed_over_polly(self) -> Option<f64> {
        self.mean_speed(|run| {
            let stand_in = run.times.get(&Build::PLAIN_TWIN).filter(|_| self.measurement.needs_stand_in());
            let rivals =
                [self.time(run, Variant::Polly), self.time(run, Variant::TunedPolly), stand_in.copied()];
            rivals.into_iter().flatten().reduce(f64::min)
        })
    }

    /// The geometric mean over the large shapes at which both ran.
    fn mean_speed(self, peer: impl Fn(&Run) -> Option<f64>) -> Option<f64> {
        geometric_mean(
            self.large_runs().filter_map(|run| Some(peer(run)? / self.time(run, Variant::Polyguard)?)),
        )
    }
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let logs = values.into_iter().map(f64::ln).collect_vec();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

/// Whether a time is over the plain build's by more than is allowed: 5%, or 5 ns for a call below 100 ns.
pub fn is_too_slow(time: f64, plain: f64) -> bool {
    time - plain > 0.05 * plain.max(100e-9)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suites;

    #[test]
    fn short_calls_may_lose_five_nanoseconds() {
        assert!(!is_too_slow(24e-9, 20e-9) && is_too_slow(26e-9, 20e-9));
        assert!(!is_too_slow(1.04, 1.0) && is_too_slow(1.06, 1.0));
    }

    #[test]
    fn the_twin_stands_in_only_for_a_faulty_polly() {
        let times = Times::from([
            (Build::PLAIN_TWIN, 4.0),
            (Variant::TunedPolly.build(Language::C), 6.0),
            (Variant::Polyguard.build(Language::Rust), 2.0),
        ]);
        let mut measurement = Measurement::new(suites::all().remove(0));
        measurement.runs.push(Run { shape: Shape(vec![1]), small: false, operations: 1, times, limit: None });
        let speed = |measurement: &Measurement| {
            Subject { measurement, language: Language::Rust }.speed_over_polly().map(f64::round)
        };
        assert_eq!(speed(&measurement), Some(3.0));
        measurement.faults.insert(Variant::Polly.build(Language::C), String::new());
        assert_eq!(speed(&measurement), Some(2.0));
    }
}
