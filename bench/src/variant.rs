//! The builds of a kernel that are timed against each other.

use std::fmt;
use std::path::PathBuf;

use clap::ValueEnum;
use strum::Display;

use crate::data::Agreement;
use crate::kernel::{Kernel, Suite, source_path};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, ValueEnum)]
pub enum Language {
    C,
    Rust,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, ValueEnum)]
pub enum Variant {
    /// The checked source, from clang or rustc alone
    #[strum(to_string = "plain")]
    Plain,
    /// The check-free twin, from clang or rustc alone
    #[strum(to_string = "unchecked")]
    Unchecked,
    /// The check-free twin in C, with Polly's defaults
    Polly,
    /// The check-free twin in C, with the Polly options that do best
    #[strum(to_string = "tuned Polly")]
    TunedPolly,
    /// The library call
    #[strum(to_string = "OpenBLAS")]
    Openblas,
    /// The checked source, with the plugin
    #[strum(to_string = "polyguard")]
    Polyguard,
    /// The checked source, with the plugin and its option `threads`
    #[strum(to_string = "threads")]
    Threads,
    /// The checked source, with the plugin and no target flags. Beside it, no build fuses
    #[strum(to_string = "portable")]
    Portable,
    /// Never timed: it only supplies the expected output.
    #[strum(to_string = "reference")]
    #[value(skip)]
    Reference,
}

impl Variant {
    pub fn is_polly(self) -> bool {
        matches!(self, Variant::Polly | Variant::TunedPolly)
    }

    pub fn uses_plugin(self) -> bool {
        matches!(self, Variant::Polyguard | Variant::Threads | Variant::Portable)
    }

    /// Whether the kernel's languages share one build of this variant, in C.
    pub fn is_shared(self) -> bool {
        self.is_polly() || self == Variant::Openblas
    }

    /// The build of this variant that a kernel in `language` is compared with.
    pub fn build(self, language: Language) -> Build {
        Build { language: if self.is_shared() { Language::C } else { language }, variant: self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Build {
    pub language: Language,
    pub variant: Variant,
}

impl Build {
    /// What stands in for a Polly build that is of no use.
    pub const PLAIN_TWIN: Self = Self { language: Language::C, variant: Variant::Unchecked };

    /// The file that this build compiles, or `None` if the kernel has no such build.
    pub fn source(self, kernel: &Kernel) -> Option<PathBuf> {
        match (self.variant, self.language) {
            (Variant::Openblas, _) => kernel.blas.map(|blas| source_path(blas.file)),
            (Variant::Reference, _) => kernel.reference.map(source_path),
            // Only the second tier is written over the `Slice` of checks.rs.
            (Variant::Unchecked, Language::Rust) if kernel.suite != Some(Suite::SecondTier) => None,
            (_, Language::C) => Some(source_path(kernel.stem).with_extension("c")),
            (_, Language::Rust) => Some(source_path(kernel.stem).with_extension("rs")),
        }
    }

    /// The build whose output this one must match.
    pub fn oracle(self, kernel: &Kernel) -> Build {
        let variant = if kernel.reference.is_some() { Variant::Reference } else { Variant::Plain };
        variant.build(self.language)
    }

    /// How closely it must match, if at all.
    pub fn agreement(self, kernel: &Kernel) -> Option<Agreement> {
        match self.variant {
            Variant::Openblas => kernel.blas?.comparable.then_some(Agreement::WithinTolerance),
            Variant::Polly | Variant::TunedPolly => Some(Agreement::WithinTolerance),
            _ => Some(Agreement::BitForBit),
        }
    }
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} in {}", self.variant, self.language)
    }
}
