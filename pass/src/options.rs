//! The pass's options, as `polyguard<a;b>` and `POLYGUARD_OPTIONS` spell them.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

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

#[derive(Debug, PartialEq, Eq)]
pub struct UnknownOption(String);

impl fmt::Display for UnknownOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let valid = NAMES.iter().map(|(name, _)| name).join(", ");
        write!(f, "unknown option {:?}; separate options with ';' and choose from {valid}", self.0)
    }
}

impl Options {
    /// The options in `text`, and those in `POLYGUARD_OPTIONS`.
    pub fn with_environment(text: &str) -> Result<Self, UnknownOption> {
        format!("{text};{}", std::env::var_os("POLYGUARD_OPTIONS").unwrap_or_default().to_string_lossy())
            .parse()
    }
}

impl FromStr for Options {
    type Err = UnknownOption;

    fn from_str(text: &str) -> Result<Self, UnknownOption> {
        let mut options = Options::default();
        for word in text.split(';').map(str::trim).filter(|word| !word.is_empty()) {
            let (_, field) =
                NAMES.iter().find(|(name, _)| *name == word).ok_or_else(|| UnknownOption(word.into()))?;
            *field(&mut options) = true;
        }
        Ok(options)
    }
}

#[cfg(test)]
mod tests {
    use pretty_assertions::assert_eq;

    use super::*;

    #[test]
    fn spaces_and_empty_words_are_ignored() {
        assert_eq!(
            " trace; ;no-heap;".parse(),
            Ok(Options { trace: true, no_heap: true, ..Options::default() })
        );
    }

    #[test]
    fn an_unknown_option_lists_the_valid_ones() {
        insta::assert_snapshot!(
            "trace,stats".parse::<Options>().unwrap_err(),
            @r#"unknown option "trace,stats"; separate options with ';' and choose from no-heap, no-threshold, print, small-tiles, stats, threads, trace"#
        );
    }
}
