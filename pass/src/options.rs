//! The pass's options, as `polyguard<a;b>` and `POLYGUARD_OPTIONS` spell them.

use std::fmt;
use std::num::NonZero;

use itertools::Itertools;
use wildmatch::WildMatch;

use crate::target::Level;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Fast paths never allocate.
    pub no_heap: bool,
    /// Guards ask for no least amount of work.
    pub no_threshold: bool,
    /// The compiler describes each nest on standard error, as `print<polyguard>` does.
    pub print: bool,
    /// Cache blocks are tiny, so that small inputs reach every edge.
    pub small_tiles: bool,
    /// The program counts each guard's decisions, and prints the counts when it exits.
    pub stats: bool,
    /// Heavy loops run on the threads of the OpenMP runtime.
    pub threads: bool,
    /// The program prints each decision of a guard.
    pub trace: bool,
}

type Field = fn(&mut Options) -> &mut bool;

const NAMES: [(&str, Field); 7] = [
    ("no-heap", |options| &mut options.no_heap),
    ("no-threshold", |options| &mut options.no_threshold),
    ("print", |options| &mut options.print),
    ("small-tiles", |options| &mut options.small_tiles),
    ("stats", |options| &mut options.stats),
    ("threads", |options| &mut options.threads),
    ("trace", |options| &mut options.trace),
];

/// The options, and the functions that they are for.
#[derive(Debug, PartialEq)]
pub struct Settings {
    pub options: Options,
    /// The newest CPU to make versions for.
    pub newest: Option<Level>,
    /// The threads that plan a module. `None` for one on each core.
    pub jobs: Option<NonZero<usize>>,
    include: Vec<WildMatch>,
    exclude: Vec<WildMatch>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct UnknownOption {
    word: String,
    pub is_in_environment: bool,
}

const VARIABLE: &str = "POLYGUARD_OPTIONS";

impl fmt::Display for UnknownOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_in_environment {
            write!(f, "{VARIABLE}: ")?;
        }
        let valid = NAMES.iter().map(|(name, _)| name).join(", ");
        write!(
            f,
            "unknown option {:?}; separate options with ';' and choose from {valid}, include=GLOB, exclude=GLOB, \
             versions=none|v3|v4, jobs=N",
            self.word
        )
    }
}

impl Settings {
    /// The options in `text`, and those in `POLYGUARD_OPTIONS`.
    pub fn with_environment(text: &str) -> Result<Self, UnknownOption> {
        let environment = std::env::var_os(VARIABLE).unwrap_or_default();
        Self::from(Options::default())
            .with(text)?
            .with(&environment.to_string_lossy())
            .map_err(|error| UnknownOption { is_in_environment: true, ..error })
    }

    fn with(mut self, text: &str) -> Result<Self, UnknownOption> {
        for word in text.split(';').map(str::trim).filter(|word| !word.is_empty()) {
            match (word.split_once('='), NAMES.iter().find(|(name, _)| *name == word)) {
                (Some(("include", glob)), _) => self.include.push(WildMatch::new(glob)),
                (Some(("exclude", glob)), _) => self.exclude.push(WildMatch::new(glob)),
                (Some(("versions", "none")), _) => self.newest = None,
                (Some(("versions", "v3")), _) => self.newest = self.newest.min(Some(Level::V3)),
                (Some(("versions", "v4")), _) => {}
                (Some(("jobs", count)), _) if let Ok(count) = count.parse() => self.jobs = Some(count),
                (_, Some((_, field))) => *field(&mut self.options) = true,
                _ => return Err(UnknownOption { word: word.into(), is_in_environment: false }),
            }
        }
        Ok(self)
    }

    /// Whether the pass is to look at the function with this symbol.
    pub fn admits(&self, symbol: &str) -> bool {
        let matches = |globs: &[WildMatch]| globs.iter().any(|glob| polyguard_report::is_named(symbol, glob));
        (self.include.is_empty() || matches(&self.include)) && !matches(&self.exclude)
    }
}

impl From<Options> for Settings {
    fn from(options: Options) -> Self {
        Settings { options, newest: Some(Level::V4), jobs: None, include: Vec::new(), exclude: Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use pretty_assertions::assert_eq;

    use super::*;

    fn parse(text: &str) -> Result<Settings, UnknownOption> {
        Settings::from(Options::default()).with(text)
    }

    #[test]
    fn spaces_and_empty_words_are_ignored() {
        assert_eq!(
            parse(" trace; ;no-heap;"),
            Ok(Options { trace: true, no_heap: true, ..Options::default() }.into())
        );
    }

    #[test]
    fn an_unknown_option_lists_the_valid_ones() {
        insta::assert_snapshot!(
            parse("trace,stats").unwrap_err(),
            @r#"unknown option "trace,stats"; separate options with ';' and choose from no-heap, no-threshold, print, small-tiles, stats, threads, trace, include=GLOB, exclude=GLOB, versions=none|v3|v4, jobs=N"#
        );
    }

    #[test]
    fn the_lowest_limit_on_versions_holds() {
        let newest = |text| parse(text).unwrap().newest;
        assert_eq!(
            ["", "versions=v3;versions=v4", "versions=none;versions=v3"].map(newest),
            [Some(Level::V4), Some(Level::V3), None]
        );
        assert!(["versions=v2", "jobs=0", "jobs=many"].iter().all(|text| parse(text).is_err()));
    }

    #[test]
    fn an_exclusion_beats_an_inclusion() {
        let settings = parse("include=ge*;include=lu;exclude=gemv").unwrap();
        assert_eq!(
            ["gemm", "gemv", "lu", "syrk"].map(|name| settings.admits(name)),
            [true, false, true, false]
        );
    }
}
