//! The table of kernels.
//!
//! To add a family, add an entry to [`FAMILIES`] and a folder `kernels/<name>` with any of these files.
//! Each defines the family's functions over the element type `T`. C functions are `static`, so that only
//! the one under test is compiled, and take an array as a pointer and a length; Rust takes a slice.
//!
//! | File | Holds |
//! |---|---|
//! | `checked.c` | The kernels in C, indexing with `AT` from `checks.h`. |
//! | `checked.rs` | The kernels in safe Rust. |
//! | `blas.c` | The same computations as OpenBLAS calls. |
//! | `reference.c` | A quick route to the same bits, for kernels that are too slow to serve as their own. |

use std::fmt;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use strum::Display;

use crate::data::{Argument, Type};

pub const FAMILIES: &[Family] = &[Family {
    name: "gemm",
    functions: &[
        "gemm_ijk",
        "gemm_ikj",
        "gemm_jik",
        "gemm_jki",
        "gemm_kij",
        "gemm_kji",
        "gemm_ijk_sum",
        "gemm_jik_sum",
        "gemm_at",
        "gemm_bt",
    ],
    types: &[Type::F32, Type::F64],
    sizes: &[200, 333, 512, 777, 1111, 2000],
    degree: 3,
    arguments: |ty, n| {
        let size = || Argument::scalar(Type::Usize, n as f64);
        let matrix = || Argument::array(ty, n * n);
        vec![matrix().mutable(), matrix(), matrix(), size(), size(), size()]
    },
}];

/// Functions that share their source files and their signature.
pub struct Family {
    pub name: &'static str,
    pub functions: &'static [&'static str],
    /// What `T` may be.
    pub types: &'static [Type],
    pub sizes: &'static [usize],
    /// The work grows as the size to this power.
    pub degree: i32,
    /// The arguments for a `T` and a size. Their number, types and passing must not depend on the size.
    pub arguments: fn(Type, usize) -> Vec<Argument>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Display, ValueEnum)]
pub enum Language {
    C,
    Rust,
}

/// One function, in one language, over one element type.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub family: &'static Family,
    pub function: &'static str,
    pub language: Language,
    pub ty: Type,
}

impl Kernel {
    pub fn arguments(&self, size: usize) -> Vec<Argument> {
        (self.family.arguments)(self.ty, size)
    }

    /// The family's source file of this name, if it has one.
    pub fn file(&self, name: &str) -> Option<PathBuf> {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels").join(self.family.name).join(name);
        path.exists().then_some(path)
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {} {}", self.function, self.language, self.ty)
    }
}
