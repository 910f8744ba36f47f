//! Finds the programs that can load the plugin, and the version of LLVM in each.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use itertools::{Itertools, chain};

use crate::options::Options;
use crate::plugin::{self, Plugin};
use crate::process;

/// The versions that a program's name may end in, as in `clang-14`.
const SUFFIXES: std::ops::RangeInclusive<u32> = 11..=30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Clang,
    ClangXx,
    Flang,
    Opt,
    Lld,
}

pub struct Tool {
    pub kind: Kind,
    pub path: PathBuf,
    pub llvm: u32,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Clang => "clang",
            Self::ClangXx => "clang++",
            Self::Flang => "flang",
            Self::Opt => "opt",
            Self::Lld => "ld.lld",
        }
    }

    /// The variable with which the user chooses one. clang chooses the linker.
    fn variable(self) -> Option<&'static str> {
        match self {
            Self::Clang => Some("POLYGUARD_CC"),
            Self::ClangXx => Some("POLYGUARD_CXX"),
            Self::Flang => Some("POLYGUARD_FC"),
            Self::Opt => Some("POLYGUARD_OPT"),
            Self::Lld => None,
        }
    }

    /// What precedes the version in the output of `--version`.
    fn banner(self) -> &'static str {
        match self {
            Self::Clang | Self::ClangXx => "clang version ",
            Self::Flang => " version ",
            Self::Opt => "LLVM version ",
            Self::Lld => "LLD ",
        }
    }

    fn package(self) -> &'static str {
        match self {
            Self::Clang | Self::ClangXx => "clang",
            Self::Flang => "flang",
            Self::Opt => "llvm",
            Self::Lld => "lld",
        }
    }

    fn chosen(self) -> Option<OsString> {
        env::var_os(self.variable()?).filter(|program| !program.is_empty())
    }

    /// Those on the path. A version in the name is trusted, which saves a process for each compilation.
    fn installed(self) -> impl Iterator<Item = Tool> {
        let named = SUFFIXES.rev().filter_map(move |llvm| {
            Some(Tool { kind: self, path: which::which(format!("{}-{llvm}", self.name())).ok()?, llvm })
        });
        let plain = std::iter::once_with(move || self.probe(&which::which(self.name()).ok()?).ok());
        named.chain(plain.flatten())
    }

    /// Every one that is chosen or on the path, once each.
    pub fn all(self) -> Vec<Result<Tool>> {
        let installed = self.installed().unique_by(|tool| tool.path.canonicalize().ok());
        chain!(self.chosen().map(|program| self.probe(program.as_ref())), installed.map(Ok)).collect()
    }

    /// The user's choice, or else the newest that a plugin fits.
    pub fn find(self) -> Result<Tool> {
        if let Some(program) = self.chosen() {
            return self.probe(program.as_ref());
        }
        if let Some(tool) = self.installed().find(|tool| tool.plugin().is_ok()) {
            return Ok(tool);
        }
        let newest = plugin::versions().next().unwrap_or_default();
        let variable = self.variable().map(|name| format!(", or set {name}")).unwrap_or_default();
        let advice = format!("install {}-{newest}{variable}", self.package());
        match self.installed().find_map(|tool| tool.plugin().err()) {
            Some(mismatch) => bail!("{mismatch}; {advice}"),
            None => bail!("cannot find {}; {advice}", self.name()),
        }
    }

    /// Asks `program` for its version.
    pub fn probe(self, program: &Path) -> Result<Tool> {
        let output = process::output(Command::new(program).arg("--version"))?;
        let llvm = number_after(self.banner(), &output.stdout)
            .with_context(|| format!("`{}` is not {}", program.display(), self.name()))?;
        Ok(Tool { kind: self, path: program.into(), llvm })
    }
}

impl Tool {
    pub fn plugin(&self) -> Result<&'static Plugin> {
        Plugin::for_llvm(self.llvm, &format!("`{}` uses", self.path.display()))
    }

    /// The program, with the plugin loaded.
    pub fn command(&self, options: &Options) -> Result<Command> {
        let plugin = self.plugin()?.path()?;
        let mut command = Command::new(&self.path);
        options.export(&mut command);
        match self.kind {
            Kind::Clang | Kind::ClangXx => command.args(quietly([process::flag("-fpass-plugin=", plugin)])),
            Kind::Flang => command.arg(process::flag("-fpass-plugin=", plugin)),
            Kind::Opt | Kind::Lld => command.arg(process::flag("--load-pass-plugin=", plugin)),
        };
        Ok(command)
    }
}

/// Flags for clang that draw no warning from a run that has no use for them.
fn quietly(flags: impl IntoIterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    chain!(["--start-no-unused-arguments".into()], flags, ["--end-no-unused-arguments".into()])
}

/// The digits after the first `marker` in a program's output.
pub fn number_after(marker: &str, output: &[u8]) -> Option<u32> {
    let text = String::from_utf8_lossy(output);
    text.split_once(marker)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
