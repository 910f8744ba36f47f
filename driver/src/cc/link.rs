//! Asks clang how it would link. Only clang can tell, given response files and configuration files.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::process;
use crate::tool::{Kind, Tool};

pub const CACHE_FLAG: &str = "--thinlto-cache-dir=";

/// Of all clang's jobs, only the linker receives this flag.
const MARKER: &str = "-L/polyguard-marker";

/// The linker's command line.
pub struct Link {
    pub linker: PathBuf,
    words: Vec<Vec<u8>>,
    lld: Option<Tool>,
}

impl Link {
    /// `None` if clang would not link, or rejects the arguments, which the real run will report.
    pub fn plan(clang: &Tool, first: Option<&str>, arguments: &[OsString]) -> Result<Option<Self>> {
        // Most runs only compile, and need not pay for the question.
        if arguments.iter().any(|word| word == "-c") {
            return Ok(None);
        }
        let mut command = Command::new(&clang.path);
        let output = process::output(command.args(["-###", MARKER]).args(first).args(arguments))?;
        let mut jobs = output
            .stderr
            .split(|&byte| byte == b'\n')
            .filter(|line| line.starts_with(b" \""))
            .filter_map(shlex::bytes::split);
        let job = jobs.rfind(|words| words.iter().any(|word| word == MARKER.as_bytes()));
        Ok(job.filter(|_| output.status.success()).map(|words| {
            let linker = PathBuf::from(OsStr::from_bytes(&words[0]));
            Self { lld: Kind::Lld.probe(&linker).ok(), linker, words }
        }))
    }

    /// The linker, if it is lld under any name.
    pub fn lld(&self) -> Option<&Tool> {
        self.lld.as_ref()
    }

    pub fn uses_lto(&self) -> bool {
        self.has("-plugin") || self.after("-plugin-opt=").is_some()
    }

    pub fn uses_thin_lto(&self) -> bool {
        self.has("-plugin-opt=thinlto")
    }

    pub fn has_openmp(&self) -> bool {
        ["-lomp", "-lgomp", "-liomp5"].iter().any(|library| self.has(library))
    }

    pub fn cache(&self) -> Option<&Path> {
        self.after(CACHE_FLAG).map(Path::new)
    }

    fn has(&self, flag: &str) -> bool {
        self.words.iter().any(|word| word == flag.as_bytes())
    }

    fn after(&self, prefix: &str) -> Option<&OsStr> {
        self.words.iter().rev().find_map(|word| word.strip_prefix(prefix.as_bytes())).map(OsStr::from_bytes)
    }
}
