//! Takes one kernel through its trials: compiles its builds, checks their outputs, and times them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use itertools::Itertools;

use crate::compile::Builder;
use crate::data::{Agreement, Data};
use crate::kernel::Kernel;
use crate::library::LoadedKernel;
use crate::limits::Limits;
use crate::options::{Options, Trial};
use crate::results::{Measurement, Run};
use crate::timing::Stopwatch;
use crate::variant::{Build, Variant};

/// Short runs are the noisiest, so they are repeated until the shape has had this long.
const LARGE_BUDGET: Duration = Duration::from_millis(200);
const SMALL_BUDGET: Duration = Duration::from_millis(40);

pub struct Bench<'a> {
    options: &'a Options,
    builder: &'a Builder,
    progress: &'a ProgressBar,
    /// `None` for a build that has a fault.
    libraries: BTreeMap<Build, Option<PathBuf>>,
    result: Measurement,
}

impl<'a> Bench<'a> {
    pub fn new(
        kernel: Kernel,
        options: &'a Options,
        builder: &'a Builder,
        progress: &'a ProgressBar,
    ) -> Self {
        Self { options, builder, progress, libraries: BTreeMap::new(), result: Measurement::new(kernel) }
    }

    pub fn measure(mut self, trials: &[Trial], limits: &mut Limits) -> Result<Measurement> {
        for &build in trials.iter().flat_map(|trial| &trial.builds) {
            self.compile(build.oracle(&self.result.kernel))?;
            self.compile(build)?;
        }
        if self.result.needs_stand_in() {
            self.compile(Build::PLAIN_TWIN)?;
        }
        if !self.options.compile_only {
            for trial in trials {
                let run = self.run(trial, limits).with_context(|| format!("at {}", trial.shape))?;
                self.result.runs.push(run);
            }
        }
        Ok(self.result)
    }

    fn compile(&mut self, build: Build) -> Result<()> {
        if !self.libraries.contains_key(&build) {
            self.progress.set_message(format!("{}: compiling {build}", self.result.kernel));
            let artifact = self.builder.build(&self.result.kernel, build)?;
            self.result.compile_times.extend(artifact.compile_time.map(|time| (build, time)));
            match artifact.library {
                Ok(library) => _ = self.libraries.insert(build, Some(library)),
                Err(fault) => self.disqualify(build, fault),
            }
        }
        Ok(())
    }

    fn load(&mut self, build: Build) -> Result<Option<LoadedKernel>> {
        self.compile(build)?;
        self.libraries[&build].as_deref().map(LoadedKernel::load).transpose()
    }

    fn disqualify(&mut self, build: Build, fault: String) {
        self.progress.suspend(|| eprintln!("{}, {build}: {fault}", self.result.kernel));
        self.libraries.insert(build, None);
        self.result.faults.insert(build, fault);
    }

    fn run(&mut self, trial: &Trial, limits: &mut Limits) -> Result<Run> {
        let kernel = self.result.kernel.clone();
        self.progress.set_message(format!("{kernel}: {}", trial.shape));
        let problem = kernel.problem(&trial.shape);
        let mut pending: BTreeSet<_> = trial
            .builds
            .iter()
            .copied()
            .filter(|&build| self.is_bearable(build, problem.operations))
            .collect();
        let mut stopwatch = Stopwatch::new(Data::new(&problem.arguments));
        let mut entrants = BTreeMap::new();

        let mut expected = BTreeMap::new();
        for oracle in trial.builds.iter().map(|build| build.oracle(&kernel)).dedup() {
            let loaded = self.load(oracle)?.context("there is no expected output")?;
            let (contender, output) = stopwatch.enter(loaded);
            output.check_normal()?;
            if let Some(c) = expected.values().next() {
                output.compare(c, Agreement::WithinTolerance).context("the Rust and C kernels differ")?;
            }
            expected.insert(oracle, output.clone());
            if pending.remove(&oracle) {
                entrants.insert(oracle, contender);
            }
        }

        while let Some(build) = pending.pop_first() {
            if let Some(loaded) = self.load(build)? {
                let (contender, output) = stopwatch.enter(loaded);
                let compare = |agreement| output.compare(&expected[&build.oracle(&kernel)], agreement);
                match build.agreement(&kernel).map_or(Ok(()), compare) {
                    Ok(()) => _ = entrants.insert(build, contender),
                    Err(error) => self.disqualify(build, format!("wrong output at {}: {error}", trial.shape)),
                }
            }
            if build.variant.is_polly()
                && self.result.needs_stand_in()
                && !entrants.contains_key(&Build::PLAIN_TWIN)
            {
                pending.insert(Build::PLAIN_TWIN);
            }
        }

        let (builds, mut contenders): (Vec<_>, Vec<_>) = entrants.into_iter().unzip();
        stopwatch.race(
            &mut contenders,
            self.options.runs,
            if trial.small { SMALL_BUDGET } else { LARGE_BUDGET },
        );
        let wants_limit = !trial.small && builds.iter().any(|build| build.variant == Variant::Polyguard);
        Ok(Run {
            shape: trial.shape.clone(),
            small: trial.small,
            operations: problem.operations,
            times: builds.into_iter().zip(contenders.iter().map(|contender| contender.least)).collect(),
            limit: wants_limit.then(|| limits.of(kernel.ty, &problem, self.builder)).transpose()?,
        })
    }

    /// Where a reference supplies the expected output, slow builds may drop out. Their last runs predict when.
    fn is_bearable(&self, build: Build, operations: usize) -> bool {
        let stays = build.variant.uses_plugin() || build.variant == Variant::Openblas;
        let predict = |run: &Run| Some(run.times.get(&build)? * operations as f64 / run.operations as f64);
        stays
            || self.result.kernel.reference.is_none()
            || self
                .result
                .runs
                .iter()
                .rev()
                .find_map(predict)
                .is_none_or(|time| time <= self.options.patience)
    }
}
