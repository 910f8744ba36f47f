//! `polyguard cargo`: Cargo runs with this command as its wrapper of rustc.
//!
//! Setting rustflags instead would replace some of the user's own, and would need `RUSTC_BOOTSTRAP`
//! in Cargo's environment, where build scripts and the user's program see it.

mod unit;
mod wrapper;

use std::convert::Infallible;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub use self::unit::Unit;
use crate::options::Options;
use crate::process;

const ROLE_VARIABLE: &str = "POLYGUARD_WRAPPER";

/// What this command does when Cargo calls it in place of rustc.
#[derive(Serialize, Deserialize)]
pub enum Role {
    /// Adds the pass to every crate, and then calls the user's own wrapper.
    Build { inner: Option<PathBuf> },
    /// Makes the workspace's crates write reports, however fresh they are.
    Explain,
}

impl Role {
    pub fn inherited() -> Option<Self> {
        serde_json::from_str(&env::var(ROLE_VARIABLE).ok()?).ok()
    }

    /// Cargo, set up to call this command in this role.
    pub fn cargo(&self, options: &Options) -> Result<Command> {
        let this = env::current_exe().context("cannot find the command's own file")?;
        let mut cargo = Command::new("cargo");
        options.export(&mut cargo);
        // Cargo must ask for the version each time, since the answer carries the stamp.
        cargo.env(ROLE_VARIABLE, serde_json::to_string(self)?).env("CARGO_CACHE_RUSTC_INFO", "0");
        match self {
            Self::Build { .. } => cargo.env("RUSTC_WRAPPER", this),
            // A cache such as sccache would skip the run that writes the reports.
            Self::Explain => cargo.env("RUSTC_WORKSPACE_WRAPPER", this).env("RUSTC_WRAPPER", ""),
        };
        Ok(cargo)
    }
}

pub fn run(options: &Options, arguments: &[OsString]) -> Result<Infallible> {
    let config = cargo_config2::Config::load().context("cannot read Cargo's configuration")?;
    let role = match (config.build.rustc_wrapper, Role::inherited()) {
        // Under another `polyguard cargo`, the user's wrapper is the one that it found.
        (Some(wrapper), Some(outer)) if wrapper.ends_with(env!("CARGO_BIN_NAME")) => outer,
        (inner, _) => Role::Build { inner },
    };
    process::exec(role.cargo(options)?.args(arguments))
}
