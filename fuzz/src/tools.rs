//! The compilers' command lines, with and without the plugin.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fastrand::Rng;

use crate::guest;
use crate::program::Language;
use crate::random::Draw;

/// A compiler that runs longer is taken to hang.
pub const COMPILE_SECONDS: u32 = 180;

#[derive(clap::Args)]
#[command(next_help_heading = "Tools")]
pub struct Tools {
    /// The plugin [default: release/libpolyguard.so in this program's target directory]
    #[arg(long, global = true)]
    plugin: Option<PathBuf>,
    /// Leave the plugin out, to test the harness and the compilers alone
    #[arg(long, global = true, conflicts_with = "plugin")]
    no_plugin: bool,
    /// Use this as POLYGUARD_OPTIONS, in place of the campaign's choice
    #[arg(long, global = true)]
    options: Option<String>,
    /// Build generated nests for AArch64, all in C, and run them under qemu-user
    #[arg(long, global = true)]
    pub aarch64: bool,
    #[arg(long, global = true, env = "CLANG", default_value = "clang-22")]
    clang: PathBuf,
    #[arg(long, global = true, env = "OPT", default_value = "opt-22")]
    opt: PathBuf,
    #[arg(long, global = true, env = "RUSTC", default_value = "rustc")]
    rustc: PathBuf,
}

/// Which of a program's builds to make.
#[derive(Clone, Copy, PartialEq)]
pub enum Build {
    Unoptimised,
    /// Optimised without the plugin. A failure that shows here too is not the pass's.
    Plain,
    WithPlugin,
}

#[derive(Clone)]
pub struct Flags {
    level: u32,
    cpu: Option<&'static str>,
    debug_info: bool,
    /// Whether clang may fuse within an expression.
    contract: bool,
    options: String,
    /// How many threads run a program that was built with the `threads` option.
    pub threads: u32,
}

impl Flags {
    pub fn draw(rng: &mut Rng, options: String) -> Self {
        let cpus = cpus();
        Flags {
            level: rng.pick(&[2, 3, 3]),
            // Always one draw, so that the other flags do not depend on the machine.
            cpu: cpus.get(rng.usize(..6) % cpus.len().max(1)).copied(),
            debug_info: rng.percent(20),
            contract: rng.bool(),
            options,
            threads: rng.u32(1..=5),
        }
    }
}

/// The levels of the architecture that this machine can run.
fn cpus() -> Vec<&'static str> {
    cfg_select! {
        target_arch = "x86_64" => {
            let v3 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
            let v4 = is_x86_feature_detected!("avx512vl") && is_x86_feature_detected!("avx512bw");
            let levels = [("x86-64", true), ("x86-64-v3", v3), ("x86-64-v4", v4)];
            levels.into_iter().filter_map(|(cpu, runs)| runs.then_some(cpu)).collect()
        }
        _ => { vec![] }
    }
}

impl Tools {
    /// Starts a command for `build`, and gives the plugin's path if it is to be loaded.
    fn command(&self, program: &Path, build: Build, options: &str) -> Result<(Command, Option<String>)> {
        let mut command = Command::new(program);
        if build != Build::WithPlugin || self.no_plugin {
            return Ok((command, None));
        }
        let path = match &self.plugin {
            Some(path) => path.clone(),
            None => env::current_exe()?.with_file_name("../release/libpolyguard.so"),
        };
        let path = path.canonicalize().with_context(|| format!("no plugin at {}", path.display()))?;
        command.env("POLYGUARD_OPTIONS", self.options.as_deref().unwrap_or(options));
        Ok((command, Some(path.display().to_string())))
    }

    pub fn clang(&self, flags: &Flags, build: Build) -> Result<Command> {
        let (mut command, plugin) = self.command(&self.clang, build, &flags.options)?;
        command.args(["-w", "-fno-crash-diagnostics", "-fno-caret-diagnostics"]);
        command.arg(if flags.contract { "-ffp-contract=on" } else { "-ffp-contract=off" });
        match self.aarch64 {
            true => command.arg("--target=aarch64-linux-gnu"),
            false => command.args(flags.cpu.map(|cpu| format!("-march={cpu}"))),
        };
        if build != Build::Unoptimised {
            command.args([&format!("-O{}", flags.level), "-fverify-intermediate-code"]);
            command.args(flags.debug_info.then_some("-g"));
        }
        if let Some(plugin) = plugin {
            command.args([&format!("-fpass-plugin={plugin}"), "-Rpass=polyguard", "-Rpass-missed=polyguard"]);
        }
        Ok(command)
    }

    fn rustc(&self, flags: &Flags, build: Build) -> Result<Command> {
        let (mut command, plugin) = self.command(&self.rustc, build, &flags.options)?;
        command.env("RUSTC_BOOTSTRAP", "1");
        command.args(["--edition=2021", "-Cdebug-assertions=off", "-Coverflow-checks=off"]);
        command.args(flags.cpu.map(|cpu| format!("-Ctarget-cpu={cpu}")));
        // With more units the pass runs after a ThinLTO link, where rustc drops its remarks.
        command.arg("-Ccodegen-units=1");
        if build != Build::Unoptimised {
            command.arg(format!("-Copt-level={}", flags.level));
            command.arg("-Zverify-llvm-ir").arg(if flags.debug_info { "-g" } else { "-Cstrip=debuginfo" });
        }
        if let Some(plugin) = plugin {
            command.args([&format!("-Zllvm-plugins={plugin}"), "-Cremark=polyguard"]);
        }
        Ok(command)
    }

    /// Compiles [`source_name`] to the shared library `output`, or to a program for the emulator.
    pub fn library(&self, language: Language, flags: &Flags, build: Build, output: &str) -> Result<Command> {
        let (mut command, shared) = match language {
            // The prelude says why C needs exceptions.
            Language::C if self.aarch64 => (
                self.clang(flags, build)?,
                &["-fuse-ld=lld", "-rdynamic", "-fexceptions", guest::SOURCE.0][..],
            ),
            Language::C => (self.clang(flags, build)?, &["-shared", "-fPIC", "-fexceptions"][..]),
            Language::Rust => (self.rustc(flags, build)?, &["--crate-type=cdylib"][..]),
        };
        command.args(shared).args([source_name(language), "-o", output]);
        command.args((language == Language::C).then_some("-lm"));
        let options = self.options.as_ref().unwrap_or(&flags.options);
        command.args(options.split(';').any(|option| option == "threads").then_some("-lgomp"));
        Ok(command)
    }

    /// Runs `pipeline` on `module`, or the pass alone if there is none. opt verifies the result.
    pub fn opt(&self, module: &str, pipeline: Option<&str>, build: Build, options: &str) -> Result<Command> {
        let (mut command, plugin) = self.command(&self.opt, build, options)?;
        if let Some(plugin) = &plugin {
            command.args([
                "-load-pass-plugin",
                plugin,
                "-pass-remarks=polyguard",
                "-pass-remarks-missed=polyguard",
            ]);
        }
        let passes = pipeline.unwrap_or(if plugin.is_some() { "polyguard" } else { "no-op-function" });
        command.args([&format!("-passes={passes}"), "-disable-output", module]);
        Ok(command)
    }
}

pub fn source_name(language: Language) -> &'static str {
    match language {
        Language::C => "kernels.c",
        Language::Rust => "kernels.rs",
    }
}
