//! One call from Cargo: `polyguard [WORKSPACE_WRAPPER] RUSTC FLAGS...`.

use std::convert::Infallible;
use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::{self, Command};

use anyhow::{Context, Result};

use super::Role;
use super::unit::Unit;
use crate::options::Options;
use crate::process::{exec, flag, print, warn};
use crate::rustc::{self, Rustc};

impl Role {
    pub fn wrap(&self, program: OsString, mut arguments: Vec<OsString>) -> Result<Infallible> {
        let is_flag = |word: &OsString| matches!(word.as_bytes().first(), Some(b'-' | b'@'));
        let flags = arguments.split_off(arguments.iter().position(is_flag).unwrap_or(arguments.len()));
        let probe = || {
            let mut rustc = Command::new(&program);
            rustc.args(&arguments);
            Rustc::probe(rustc)
        };
        let options = Options::inherited();

        let mut command = match self {
            Self::Build { inner: Some(wrapper) } => {
                let mut command = Command::new(wrapper);
                command.arg(&program);
                command
            }
            _ => Command::new(&program),
        };
        command.args(&arguments).args(&flags);

        // Cargo hashes rustc's version into every fingerprint, so a stamp there keeps builds apart.
        if matches!(self, Self::Build { .. }) && flags == ["-vV"] {
            let rustc = probe()?;
            print(format!("{}plugin: {}\n", rustc.version, options.stamp(rustc.plugin()?)).as_bytes())?;
            process::exit(0);
        }

        let unit = Unit::new(&flags);
        // Build scripts lack the variable, so their probes of rustc pass through untouched.
        let is_unit = env::var_os("CARGO_CRATE_NAME").is_some() && unit.emits_code();
        match unit.crate_name().filter(|_| is_unit) {
            Some(name) if unit.is_optimised() => {
                let rustc = probe()?;
                rustc.load(&mut command, name)?;
                self.add_flags(&mut command, &rustc, &unit, &options)?;
            }
            Some(name) if unit.is_product() && env::var_os("CARGO_PRIMARY_PACKAGE").is_some() => {
                let level = unit.level();
                let advice = if level == "0" { "try --release" } else { "change the profile" };
                warn(&format!(
                    "the pass skips `{name}`, since it needs opt-level 2 or 3, not {level}; {advice}"
                ));
            }
            _ => {}
        }
        exec(&mut command)
    }

    fn add_flags(&self, command: &mut Command, rustc: &Rustc, unit: &Unit, options: &Options) -> Result<()> {
        let plugin = rustc.plugin()?;
        // For sccache and incremental compilation, which look only at flags.
        command.arg(format!("-Cmetadata={}", options.stamp(plugin)));
        if options.needs_openmp() {
            command.arg("-lgomp");
        }
        if let Some(prefix) = unit.linker_prefix()? {
            command.args(prefix.iter().map(|word| flag("-Clink-arg=", word)));
            command.arg(flag("-Clink-arg=--load-pass-plugin=", plugin.path()?));
        }
        if let Self::Explain = self {
            let reports = env::var_os(polyguard_report::FOLDER_VARIABLE).context("no folder for reports")?;
            // Cargo holds a unit whose list of inputs is missing to be stale.
            let inputs = PathBuf::from(reports).with_file_name("inputs.d");
            command.args(rustc::EXPLAIN_FLAGS).arg(flag("--emit=dep-info=", inputs));
        }
        Ok(())
    }
}
