//! Runs a command under a time limit, and keeps its output and its use of resources.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// The statuses by which `timeout` says that time ran out, and that it found no such command.
const TIMED_OUT: i32 = 124;
const NOT_FOUND: i32 = 127;

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub cpu_time: Duration,
    pub peak_bytes: u64,
}

impl Finished {
    pub fn timed_out(&self) -> bool {
        self.status.code() == Some(TIMED_OUT)
    }

    /// How the command ended, in a few words.
    pub fn ending(&self) -> String {
        if self.timed_out() { "timed out".into() } else { self.status.to_string() }
    }

    /// For commands whose failure is no finding, but stops the campaign.
    pub fn required(self, what: &str) -> Result<Self> {
        ensure!(self.status.success(), "{what}: {}\n{}", self.ending(), self.stderr);
        Ok(self)
    }
}

/// Runs `command` in `dir`. `timeout` ends its descendants too, such as a compiler driver's.
pub fn run(command: &Command, dir: &Path, seconds: impl Into<f64>) -> Result<Finished> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let usage = Command::new("timeout")
        .args(["--kill-after=5", &seconds.into().to_string()])
        .arg(command.get_program())
        .args(command.get_args())
        .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .current_dir(dir)
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .spawn()
        .context("cannot run timeout")?
        .wait4()?;
    let (stdout, stderr) = (contents(stdout)?, contents(stderr)?);
    ensure!(usage.status.code() != Some(NOT_FOUND), "{}", stderr.trim_end());
    let cpu_time = usage.rusage.utime + usage.rusage.stime;
    Ok(Finished { status: usage.status, stdout, stderr, cpu_time, peak_bytes: usage.rusage.maxrss })
}

fn contents(mut file: File) -> Result<String> {
    let mut bytes = vec![];
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
