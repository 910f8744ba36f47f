//! A temporary folder with a cache of its own, and assertions about the commands that run in it.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

pub const POLYGUARD: &str = env!("CARGO_BIN_EXE_polyguard");
pub const GEMM_C: &str = include_str!("../fixtures/gemm.c");
pub const GEMM_RS: &str = include_str!("../fixtures/gemm.rs");

/// Awkward on purpose: rustc and clang split some flags at spaces and commas.
const CACHE: &str = "my cache, é";

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        // A file that this process writes may be held open by another test's fork, and then cannot run.
        self.write("script.txt", &format!("#!/bin/sh\n{body}\n"));
        self.command("cp").args(["script.txt", name]).succeeds();
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self.path(name)
    }

    /// A program here, without the settings of the build that runs the tests.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let is_setting = |name: &str| {
            ["CARGO_", "POLYGUARD_", "RUSTC", "RUSTFLAGS", "MAKE"].iter().any(|start| name.starts_with(start))
        };
        for (name, _) in std::env::vars().filter(|(name, _)| is_setting(name) && name != "CARGO_HOME") {
            command.env_remove(name);
        }
        command.current_dir(self.0.path()).env("XDG_CACHE_HOME", self.path(CACHE));
        command
    }

    /// The command, with arguments as a shell would split them.
    pub fn polyguard(&self, arguments: &str) -> Command {
        let mut command = self.command(POLYGUARD);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn program(&self, name: &str) -> Ran {
        self.command(self.path(name)).succeeds()
    }
}

pub struct Ran {
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn took_fast_path(&self) -> bool {
        self.stderr.lines().any(|line| line.contains("gemm") && line.contains(": fast"))
    }
}

pub trait Expect {
    fn exits_with(&mut self, code: i32) -> Ran;

    #[track_caller]
    fn succeeds(&mut self) -> Ran {
        self.exits_with(0)
    }

    /// With one error of the command's own, which holds `message`.
    #[track_caller]
    fn fails_with(&mut self, message: &str) {
        let stderr = self.exits_with(1).stderr;
        assert!(stderr.contains(message) && stderr.matches("polyguard: error: ").count() == 1, "{stderr}");
    }
}

impl Expect for Command {
    #[track_caller]
    fn exits_with(&mut self, code: i32) -> Ran {
        let Output { status, stdout, stderr } = self.output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(status.code(), Some(code), "{self:?}\n{stdout}{stderr}");
        Ran { stdout, stderr }
    }
}
