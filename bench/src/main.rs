//! Times polyguard beside its peers, checks that their outputs agree, and prints Markdown tables.

mod compile;
mod data;
mod kernels;
mod library;
mod measure;
mod options;
mod report;
mod shim;
mod variant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};

use compile::Builder;
use library::OpenBlas;
use options::Options;
use variant::Variant;

fn main() -> Result<()> {
    let options = Options::parse();
    let kernels = options.kernels()?;
    ensure!(!kernels.is_empty(), "no kernel matches these filters");

    let uses_openblas = kernels.iter().any(|kernel| options.variants(kernel).contains(&Variant::Openblas));
    // First, since it changes the environment and the progress bar starts a thread.
    let openblas = uses_openblas.then(OpenBlas::load).transpose()?;
    println!("One thread, -march={}.", options.march);
    if let Some(openblas) = &openblas {
        println!("OpenBLAS chose its {} core.", openblas.core()?);
    }

    let builder = Builder::new(&options.plugin, &options.cache, &options.march)?;
    let style = ProgressStyle::with_template("{elapsed_precise} {bar:30} {pos}/{len} {msg}")?;
    let progress = ProgressBar::new(kernels.len() as u64).with_style(style);
    let mut results = Vec::new();
    for kernel in kernels {
        if progress.is_hidden() {
            eprintln!("[{}/{}] {kernel}", progress.position() + 1, progress.length().unwrap_or(0));
        }
        let result = measure::kernel(kernel, &options, &builder, &progress);
        results.push(result.with_context(|| kernel.to_string())?);
        progress.inc(1);
    }
    progress.finish_and_clear();

    report::print(&results);
    Ok(())
}
