//! What the pass tells the command about each function, and `polyguard explain --json` tells tools.
//!
//! If [`FOLDER_VARIABLE`] names a folder, the pass writes one [`Function`] as JSON into a new file
//! there for each function that has a loop. Files, unlike remarks, survive every host and any number
//! of threads. `docs/explain.md` describes the fields.

use serde::{Deserialize, Serialize};

pub const FOLDER_VARIABLE: &str = "POLYGUARD_REPORT";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    pub symbol: String,
    /// As the source has it; see [`source_name`].
    pub name: String,
    /// The control-flow graph before any change. The first block is the entry.
    pub blocks: Vec<Block>,
    /// In program order. The inner nests of one that is refused follow it.
    pub nests: Vec<Nest>,
}

/// An index into [`Function::blocks`].
pub type BlockIndex = usize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub name: String,
    pub location: Option<Location>,
    pub successors: Vec<BlockIndex>,
}

/// A place in the user's own source, where inlined library code has one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The compiler's folder, joined with the name that it was given.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, or 0 if unknown. clang counts bytes, and rustc counts characters.
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Nest {
    /// Where each loop starts, the outermost first. Loops without debug information are left out.
    pub loops: Vec<Location>,
    /// Levels of loops.
    pub depth: usize,
    /// The region, with its header first.
    pub blocks: Vec<BlockIndex>,
    /// The edges into dead ends.
    pub checks: Vec<Check>,
    pub outcome: Outcome,
    /// The fast path runs if all of these hold. Empty if it always runs, or if there is none.
    pub guard: Vec<Test>,
    /// Why the nest is refused, or else why it keeps its order or some checks.
    pub obstacles: Vec<Obstacle>,
    /// What a new order uses, such as `register tiles`.
    pub techniques: Vec<String>,
    /// The newer CPUs that it is also planned for, such as `x86-64-v3`.
    pub versions: Vec<String>,
    /// The model of a rescheduled nest, as lines of C-like text.
    pub statements: String,
    /// The fast path of a rescheduled nest, as lines of C-like text.
    pub schedule: String,
    /// For a nest of two levels that has a model.
    pub space: Option<Space>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Rescheduled,
    ChecksRemoved,
    Refused,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub location: Option<Location>,
    pub from: BlockIndex,
    /// The first block of the dead end.
    pub to: BlockIndex,
    /// The fast path does not have it.
    pub removed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// `work`, `bounds`, `wrap`, `shape` or `overlap`.
    pub kind: String,
    /// C-like text in the source's names.
    pub condition: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Obstacle {
    /// Names an entry of `docs/limits.md`, such as `data-dependent`.
    pub code: String,
    pub reason: String,
    /// How to remove the obstacle. `None` if there is nothing to do.
    pub advice: Option<String>,
    /// Of the instruction at fault, if one is.
    pub location: Option<Location>,
}

/// The iterations of a nest of two levels, for small sizes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Space {
    /// The outer and the inner counter. Each goes up by one, whatever its loop's step.
    pub axes: [String; 2],
    /// The sizes that the picture takes.
    pub sizes: Vec<(String, i64)>,
    pub points: Vec<Point>,
    /// Pairs of indices into `points`, of which the first must run first. Implied pairs are left out.
    pub dependences: Vec<[usize; 2]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Point {
    /// The values of the outer and the inner counter.
    pub at: [i64; 2],
    /// Tiles are numbered from 0 in the order in which they start. They have the shape and the order
    /// of the real ones, and may be smaller. `None` if the nest keeps its order.
    pub tile: Option<usize>,
}

/// A symbol of Rust or C++ as a path, without hash, parameters or result. Any other as it is.
pub fn source_name(symbol: &str) -> String {
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        return format!("{rust:#}");
    }
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    // The demangler would read a C name such as `f` as a type.
    let cpp = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    cpp.and_then(|cpp| cpp.demangle_with_options(&options).ok()).unwrap_or_else(|| symbol.into())
}

/// Whether a glob matches a symbol, its name in the source, or the end of that name from a `::` on.
/// Generic arguments may be left out.
pub fn is_named(symbol: &str, glob: &wildmatch::WildMatch) -> bool {
    let name = source_name(symbol);
    let generic =
        name.find('<').filter(|_| name.ends_with('>')).map(|start| name[..start].trim_end_matches("::"));
    let is_match = |name: &str| {
        glob.matches(name) || name.match_indices("::").any(|(start, _)| glob.matches(&name[start + 2..]))
    };
    glob.matches(symbol) || is_match(&name) || generic.is_some_and(is_match)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_read_as_in_the_source() {
        let names = ["_ZN4demo4gemm17h0123456789abcdefE", "_ZN2la4gemmIdEEvPT_l", "f"].map(source_name);
        assert_eq!(names, ["demo::gemm", "la::gemm<double>", "f"]);
    }

    #[test]
    fn a_glob_may_leave_out_modules_and_generic_arguments() {
        let globs = ["gemm", "la::gemm", "la::*", "gemm<double>", "_ZN2la*", "gem", "emm", "la"];
        let matches = globs.map(|glob| is_named("_ZN2la4gemmIdEEvPT_l", &wildmatch::WildMatch::new(glob)));
        assert_eq!(matches, [true, true, true, true, true, false, false, false]);
    }
}
