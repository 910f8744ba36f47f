//! Runs a kernel's variants in turn, checking their outputs and keeping their least times.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use crate::compile::Builder;
use crate::data::Data;
use crate::kernels::Kernel;
use crate::library::LoadedKernel;
use crate::options::Options;
use crate::variant::Variant;

/// Short runs are the noisiest, so each size gets further rounds until it has had this long.
const LEAST_TIME_PER_SIZE: Duration = Duration::from_millis(200);

pub type Times = BTreeMap<Variant, Duration>;

pub struct Measurement {
    pub kernel: Kernel,
    pub compile_times: Times,
    /// By size.
    pub run_times: BTreeMap<usize, Times>,
}

pub fn kernel(
    kernel: Kernel,
    options: &Options,
    builder: &Builder,
    progress: &ProgressBar,
) -> Result<Measurement> {
    let mut compile_times = Times::new();
    let mut builds = BTreeMap::new();
    for variant in options.variants(&kernel) {
        progress.set_message(format!("{kernel}: compiling {variant}"));
        let artifact = builder.build(&kernel, variant)?;
        compile_times.insert(variant, artifact.compile_time);
        builds.insert(variant, LoadedKernel::load(&artifact)?);
    }
    let reference = LoadedKernel::load(&builder.build(&kernel, Variant::Reference)?)?;

    let mut run_times = BTreeMap::<usize, Times>::new();
    for size in options.sizes(&kernel) {
        progress.set_message(format!("{kernel}: n = {size}"));
        if let Some((&last_size, last_times)) = run_times.last_key_value() {
            let growth = (size as f64 / last_size as f64).powi(kernel.family.degree);
            builds.retain(|variant, _| {
                !variant.is_slow() || last_times[variant].as_secs_f64() * growth <= options.patience
            });
        }
        if builds.is_empty() {
            break;
        }
        let initial = Data::new(&kernel.arguments(size));
        let times = interleave(&builds, &reference, &initial, options.runs);
        run_times.insert(size, times.with_context(|| format!("n = {size}"))?);
    }
    Ok(Measurement { kernel, compile_times, run_times })
}

fn interleave(
    builds: &BTreeMap<Variant, LoadedKernel>,
    reference: &LoadedKernel,
    initial: &Data,
    least_rounds: u32,
) -> Result<Times> {
    let mut expected = initial.clone();
    reference.time(&mut expected);

    let mut data = initial.clone();
    let mut times = Times::new();
    let start = Instant::now();
    for round in (0..).take_while(|&round| round < least_rounds || start.elapsed() < LEAST_TIME_PER_SIZE) {
        for (&variant, build) in builds {
            data.reset(initial);
            let time = build.time(&mut data);
            times.entry(variant).and_modify(|least| *least = time.min(*least)).or_insert(time);
            if round == 0 {
                data.compare(&expected, variant.agreement())
                    .with_context(|| format!("{variant} disagrees with the reference"))?;
            }
        }
    }
    Ok(times)
}
