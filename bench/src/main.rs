//! Times polyguard beside its peers, checks that their outputs agree, and prints Markdown tables.

mod argument;
mod chart;
mod compile;
mod data;
mod kernel;
mod library;
mod limits;
mod measure;
mod options;
mod report;
mod results;
mod shim;
mod suites;
mod timing;
mod variant;

use std::{fs, panic, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};

use compile::Builder;
use library::OpenBlas;
use limits::Limits;
use measure::Bench;
use options::Options;
use variant::Variant;

fn main() -> Result<()> {
    // Polly packs its operands on the stack, and overflows the usual one.
    let bench = thread::Builder::new().stack_size(1 << 28).spawn(run)?;
    bench.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
}

fn run() -> Result<()> {
    let options = Options::parse();
    let plan = options.plan()?;

    let mut builds = plan.iter().flat_map(|(_, trials)| trials).flat_map(|trial| &trial.builds);
    // First, since it changes the environment and the progress bar starts a thread.
    let openblas = builds.any(|build| build.variant == Variant::Openblas).then(OpenBlas::load).transpose()?;

    let builder = Builder::new(&options.plugin, &options.cache, &options.march, options.may_fuse())?;
    let style = ProgressStyle::with_template("{elapsed_precise} {bar:30} {pos}/{len} {msg}")?;
    let progress = ProgressBar::new(plan.len() as u64).with_style(style);
    let mut limits = Limits::default();
    let mut results = Vec::new();
    for (kernel, trials) in &plan {
        if progress.is_hidden() {
            eprintln!("[{}/{}] {kernel}", results.len() + 1, plan.len());
        }
        let result = Bench::new(kernel.clone(), &options, &builder, &progress).measure(trials, &mut limits);
        results.push(result.with_context(|| kernel.to_string())?);
        progress.inc(1);
    }
    progress.finish_and_clear();

    println!("Compiled for -march={}.", options.march);
    if let Some(openblas) = &openblas {
        println!("OpenBLAS chose its {} core.", openblas.core()?);
    }
    for (ty, peak) in &limits.peaks {
        println!("The peak in {ty} is {:.0} Gop/s.", peak / 1e9);
    }
    report::print(&results);
    if let Some(svg) = chart::draw(&results) {
        let path = options.chart.clone().unwrap_or_else(|| options.cache.join("speed.svg"));
        fs::write(&path, svg).with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("The chart is in {}.", path.display());
    }

    let mut faulty = results.iter().flat_map(|result| result.faults.keys());
    ensure!(faulty.all(|build| build.variant.is_polly()), "a build other than Polly's has a fault");
    Ok(())
}
