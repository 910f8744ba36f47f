//! Loads the plugin into rustc, whose flag for that is unstable.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::chain;

use crate::plugin::Plugin;
use crate::{process, tool};

pub struct Rustc {
    /// The output of `rustc -vV`.
    pub version: String,
    pub llvm: u32,
}

/// The rustc to run outside Cargo.
pub fn program() -> OsString {
    env::var_os("RUSTC").unwrap_or_else(|| "rustc".into())
}

impl Rustc {
    pub fn probe(mut rustc: Command) -> Result<Self> {
        let output = process::output(rustc.arg("-vV"))?;
        ensure!(output.status.success(), "rustc failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        let llvm = tool::number_after("LLVM version: ", &output.stdout).context("rustc does not use LLVM")?;
        Ok(Self { version: String::from_utf8(output.stdout)?, llvm })
    }

    /// Such as `1.95.0` or `1.97.0-nightly`.
    pub fn release(&self) -> &str {
        self.version.lines().find_map(|line| line.strip_prefix("release: ")).unwrap_or_default()
    }

    pub fn plugin(&self) -> Result<&'static Plugin> {
        Plugin::for_llvm(self.llvm, &format!("rustc {} uses", self.release()))
    }

    /// Makes `command`, which compiles the crate `name`, run the pass.
    pub fn load(&self, command: &mut Command, name: &str) -> Result<()> {
        if !self.is_unlocked(name) {
            // This unlocks flags and features alike, so lock the features again.
            command.env("RUSTC_BOOTSTRAP", name).arg("-Zallow-features=");
        }
        let plugin = self.plugin()?;
        let path = plugin.path()?;
        // rustc splits the flag's value at spaces and commas. A bare name goes through the loader's path.
        if let Some(path) =
            path.to_str().filter(|path| !path.contains(|c: char| c.is_whitespace() || c == ','))
        {
            command.arg(format!("-Zllvm-plugins={path}"));
        } else {
            let inherited = env::var_os("LD_LIBRARY_PATH").filter(|folders| !folders.is_empty());
            let folders = chain!(inherited.iter().flat_map(env::split_paths), path.parent().map(Into::into));
            let folders = env::join_paths(folders)
                .with_context(|| format!("rustc cannot load {}; set XDG_CACHE_HOME", path.display()))?;
            command.env("LD_LIBRARY_PATH", folders).arg(format!("-Zllvm-plugins={}", plugin.name));
        }
        Ok(())
    }

    /// Whether the crate `name` may use unstable flags and features even without this command.
    fn is_unlocked(&self, name: &str) -> bool {
        match env::var("RUSTC_BOOTSTRAP").unwrap_or_default().as_str() {
            "1" => true,
            "-1" => false,
            names => {
                names.split(',').any(|n| n == name)
                    || ["-nightly", "-dev"].iter().any(|channel| self.release().ends_with(channel))
            }
        }
    }
}

/// Flags that keep the source's names for the pass to report. They follow [`Rustc::load`].
pub const EXPLAIN_FLAGS: [&str; 3] = ["-Cdebuginfo=2", "-Zfewer-names=no", "-Ccodegen-units=1"];
