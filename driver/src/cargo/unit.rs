//! Reads the few facts that the command needs from the flags of one run of rustc or Cargo.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Result, bail};

pub struct Unit {
    words: Vec<String>,
}

impl Unit {
    pub fn new(flags: &[OsString]) -> Self {
        let mut words = Vec::new();
        for flag in flags.iter().map(|flag| flag.to_string_lossy()) {
            // Cargo moves a long command line into a file.
            match flag.strip_prefix('@').and_then(|file| fs::read_to_string(file).ok()) {
                Some(lines) => words.extend(lines.lines().map(String::from)),
                None => words.push(flag.into_owned()),
            }
        }
        Self { words }
    }

    pub fn has(&self, flag: &str) -> bool {
        self.words.iter().any(|word| word == flag)
    }

    /// The values of `--flag value` and `--flag=value`, or of `-F value` and `-Fvalue`.
    fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.words.iter().enumerate().filter_map(move |(index, word)| match word.strip_prefix(flag)? {
            "" => self.words.get(index + 1).map(String::as_str),
            value if flag.starts_with("--") => value.strip_prefix('='),
            value => Some(value),
        })
    }

    /// The values of `-C name=value`. A bare `-C name` gives an empty one.
    fn codegen<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.values("-C").chain(self.values("--codegen")).filter_map(move |option| {
            let (key, value) = option.split_once('=').unwrap_or((option, ""));
            (key.replace('_', "-") == name).then_some(value)
        })
    }

    pub fn crate_name(&self) -> Option<&str> {
        self.values("--crate-name").last()
    }

    pub fn edition(&self) -> Option<&str> {
        self.values("--edition").last()
    }

    pub fn profile(&self) -> Option<&str> {
        self.values("--profile").last()
    }

    /// False under `cargo check`.
    pub fn emits_code(&self) -> bool {
        self.values("--emit").flat_map(|kinds| kinds.split(',')).any(|kind| kind == "link")
    }

    pub fn level(&self) -> &str {
        self.codegen("opt-level").last().unwrap_or(if self.has("-O") { "3" } else { "0" })
    }

    /// Whether the pass runs at this level.
    pub fn is_optimised(&self) -> bool {
        matches!(self.level(), "2" | "3")
    }

    /// Whether it is a part of the product, and not a test, a build script or a macro.
    pub fn is_product(&self) -> bool {
        self.values("--crate-type").any(|kind| kind != "proc-macro")
            && self.crate_name().is_some_and(|name| !name.starts_with("build_script_"))
    }

    /// If the linker optimises this unit, what must precede a flag for it to reach the linker.
    pub fn linker_prefix(&self) -> Result<Option<&'static [&'static str]>> {
        // Under `lto`, Cargo gives the same flag to libraries, and rustc optimises them later itself.
        let links = self.has("--test")
            || self.values("--crate-type").any(|kind| !kind.ends_with("lib") || kind.ends_with("dylib"));
        let defers = self
            .codegen("linker-plugin-lto")
            .last()
            .is_some_and(|v| !["n", "no", "off", "false"].contains(&v));
        if !(links && defers) {
            return Ok(None);
        }
        let is_lld = |linker: &str| {
            Path::new(linker).file_name().is_some_and(|name| name.to_string_lossy().contains("lld"))
        };
        if self.codegen("linker").last().is_some_and(is_lld) {
            return Ok(Some(&[]));
        }
        let link_flags =
            self.codegen("link-arg").chain(self.codegen("link-args").flat_map(str::split_whitespace));
        match link_flags.filter_map(|flag| flag.strip_prefix("-fuse-ld=")).last() {
            Some(linker) if !is_lld(linker) => bail!(
                "under -Clinker-plugin-lto the pass runs in the linker, and `{linker}` cannot load it; \
                 use -Clink-arg=-fuse-ld=lld"
            ),
            _ => Ok(Some(&["-Xlinker"])),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit(flags: &str) -> Unit {
        Unit::new(&flags.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn the_last_level_counts() {
        let levels =
            ["-C opt-level=3", "-C opt-level=3 -Copt-level=s", "-C opt-level=1 -Copt_level=2", "-O", "-g"];
        assert_eq!(levels.map(|flags| unit(flags).is_optimised()), [true, false, true, true, false]);
    }

    #[test]
    fn only_a_unit_that_links_needs_lld() {
        let prefix = |kind| {
            unit(&format!("--crate-type {kind} -Clinker-plugin-lto -Clink-arg=-fuse-ld=gold")).linker_prefix()
        };
        assert_eq!(prefix("lib").unwrap(), None);
        assert!(prefix("cdylib").unwrap_err().to_string().contains("`gold` cannot load it"));
    }
}
