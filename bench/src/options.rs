//! The command line, and the kernels, shapes and builds that it selects.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use itertools::{Itertools, iproduct};

use crate::argument::Type;
use crate::kernel::{Kernel, Shape, Suite};
use crate::suites;
use crate::variant::{Build, Language, Variant};

/// Times polyguard beside its peers. Each filter is a comma-separated list.
#[derive(Parser)]
pub struct Options {
    /// Kernels (syrk), source files (classic/stencils) or suites (classic, other, gemm, second-tier) [default: all]
    #[arg(short, long, value_delimiter = ',')]
    kernels: Vec<String>,

    /// Source languages [default: all]
    #[arg(short, long, value_delimiter = ',')]
    languages: Vec<Language>,

    /// Types of arithmetic [default: all]
    #[arg(short, long, value_delimiter = ',')]
    types: Vec<Type>,

    /// `large`, `small`, extents (100x4x30), or one number for every extent
    #[arg(short, long, value_delimiter = ',', default_value = "large,small")]
    sizes: Vec<Sizes>,

    /// Builds to time [default: plain, polyguard and each kernel's peers]
    #[arg(short, long, value_delimiter = ',')]
    variants: Vec<Variant>,

    /// The CPU to compile for. OpenBLAS chooses its own
    #[arg(long, default_value = "native")]
    pub march: String,

    /// The least number of timed runs of each build [default: 3, or 1 if a run takes over 0.3 s]
    #[arg(long)]
    pub runs: Option<NonZero<u32>>,

    /// In the gemm suite, drop the plain, unchecked and Polly builds at sizes where a run would take longer
    #[arg(long, value_name = "SECONDS", default_value_t = 0.5)]
    pub patience: f64,

    /// Fill the cache, and run nothing
    #[arg(long)]
    pub compile_only: bool,

    /// Where to draw the speed over Polly, as SVG [default: speed.svg in the cache]
    #[arg(long, value_name = "PATH")]
    pub chart: Option<PathBuf>,

    /// The pass plugin
    #[arg(long, default_value = "target/release/libpolyguard.so")]
    pub plugin: PathBuf,

    /// Where compiled kernels are kept between runs
    #[arg(long, default_value = "target/bench")]
    pub cache: PathBuf,
}

#[derive(Clone)]
enum Sizes {
    Large,
    Small,
    Extents(Vec<usize>),
}

impl FromStr for Sizes {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text {
            "large" => Sizes::Large,
            "small" => Sizes::Small,
            _ => {
                let extents = text.split('x').map(|extent| extent.parse().map(NonZero::get)).try_collect();
                Sizes::Extents(extents.context("expected `large`, `small` or positive extents")?)
            }
        })
    }
}

/// One shape of a kernel, and the builds to time there.
pub struct Trial {
    pub shape: Shape,
    /// Small shapes are only for the comparison with the plain build.
    pub small: bool,
    pub builds: BTreeSet<Build>,
}

/// An empty filter admits everything.
fn admits<T: PartialEq>(filter: &[T], value: &T) -> bool {
    filter.is_empty() || filter.contains(value)
}

/// All that `-k` may call a kernel.
fn names(kernel: &Kernel) -> impl Iterator<Item = String> {
    kernel.suite.map(|suite| suite.to_string()).into_iter().chain([kernel.stem.into(), kernel.name.into()])
}

impl Options {
    /// Baseline x86-64 does not fuse, so its equals in speed and in output may not.
    pub fn may_fuse(&self) -> bool {
        !self.variants.contains(&Variant::Portable)
    }

    /// The selected kernels, each with at least one trial.
    pub fn plan(&self) -> Result<Vec<(Kernel, Vec<Trial>)>> {
        let kernels = suites::all();
        let known = kernels.iter().flat_map(names).unique().collect_vec();
        for name in &self.kernels {
            ensure!(known.contains(name), "no kernel `{name}`; choose from {}", known.join(", "));
        }
        let mut plan = Vec::new();
        for kernel in kernels {
            if names(&kernel).any(|name| admits(&self.kernels, &name)) && admits(&self.types, &kernel.ty) {
                let trials = self.trials(&kernel)?;
                plan.extend((!trials.is_empty()).then_some((kernel, trials)));
            }
        }
        ensure!(!plan.is_empty(), "no kernel matches these filters");
        Ok(plan)
    }

    fn trials(&self, kernel: &Kernel) -> Result<Vec<Trial>> {
        let mut trials = Vec::new();
        for sizes in &self.sizes {
            let shapes = match sizes {
                Sizes::Large => kernel.large.clone(),
                Sizes::Small => kernel.small.clone(),
                Sizes::Extents(extents) if extents.len() == 1 => vec![Shape(extents.repeat(kernel.rank()))],
                Sizes::Extents(extents) => {
                    ensure!(extents.len() == kernel.rank(), "{kernel} has shapes like {}", kernel.large[0]);
                    vec![Shape(extents.clone())]
                }
            };
            let small = matches!(sizes, Sizes::Small);
            trials.extend(shapes.into_iter().map(|shape| Trial {
                shape,
                small,
                builds: self.builds(kernel, small),
            }));
        }
        trials.retain(|trial| !trial.builds.is_empty());
        Ok(trials)
    }

    fn builds(&self, kernel: &Kernel, small: bool) -> BTreeSet<Build> {
        let is_default = |variant| match variant {
            Variant::Plain | Variant::Polyguard | Variant::Openblas => true,
            Variant::Polly | Variant::TunedPolly => kernel.polly,
            Variant::Unchecked => kernel.suite == Some(Suite::SecondTier),
            Variant::Threads | Variant::Portable | Variant::Reference => false,
        };
        let variants = Variant::value_variants()
            .iter()
            .filter(|&&variant| {
                if self.variants.is_empty() { is_default(variant) } else { self.variants.contains(&variant) }
            })
            .filter(|&&variant| !small || variant == Variant::Plain || variant.uses_plugin());
        let languages = kernel.languages.iter().filter(|language| admits(&self.languages, language));
        iproduct!(languages, variants)
            .map(|(&language, variant)| variant.build(language))
            .filter(|build| build.source(kernel).is_some())
            .collect()
    }
}
