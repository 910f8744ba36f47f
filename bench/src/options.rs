//! The command line, and the kernels, sizes and variants that it selects.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use itertools::{Itertools, iproduct};

use crate::data::Type;
use crate::kernels::{FAMILIES, Kernel, Language};
use crate::variant::Variant;

/// Times polyguard beside its peers. Each filter is a comma-separated list.
#[derive(Parser)]
pub struct Options {
    /// Kernels (gemm_ijk) or families of kernels (gemm) [default: all]
    #[arg(short, long, value_delimiter = ',')]
    kernels: Vec<String>,

    /// Source languages [default: all]
    #[arg(short, long, value_delimiter = ',')]
    languages: Vec<Language>,

    /// Element types [default: all that a kernel supports]
    #[arg(short, long, value_delimiter = ',')]
    types: Vec<Type>,

    /// Problem sizes [default: each kernel's own]
    #[arg(short, long, value_delimiter = ',')]
    sizes: Vec<usize>,

    /// Builds to time [default: plain, polyguard and each family's peers, with Polly on its first kernel only]
    #[arg(short, long, value_delimiter = ',')]
    variants: Vec<Variant>,

    /// The CPU to compile for. OpenBLAS chooses its own
    #[arg(long, default_value = "native")]
    pub march: String,

    /// The least number of timed runs of each build
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    pub runs: u32,

    /// Drop the plain, unchecked and Polly builds at sizes where one run would take longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 0.5)]
    pub patience: f64,

    /// The pass plugin
    #[arg(long, default_value = "target/release/libpolyguard.so")]
    pub plugin: PathBuf,

    /// Where compiled kernels are kept between runs
    #[arg(long, default_value = "target/bench")]
    pub cache: PathBuf,
}

/// An empty filter admits everything.
fn admits<T: PartialEq>(filter: &[T], value: &T) -> bool {
    filter.is_empty() || filter.contains(value)
}

impl Options {
    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        let names = FAMILIES.iter().flat_map(|family| [&family.name].into_iter().chain(family.functions));
        let names = names.copied().unique().collect_vec();
        for name in &self.kernels {
            ensure!(names.contains(&name.as_str()), "no kernel `{name}`; choose from {}", names.join(", "));
        }
        let named = |name: &str| admits(&self.kernels, &name.to_owned());
        Ok(FAMILIES
            .iter()
            .flat_map(|family| {
                iproduct!(Language::value_variants(), family.functions, family.types)
                    .map(move |(&language, &function, &ty)| Kernel { family, function, language, ty })
            })
            .filter(|kernel| named(kernel.function) || named(kernel.family.name))
            .filter(|kernel| admits(&self.languages, &kernel.language) && admits(&self.types, &kernel.ty))
            .filter(|kernel| !self.variants(kernel).is_empty())
            .collect())
    }

    /// In ascending order, so that each size's times predict the next's.
    pub fn sizes(&self, kernel: &Kernel) -> Vec<usize> {
        let sizes = if self.sizes.is_empty() { kernel.family.sizes } else { &self.sizes };
        sizes.iter().copied().sorted().dedup().collect()
    }

    pub fn variants(&self, kernel: &Kernel) -> Vec<Variant> {
        let is_default = |variant: &Variant| match variant {
            Variant::Plain | Variant::Polyguard => true,
            // Polly takes some 20 s to compile one gemm, so it gets a sample.
            Variant::Polly | Variant::TunedPolly if kernel.function != kernel.family.functions[0] => false,
            _ => kernel.family.peers.contains(variant),
        };
        Variant::value_variants()
            .iter()
            .copied()
            .filter(|variant| admits(&self.variants, variant) && variant.source(kernel).is_some())
            .filter(|variant| !self.variants.is_empty() || is_default(variant))
            .collect()
    }
}
