//! Tests that polyguard never changes a result, breaks a build or runs away.
//!
//! A seed becomes a [`program`] in [`generate`]; [`print`] spells it in C or Rust; [`input`] fits inputs to
//! it with a [`survey`]; [`judge`] builds it twice and has the [`runner`] compare the builds; and [`shrink`]
//! reduces a failure. [`campaign`] repeats that, and holds the campaigns with other sources of programs.

mod campaign;
mod failure;
mod generate;
mod guest;
mod input;
mod judge;
mod memory;
mod print;
mod process;
mod program;
mod random;
mod remarks;
mod runner;
mod shrink;
mod survey;
mod table;
mod tools;
mod types;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// How many programs to work on at once [default: one for each CPU]
    #[arg(short, long, global = true)]
    jobs: Option<usize>,
    #[command(flatten)]
    tools: tools::Tools,
}

#[derive(clap::Subcommand)]
enum Command {
    Nests(campaign::nests::Nests),
    Show(campaign::nests::Show),
    Csmith(campaign::csmith::Csmith),
    Stress(campaign::stress::Stress),
    Hostile(campaign::hostile::Hostile),
    Compare(runner::Compare),
}

fn main() -> Result<ExitCode> {
    let Arguments { command, jobs, tools } = Arguments::parse();
    if let Some(jobs) = jobs {
        rayon::ThreadPoolBuilder::new().num_threads(jobs).build_global()?;
    }
    let passed = match command {
        Command::Nests(nests) => nests.run(&tools),
        Command::Show(show) => show.run(&tools),
        Command::Csmith(csmith) => csmith.run(&tools),
        Command::Stress(stress) => stress.run(&tools),
        Command::Hostile(hostile) => hostile.run(&tools),
        Command::Compare(compare) => compare.run(tools.aarch64),
    }?;
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
