//! The main campaign: generated nests, run with the plugin and without optimisation.
//!
//! Consecutive seeds share a source file, so that compilers start rarely. A seed's batch fixes its language
//! and flags, so it behaves alike in every campaign that includes it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;

use super::{Outcome, Seeds, row, summarise};
use crate::failure::Failure;
use crate::judge::{Judge, Verdict};
use crate::program::{Language, Program};
use crate::random::Draw;
use crate::remarks::{Kind, Remark};
use crate::shrink::shrink;
use crate::tools::{Build, Flags, Tools};
use crate::{generate, input, print};

const BATCH: u64 = 25;
const PROGRESS_EVERY: u64 = 1000;
const SHRINK_TIME: Duration = Duration::from_secs(90);

fn program(tools: &Tools, seed: u64) -> Program {
    generate::program(
        seed,
        if seed / BATCH % 10 == 4 && !tools.aarch64 { Language::Rust } else { Language::C },
    )
}

fn judge(tools: &Tools, seed: u64) -> Judge<'_> {
    let mut rng = Rng::with_seed((seed / BATCH).reverse_bits());
    let chances = [
        ("trace", 100),
        ("no-threshold", 80),
        ("small-tiles", 55),
        ("no-heap", 15),
        ("threads", 20),
        ("versions=none", 35),
        ("versions=v3", 35),
    ];
    let options: Vec<_> =
        chances.iter().filter(|(_, chance)| rng.percent(*chance)).map(|(name, _)| *name).collect();
    Judge { tools, flags: Flags::draw(&mut rng, options.join(";")) }
}

/// Compare generated loop nests with their unoptimised builds
#[derive(clap::Args)]
pub struct Nests {
    #[command(flatten)]
    seeds: Seeds,
    /// List the programs that did not take the fast path, with their guards' decisions and missed remarks
    #[arg(long)]
    list_slow: bool,
    /// Fail unless this percentage of programs takes the fast path
    #[arg(long, default_value_t = 0)]
    min_fast: usize,
    /// Fail unless each of these techniques is applied to a program that takes the fast path
    #[arg(long, value_delimiter = ',', value_name = "TECHNIQUES")]
    reach: Vec<String>,
    /// Shrink this many failures; the rest are saved as they are
    #[arg(long, default_value_t = 3)]
    shrink: usize,
}

struct Case {
    program: Program,
    verdict: Verdict,
    outcome: Outcome,
}

impl Nests {
    pub fn run(&self, tools: &Tools) -> Result<bool> {
        let started = Instant::now();
        let seeds: Vec<u64> = self.seeds.range().collect();
        let done = AtomicU64::new(0);
        let batches = seeds.chunk_by(|a, b| a / BATCH == b / BATCH).par_bridge().map(|seeds| {
            let cases = self.batch(tools, seeds)?;
            let before = done.fetch_add(seeds.len() as u64, Ordering::Relaxed);
            let after = before + seeds.len() as u64;
            if before / PROGRESS_EVERY != after / PROGRESS_EVERY {
                eprintln!("{after} programs in {} s", started.elapsed().as_secs());
            }
            Ok(cases)
        });
        let mut cases: Vec<Case> = batches.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        cases.sort_by_key(|case| case.program.seed);

        let failures: Vec<_> = cases.iter().filter_map(|case| Some((case, case.outcome.fault()?))).collect();
        failures
            .par_iter()
            .take(self.shrink)
            .try_for_each(|(case, failure)| self.shrink(tools, case, failure))?;
        if !failures.is_empty() {
            println!("failures are saved in {}", self.seeds.out.display());
        }
        if self.list_slow {
            cases.iter().filter(|case| !case.verdict.took_fast_path()).for_each(list);
        }
        Ok(self.summarise(&cases, started))
    }

    fn batch(&self, tools: &Tools, seeds: &[u64]) -> Result<Vec<Case>> {
        let judge = judge(tools, seeds[0]);
        let programs: Vec<Program> = seeds.iter().map(|&seed| program(tools, seed)).collect();
        let verdicts = judge.batch(&programs, Build::WithPlugin)?;
        let case = |(program, verdict): (Program, Verdict)| {
            let not_ours = match &verdict.failure {
                Some(failure) => !judge.blames_pass(&program, failure)?,
                None => false,
            };
            let outcome =
                Outcome { remarks: verdict.remarks.clone(), failure: verdict.failure.clone(), not_ours };
            outcome.announce(program.seed);
            if let Some(failure) = outcome.fault() {
                let dir = self.seeds.out.join(format!("nest-{}", program.seed));
                judge.save(&dir, &program, failure, verdict.input.clone())?;
            }
            Ok(Case { program, verdict, outcome })
        };
        programs.into_iter().zip(verdicts).map(case).collect()
    }

    fn shrink(&self, tools: &Tools, case: &Case, failure: &Failure) -> Result<()> {
        let seed = case.program.seed;
        let judge = judge(tools, seed);
        let deadline = Instant::now() + SHRINK_TIME;
        let mut last = (failure.clone(), case.verdict.input.clone());
        let program = shrink(case.program.clone(), |program| {
            if Instant::now() > deadline {
                return Ok(false);
            }
            let verdict = judge.one(program, Build::WithPlugin)?;
            match verdict.failure {
                Some(new) if new.kind == failure.kind && judge.blames_pass(program, &new)? => {
                    last = (new, verdict.input);
                    Ok(true)
                }
                _ => Ok(false),
            }
        })?;
        let dir = self.seeds.out.join(format!("nest-{seed}-shrunk"));
        println!("seed {seed} shrunk in {}: {}", dir.display(), last.0);
        judge.save(&dir, &program, &last.0, last.1)
    }

    fn summarise(&self, cases: &[Case], started: Instant) -> bool {
        let count = |holds: &dyn Fn(&Case) -> bool| cases.iter().filter(|case| holds(case)).count();
        let share =
            |count: usize| format!("{count} ({:.1}%)", 100.0 * count as f64 / cases.len().max(1) as f64);
        let fast = count(&|case| case.verdict.took_fast_path());
        row("programs", cases.len());
        row("  in Rust", count(&|case| case.program.style.language == Language::Rust));
        row(
            "  rewritten",
            share(count(&|case| case.outcome.remarks.iter().any(|remark| remark.is_rewrite()))),
        );
        row("  rescheduled", share(count(&|case| case.outcome.has(Kind::Rescheduled))));
        row("  fast on the ordinary input", share(fast));
        let mut fallbacks = BTreeMap::<&str, usize>::new();
        for decision in cases.iter().flat_map(|case| &case.verdict.decisions).filter(|d| *d != "fast") {
            *fallbacks.entry(decision).or_default() += 1;
        }
        fallbacks.iter().for_each(|(decision, count)| row(&format!("  {decision}"), count));
        let techniques = techniques(cases);
        row("techniques", "applied, and fast too");
        for (name, Reach { applied, fast }) in &techniques {
            row(&format!("  {name}"), format!("{}, {}", share(*applied), share(*fast)));
        }
        row("inputs", cases.iter().map(|case| case.verdict.inputs_run).sum::<usize>());

        let sound = summarise(cases.iter().map(|case| &case.outcome), started);
        let fast_enough = 100 * fast >= self.min_fast * cases.len();
        if !fast_enough {
            println!("fewer than {}% took the fast path", self.min_fast);
        }
        let is_missed = |name: &&String| techniques.get(name.as_str()).is_none_or(|reach| reach.fast == 0);
        let missed: Vec<_> = self.reach.iter().filter(is_missed).collect();
        missed.iter().for_each(|name| println!("no program reached `{name}`"));
        sound && fast_enough && missed.is_empty()
    }
}

/// How many programs a technique was applied to, and how many of those took the fast path.
#[derive(Default)]
struct Reach {
    applied: usize,
    fast: usize,
}

fn techniques(cases: &[Case]) -> BTreeMap<&str, Reach> {
    let mut techniques = BTreeMap::<_, Reach>::new();
    for case in cases {
        for name in BTreeSet::from_iter(case.outcome.remarks.iter().flat_map(Remark::techniques)) {
            let reach = techniques.entry(name).or_default();
            reach.applied += 1;
            reach.fast += usize::from(case.verdict.took_fast_path());
        }
    }
    techniques
}

fn list(case: &Case) {
    let decisions = &case.verdict.decisions;
    let reason = if decisions.is_empty() { "no guard ran".into() } else { decisions.join(", ") };
    println!("seed {} was slow: {reason}", case.program.seed);
    for remark in case.outcome.remarks.iter().filter(|remark| !remark.is_rewrite()) {
        println!("    {}", remark.text);
    }
}

/// Print a seed's source, with its inputs and its command in comments
#[derive(clap::Args)]
pub struct Show {
    seed: u64,
}

impl Show {
    pub fn run(&self, tools: &Tools) -> Result<bool> {
        let program = program(tools, self.seed);
        let [_, candidate, _] =
            judge(tools, self.seed).commands(program.style.language, Build::WithPlugin)?;
        let inputs = input::inputs(&program);
        println!("{}\n// {candidate:?}", print::source(&[program]));
        for input in inputs {
            let lengths: Vec<u64> = input.arrays.iter().map(|array| array.len).collect();
            println!("// {}: n = {:?}, lengths {lengths:?}", input.name, input.params);
        }
        Ok(true)
    }
}
