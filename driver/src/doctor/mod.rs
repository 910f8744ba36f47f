//! `polyguard doctor`: lists the hosts that are installed, and has each optimise a tiny loop.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::explain::{Input, Reports};
use crate::options::Options;
use crate::plugin::{self, Plugin};
use crate::process;
use crate::rustc::{self, Rustc};
use crate::tool::{self, Kind, Tool};

/// A file's name and text.
type Sample = (&'static str, &'static str);

const C: Sample = ("sample.c", include_str!("sample.c"));
const CXX: Sample = ("sample.cpp", C.1);
const FORTRAN: Sample = ("sample.f90", include_str!("sample.f90"));
const IR: Sample = ("sample.ll", include_str!("sample.ll"));
const RUST: Sample = ("sample.rs", include_str!("sample.rs"));

/// The LLVM of the Julia that the package `PolyGuard` supports.
const JULIA_LLVM: u32 = 18;

enum Verdict {
    Works,
    /// The versions agree, and there is no quick trial.
    Fits(&'static str),
    Absent,
    Unfit(anyhow::Error),
    /// The versions agree, and yet the trial failed.
    Broken(anyhow::Error),
}

struct Row {
    program: String,
    llvm: Option<u32>,
    verdict: Verdict,
}

impl Row {
    fn absent(program: &str) -> Self {
        Self { program: program.into(), llvm: None, verdict: Verdict::Absent }
    }

    fn unfit(program: &str, error: anyhow::Error) -> Self {
        Self { verdict: Verdict::Unfit(error), ..Self::absent(program) }
    }

    fn tried(program: String, llvm: u32, trial: impl FnOnce() -> Result<Verdict>) -> Self {
        let verdict = match Plugin::for_llvm(llvm, "it uses") {
            Ok(_) => trial().unwrap_or_else(Verdict::Broken),
            Err(mismatch) => Verdict::Unfit(mismatch),
        };
        Self { program, llvm: Some(llvm), verdict }
    }

    fn line(&self, width: usize) -> String {
        let verdict = match &self.verdict {
            Verdict::Works => "works".into(),
            Verdict::Fits(how) => format!("fits, {how}"),
            Verdict::Absent => "not found".into(),
            Verdict::Unfit(error) => format!("does not fit: {error:#}"),
            Verdict::Broken(error) => format!("FAILS: {error:#}"),
        };
        let llvm = self.llvm.map(|major| format!("LLVM {major}")).unwrap_or_default();
        format!("{:width$}  {llvm:7}  {verdict}\n", self.program)
    }
}

/// Fails if a host that should work does not, or if none works.
pub fn run() -> Result<ExitCode> {
    let header = format!(
        "polyguard {} for LLVM {}\nplugin: {}\n\n",
        env!("CARGO_PKG_VERSION"),
        plugin::versions().join(", "),
        Plugin::main().path()?.display()
    );
    process::print(header.as_bytes())?;

    let mut rows = vec![rustc()];
    for (kind, sample) in [(Kind::Clang, C), (Kind::ClangXx, CXX), (Kind::Flang, FORTRAN), (Kind::Opt, IR)] {
        rows.extend(tools(kind, |tool| {
            trial(sample, |input, reports, options| input.compile_with(tool, reports, options, &[]))
        }));
    }
    rows.extend(tools(Kind::Lld, lld));
    rows.push(julia());

    let width = rows.iter().map(|row| row.program.chars().count()).max().unwrap_or_default();
    process::print(rows.iter().map(|row| row.line(width)).join("").as_bytes())?;
    let is_healthy = rows.iter().any(|row| matches!(row.verdict, Verdict::Works))
        && !rows.iter().any(|row| matches!(row.verdict, Verdict::Broken(_)));
    Ok(if is_healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Passes if `compile` makes the pass report on the sample's loop.
fn trial(
    (name, text): Sample,
    compile: impl FnOnce(&Input, &Reports, &Options) -> Result<()>,
) -> Result<Verdict> {
    let reports = Reports::new()?;
    let path = reports.scratch(name);
    fs::write(&path, text)?;
    compile(&Input::new(&path)?, &reports, &Options::parse(""))?;
    ensure!(!reports.read()?.is_empty(), "it compiles a loop without running the pass");
    Ok(Verdict::Works)
}

fn tools(kind: Kind, trial: impl Fn(&Tool) -> Result<Verdict>) -> Vec<Row> {
    let row = |tool: Result<Tool>| match tool {
        Ok(tool) => Row::tried(tool.path.display().to_string(), tool.llvm, || trial(&tool)),
        Err(error) => Row::unfit(kind.name(), error),
    };
    let rows = kind.all().into_iter().map(row).collect_vec();
    if rows.is_empty() { vec![Row::absent(kind.name())] } else { rows }
}

fn rustc() -> Row {
    if which::which(rustc::program()).is_err() {
        return Row::absent("rustc");
    }
    match Rustc::probe(Command::new(rustc::program())) {
        Ok(rustc) => Row::tried(format!("rustc {}", rustc.release()), rustc.llvm, || {
            trial(RUST, |input, reports, options| input.compile(reports, options, &[]))
        }),
        Err(error) => Row::unfit("rustc", error),
    }
}

/// Links ThinLTO bitcode, on which the compiler has not run the pass.
fn lld(lld: &Tool) -> Result<Verdict> {
    let Some(clang) = Kind::Clang.all().into_iter().flatten().find(|clang| clang.llvm == lld.llvm) else {
        return Ok(Verdict::Fits("but there is no clang of its version to try it with"));
    };
    trial(C, |input, reports, options| {
        let object = reports.scratch("sample.o");
        let mut compile = Command::new(&clang.path);
        compile.args(["-O2", "-fPIC", "-flto=thin", "-c", "-o"]).args([&object, &input.path]);
        let mut link = lld.command(options)?;
        reports.request(link.args(["-shared", "-o"]).args([&reports.scratch("sample.so"), &object]));
        [compile, link].iter_mut().try_for_each(|step| input.check(&process::output(step)?))
    })
}

fn julia() -> Row {
    let Ok(path) = which::which("julia") else { return Row::absent("julia") };
    let probe = |path: &PathBuf| {
        let script = r#"print("LLVM ", Base.libllvm_version)"#;
        let output = process::output(Command::new(path).args(["--startup-file=no", "-e", script]))?;
        tool::number_after("LLVM ", &output.stdout).context("it does not name its LLVM")
    };
    match probe(&path) {
        Ok(llvm) => {
            let verdict = if llvm == JULIA_LLVM {
                Verdict::Fits("through the package PolyGuard")
            } else {
                Verdict::Unfit(anyhow::anyhow!(
                    "it uses LLVM {llvm}, but PolyGuard needs the LLVM {JULIA_LLVM} of Julia 1.12"
                ))
            };
            Row { program: path.display().to_string(), llvm: Some(llvm), verdict }
        }
        Err(error) => Row::unfit("julia", error),
    }
}
