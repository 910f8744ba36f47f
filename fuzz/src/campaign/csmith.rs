//! Csmith's programs are nothing like numeric code, so they show what the pass does with loops that it was
//! not written for.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;

use super::{Outcome, Seeds, row, summarise};
use crate::failure::Failure;
use crate::tools::{Build, COMPILE_SECONDS, Flags, Tools};
use crate::{process, remarks};

const SOURCE: &str = "program.c";

/// Nearly all programs end at once or never.
const REFERENCE_SECONDS: f64 = 0.2;
const CANDIDATE_SECONDS: u32 = 20;

/// Compare the checksums of Csmith programs with and without the plugin
#[derive(clap::Args)]
pub struct Csmith {
    #[command(flatten)]
    seeds: Seeds,
    #[arg(long, env = "CSMITH", default_value = "csmith")]
    csmith: PathBuf,
    /// The directory of csmith.h
    #[arg(long, env = "CSMITH_INCLUDE", default_value = "/usr/include/csmith")]
    include: PathBuf,
}

impl Csmith {
    pub fn run(&self, tools: &Tools) -> Result<bool> {
        let started = Instant::now();
        let tried = self.seeds.range().par_bridge().map(|seed| self.one(tools, seed));
        let tried = tried.collect::<Result<Vec<_>>>()?;
        row("programs compared", tried.iter().flatten().count());
        row("programs skipped", tried.iter().filter(|outcome| outcome.is_none()).count());
        Ok(summarise(tried.iter().flatten(), started))
    }

    /// Returns `None` if the program gives no checksum in time without the plugin.
    fn one(&self, tools: &Tools, seed: u64) -> Result<Option<Outcome>> {
        let dir = tempfile::tempdir()?;
        let dir = dir.path();
        let mut generate = Command::new(&self.csmith);
        generate.args(["--seed", &seed.to_string()]);
        // Time grows with the number of functions and the size of expressions, and neither adds depth to nests.
        generate.args(["--max-funcs", "4", "--max-expr-complexity", "4", "--concise"]);
        // The pass must leave volatile accesses alone, and by default most loops have one.
        // Longer arrays and fewer jumps leave more loops for it.
        if !seed.is_multiple_of(4) {
            generate.args(["--no-volatiles", "--no-jumps", "--max-array-len-per-dim", "20"]);
        }
        let source = process::run(&generate, dir, COMPILE_SECONDS)?.required("csmith failed")?.stdout;
        fs::write(dir.join(SOURCE), &source)?;

        let flags = Flags::draw(&mut Rng::with_seed(seed), "no-threshold".into());
        let commands = |build, output: &str| -> Result<[Command; 2]> {
            let mut compile = tools.clang(&flags, build)?;
            // Csmith's loops are so short that LLVM would unroll them before the pass runs.
            compile.arg("-I").arg(&self.include).args(["-fno-unroll-loops", SOURCE, "-o", output]);
            Ok([compile, Command::new(Path::new(".").join(output))])
        };
        let [compile_reference, reference] = commands(Build::Plain, "reference")?;
        let [compile_candidate, candidate] = commands(Build::WithPlugin, "candidate")?;
        process::run(&compile_reference, dir, COMPILE_SECONDS)?
            .required("the build without the plugin failed")?;
        let expected = process::run(&reference, dir, REFERENCE_SECONDS)?;
        if !expected.status.success() {
            return Ok(None);
        }

        let compiled = process::run(&compile_candidate, dir, COMPILE_SECONDS)?;
        let remarks = remarks::parse(&compiled.stderr);
        let failure = match Failure::of_compiler(&compiled).or(Failure::of_remarks(&remarks)) {
            None => Failure::of_run(&process::run(&candidate, dir, CANDIDATE_SECONDS)?, &expected.stdout),
            failure => failure,
        };
        if let Some(failure) = &failure {
            let commands = [&compile_reference, &compile_candidate, &reference, &candidate];
            failure.save(&self.seeds.out.join(format!("csmith-{seed}")), &[(SOURCE, &source)], &commands)?;
        }
        let outcome = Outcome { remarks, failure, not_ours: false };
        outcome.announce(seed);
        Ok(Some(outcome))
    }
}
