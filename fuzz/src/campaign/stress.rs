//! llvm-stress writes IR that no front end would. It cannot be run, but the pass must keep it valid.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;

use super::{Outcome, Seeds, row, summarise};
use crate::failure::Failure;
use crate::tools::{Build, COMPILE_SECONDS, Tools};
use crate::{process, remarks};

const MODULE: &str = "module.ll";

/// Verify llvm-stress modules after the pass, alone and inside default<O3>
#[derive(clap::Args)]
pub struct Stress {
    #[command(flatten)]
    seeds: Seeds,
    #[arg(long, env = "LLVM_STRESS", default_value = "llvm-stress-22")]
    llvm_stress: PathBuf,
}

impl Stress {
    pub fn run(&self, tools: &Tools) -> Result<bool> {
        let started = Instant::now();
        let outcomes = self.seeds.range().par_bridge().map(|seed| self.one(tools, seed));
        let outcomes = outcomes.collect::<Result<Vec<_>>>()?;
        row("modules", outcomes.len());
        Ok(summarise(outcomes.iter(), started))
    }

    fn one(&self, tools: &Tools, seed: u64) -> Result<Outcome> {
        let dir = tempfile::tempdir()?;
        let dir = dir.path();
        let mut generate = Command::new(&self.llvm_stress);
        generate.args([format!("-seed={seed}"), format!("-size={}", Rng::with_seed(seed).u32(20..=600))]);
        let module = process::run(&generate, dir, COMPILE_SECONDS)?.required("llvm-stress failed")?.stdout;
        fs::write(dir.join(MODULE), &module)?;

        let mut outcome = Outcome::default();
        for pipeline in [None, Some("default<O3>")] {
            let opt = |build| tools.opt(MODULE, pipeline, build, "no-threshold");
            let command = opt(Build::WithPlugin)?;
            let finished = process::run(&command, dir, COMPILE_SECONDS)?;
            outcome.remarks.extend(remarks::parse(&finished.stderr));
            outcome.failure = Failure::of_compiler(&finished).or(Failure::of_remarks(&outcome.remarks));
            if let Some(failure) = &outcome.failure {
                outcome.not_ours = !process::run(&opt(Build::Plain)?, dir, COMPILE_SECONDS)?.status.success();
                failure.save(
                    &self.seeds.out.join(format!("stress-{seed}")),
                    &[(MODULE, &module)],
                    &[&command],
                )?;
                break;
            }
        }
        outcome.announce(seed);
        Ok(outcome)
    }
}
