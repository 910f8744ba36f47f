//! The builds of a kernel that are timed against each other.

use std::path::PathBuf;

use clap::ValueEnum;
use strum::Display;

use crate::data::Agreement;
use crate::kernels::{Kernel, Language};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, ValueEnum)]
pub enum Variant {
    /// The checked source, from clang or rustc alone
    #[strum(to_string = "plain")]
    Plain,
    /// The check-free twin of the C source, from clang alone
    #[strum(to_string = "unchecked")]
    Unchecked,
    /// The check-free twin, with Polly's defaults
    Polly,
    /// The check-free twin, with the Polly options that do best
    #[strum(to_string = "tuned Polly")]
    TunedPolly,
    /// The library call
    #[strum(to_string = "OpenBLAS")]
    Openblas,
    /// The checked source, with the plugin
    #[strum(to_string = "polyguard")]
    Polyguard,
    /// Never timed: it only supplies the expected output.
    #[strum(to_string = "reference")]
    #[value(skip)]
    Reference,
}

impl Variant {
    /// The file that this build compiles, or `None` if the kernel has no such build.
    pub fn source(self, kernel: &Kernel) -> Option<PathBuf> {
        let checked = kernel.file(match kernel.language {
            Language::C => "checked.c",
            Language::Rust => "checked.rs",
        })?;
        match self {
            Variant::Plain | Variant::Polyguard => Some(checked),
            Variant::Polly | Variant::TunedPolly => (kernel.language == Language::C).then_some(checked),
            Variant::Unchecked => kernel.file("checked.c"),
            Variant::Openblas => kernel.file("blas.c"),
            Variant::Reference => kernel.file("reference.c").or(Some(checked)),
        }
    }

    /// How closely the output must match the reference's.
    pub fn agreement(self) -> Agreement {
        match self {
            Variant::Plain | Variant::Unchecked | Variant::Polyguard | Variant::Reference => {
                Agreement::BitForBit
            }
            Variant::Polly | Variant::TunedPolly | Variant::Openblas => Agreement::WithinTolerance,
        }
    }

    /// Whether the build may be dropped at sizes where it takes too long.
    pub fn is_slow(self) -> bool {
        matches!(self, Variant::Plain | Variant::Unchecked | Variant::Polly | Variant::TunedPolly)
    }
}
