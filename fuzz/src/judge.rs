//! Builds a batch of programs twice, runs each, and says what happened to it.

use std::path::Path;
use std::process::Command;
use std::{env, fs, slice};

use anyhow::{Context, Result, ensure};

use crate::failure::{Failure, Kind};
use crate::input::{self, Input, ORDINARY};
use crate::program::{Language, Program};
use crate::remarks::{self, Remark};
use crate::runner::{CANDIDATE, Job, REFERENCE};
use crate::tools::{Build, COMPILE_SECONDS, Flags, Tools, source_name};
use crate::{guest, print, process};

/// All of a program's inputs together take milliseconds.
const RUN_SECONDS: u32 = 15;

const LIBRARIES: [&str; 2] = ["reference.so", "candidate.so"];
const JOB: &str = "job.json";

#[derive(Default)]
pub struct Verdict {
    pub failure: Option<Failure>,
    /// The input on which it failed.
    pub input: Option<Input>,
    pub inputs_run: usize,
    pub remarks: Vec<Remark>,
    /// The distinct decisions of its guards on the ordinary input: `fast`, `fast (x86-64-v4)`, `fallback (work)` and so on.
    pub decisions: Vec<String>,
}

impl Verdict {
    pub fn took_fast_path(&self) -> bool {
        self.decisions.iter().any(|decision| decision.starts_with("fast"))
    }
}

pub struct Judge<'a> {
    pub tools: &'a Tools,
    pub flags: Flags,
}

impl Judge<'_> {
    /// Compares `build` of each program with its unoptimised build.
    pub fn batch(&self, programs: &[Program], build: Build) -> Result<Vec<Verdict>> {
        let language = programs[0].style.language;
        let dir = tempfile::tempdir()?;
        let dir = dir.path();
        fs::write(dir.join(source_name(language)), print::source(programs))?;
        fs::write(dir.join(guest::SOURCE.0), guest::SOURCE.1)?;
        let [reference, candidate, compare] = self.commands(language, build)?;

        let compiled = process::run(&candidate, dir, COMPILE_SECONDS)?;
        let (remarks, unattributed): (Vec<_>, Vec<_>) = remarks::parse(&compiled.stderr)
            .into_iter()
            .partition(|remark| programs.iter().any(|program| remark.function == Some(program.kernel())));
        if let Some(failure) = Failure::of_compiler(&compiled).or(Failure::of_remarks(&unattributed)) {
            return match programs {
                [_] => Ok(vec![Verdict { failure: Some(failure), ..Verdict::default() }]),
                _ => programs.iter().map(|program| self.one(program, build)).collect(),
            };
        }
        process::run(&reference, dir, COMPILE_SECONDS)?.required("the unoptimised build failed")?;

        let judge = |program: &Program| {
            let mut verdict =
                execute(program, &compare, dir).with_context(|| format!("seed {}", program.seed))?;
            let kernel = Some(program.kernel());
            verdict.remarks = remarks.iter().filter(|remark| remark.function == kernel).cloned().collect();
            verdict.failure = Failure::of_remarks(&verdict.remarks).or(verdict.failure);
            Ok(verdict)
        };
        programs.iter().map(judge).collect()
    }

    pub fn one(&self, program: &Program, build: Build) -> Result<Verdict> {
        Ok(self.batch(slice::from_ref(program), build)?.remove(0))
    }

    /// Whether `failure` is the pass's, and not one that the compiler has without it.
    pub fn blames_pass(&self, program: &Program, failure: &Failure) -> Result<bool> {
        Ok(failure.kind == Kind::InternalError || self.one(program, Build::Plain)?.failure.is_none())
    }

    /// Keeps a failing program in `dir`, alone, with its failing input and its commands.
    pub fn save(&self, dir: &Path, program: &Program, failure: &Failure, input: Option<Input>) -> Result<()> {
        let language = program.style.language;
        let source = print::source(slice::from_ref(program));
        let job =
            serde_json::to_string_pretty(&Job { entry: program.entry(), inputs: Vec::from_iter(input) })?;
        let commands = self.commands(language, Build::WithPlugin)?;
        let files = [(source_name(language), source.as_str()), (JOB, &job)];
        let files = Vec::from_iter(files.into_iter().chain(self.tools.aarch64.then_some(guest::SOURCE)));
        failure.save(dir, &files, &commands.each_ref())
    }

    /// The commands that build the reference, build the candidate, and compare them.
    pub fn commands(&self, language: Language, build: Build) -> Result<[Command; 3]> {
        let mut compare = Command::new(env::current_exe()?);
        compare.arg("compare").args(LIBRARIES).arg(JOB).args(self.tools.aarch64.then_some("--aarch64"));
        compare.env("OMP_NUM_THREADS", self.flags.threads.to_string()).env("OMP_WAIT_POLICY", "passive");
        let library = |build, output| self.tools.library(language, &self.flags, build, output);
        Ok([library(Build::Unoptimised, LIBRARIES[0])?, library(build, LIBRARIES[1])?, compare])
    }
}

fn execute(program: &Program, compare: &Command, dir: &Path) -> Result<Verdict> {
    let job = Job { entry: program.entry(), inputs: input::inputs(program) };
    fs::write(dir.join(JOB), serde_json::to_vec(&job)?)?;
    let run = process::run(compare, dir, RUN_SECONDS)?;

    let mut verdict = Verdict::default();
    // The input that the candidate is running on, if it is the candidate's turn.
    let mut current: Option<&Input> = None;
    for line in run.stderr.lines() {
        if line.starts_with(REFERENCE) {
            current = None;
        } else if let Some(position) = line.strip_prefix(CANDIDATE) {
            current = job.inputs.get(position.parse::<usize>()?);
            verdict.inputs_run += 1;
        } else if let Some((_, decision)) =
            line.strip_prefix("polyguard: ").and_then(|rest| rest.split_once(": "))
            && current.is_some_and(|input| input.name == ORDINARY)
            && !verdict.decisions.iter().any(|known| known == decision)
        {
            verdict.decisions.push(decision.into());
        }
    }
    if let Some(mut failure) = Failure::of_run(&run, "") {
        let last = run.stderr.lines().last().unwrap_or_default();
        ensure!(!last.starts_with(REFERENCE), "the generator is at fault: {last}: {failure}");
        failure.detail += &match current {
            Some(input) => format!(" on the {} input {:?}", input.name, input.params),
            None => format!(": {last}"),
        };
        (verdict.failure, verdict.input) = (Some(failure), current.cloned());
    }
    Ok(verdict)
}
