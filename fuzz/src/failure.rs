//! What can go wrong with the pass, and how a case is kept for a person to replay.

use std::fmt;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::process::Finished;
use crate::remarks::{self, Remark};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Difference,
    Crash,
    Hang,
    /// The compiler crashed or hung, or its verifier objected.
    Compiler,
    InternalError,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Kind::Difference => "difference",
            Kind::Crash => "crash",
            Kind::Hang => "hang",
            Kind::Compiler => "compiler failure",
            Kind::InternalError => "internal error",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: Kind,
    pub detail: String,
}

impl Failure {
    /// A compiler's failure to finish.
    pub fn of_compiler(compiler: &Finished) -> Option<Self> {
        let complaints =
            compiler.stderr.lines().filter(|line| !line.is_empty() && remarks::parse(line).is_empty());
        let lines = complaints.take(6).map(|line| format!("\n    {line:.160}"));
        let detail = compiler.ending() + &lines.collect::<String>();
        (!compiler.status.success()).then_some(Failure { kind: Kind::Compiler, detail })
    }

    pub fn of_remarks(remarks: &[Remark]) -> Option<Self> {
        let remark = remarks.iter().find(|remark| remark.kind == remarks::Kind::InternalError)?;
        Some(Failure { kind: Kind::InternalError, detail: remark.text.clone() })
    }

    /// The failure of a run that should have printed `expected`.
    pub fn of_run(run: &Finished, expected: &str) -> Option<Self> {
        let (kind, detail) = match run.status.code() {
            _ if run.timed_out() => (Kind::Hang, run.ending()),
            Some(_) if run.stdout != expected => (Kind::Difference, run.stdout.trim_end().into()),
            Some(0) => return None,
            _ => (Kind::Crash, run.ending()),
        };
        Some(Failure { kind, detail })
    }

    /// Writes `files` to `dir`, with a script `replay.sh` that runs `commands` there.
    pub fn save(&self, dir: &Path, files: &[(&str, &str)], commands: &[&Command]) -> Result<()> {
        fs::create_dir_all(dir)?;
        for (name, contents) in files {
            fs::write(dir.join(name), contents)?;
        }
        let comment: String = self.to_string().lines().map(|line| format!("# {line}\n")).collect();
        let commands: String = commands.iter().map(|command| format!("{command:?}\n")).collect();
        Ok(fs::write(
            dir.join("replay.sh"),
            format!("{comment}set -e\ncd \"$(dirname \"$0\")\"\n{commands}"),
        )?)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.detail)
    }
}
