//! The pass's options, from `POLYGUARD_OPTIONS` and the command's flags. The pass itself validates them.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;

use clap::Args;
use itertools::{Itertools, chain};

use crate::plugin::Plugin;

const VARIABLE: &str = "POLYGUARD_OPTIONS";

#[derive(Args, Default)]
pub struct Flags {
    /// Options of the pass, such as 'threads;stats', besides those in POLYGUARD_OPTIONS
    #[arg(long, value_name = "LIST")]
    options: Vec<String>,
    /// Optimise only the functions whose name or symbol matches
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Leave alone the functions whose name or symbol matches
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

pub struct Options(Vec<String>);

impl Options {
    pub fn new(Flags { options, include, exclude }: Flags) -> Self {
        let lists = chain!(
            env::var_os(VARIABLE).map(|list| list.to_string_lossy().into_owned()),
            options,
            include.iter().map(|glob| format!("include={glob}")),
            exclude.iter().map(|glob| format!("exclude={glob}")),
        );
        Self::parse(&{ lists }.join(";"))
    }

    /// Only those in the environment.
    pub fn inherited() -> Self {
        Self::new(Flags::default())
    }

    pub fn parse(list: &str) -> Self {
        Self(list.split(';').map(str::trim).filter(|word| !word.is_empty()).map_into().collect())
    }

    /// Hands the options to the pass in `command` and in whatever that runs.
    pub fn export(&self, command: &mut Command) {
        command.env(VARIABLE, self.0.join(";"));
    }

    pub fn needs_openmp(&self) -> bool {
        let has = |name| self.0.iter().any(|word| word == name);
        has("threads") && !has("no-heap")
    }

    /// A key for build caches, which see neither the plugin's contents nor its options.
    pub fn stamp(&self, plugin: &Plugin) -> String {
        let mut hasher = DefaultHasher::new();
        (plugin.name, &self.0).hash(&mut hasher);
        format!("polyguard-{:016x}", hasher.finish())
    }
}
