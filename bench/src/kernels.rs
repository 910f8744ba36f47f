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
use crate::variant::Variant;

pub const FAMILIES: &[Family] = &[GEMM, SPMV, HISTOGRAM, BUTTERFLIES, SEARCH];

const GEMM: Family = Family {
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
    peers: &[Variant::Polly, Variant::TunedPolly, Variant::Openblas],
    arguments: |ty, n| {
        let matrix = || Argument::array(ty, n * n);
        vec![matrix().mutable(), matrix(), matrix(), size(n), size(n), size(n)]
    },
};

// The second tier: loops that keep their order, and can only lose checks.

const SPMV: Family = second_tier(&["spmv"], &[Type::F64], |ty, n| {
    const PER_ROW: usize = 16;
    let rows = n / PER_ROW;
    let starts = Argument::array(Type::Usize, rows + 1).filled(|row, _| (row * PER_ROW) as f64);
    let columns = Argument::array(Type::Usize, n).filled(move |_, random| below(rows, random));
    let vector = || Argument::array(ty, rows);
    vec![vector().mutable(), starts, columns, Argument::array(ty, n), vector(), size(rows)]
});

const HISTOGRAM: Family = second_tier(&["histogram"], &[Type::U8], |ty, n| {
    let bins = Argument::array(Type::I32, 256).filled(|_, _| 0.0).mutable();
    let image = Argument::array(ty, n).filled(|_, random| below(256, random));
    vec![bins, image, size(n / ROW), size(ROW)]
});

const BUTTERFLIES: Family = second_tier(&["butterflies"], &[Type::F32, Type::F64], |ty, n| {
    let signal = || Argument::array(ty, n).mutable();
    let twiddles = || Argument::array(ty, ROW);
    vec![signal(), signal(), twiddles(), twiddles(), size(n / (2 * ROW)), size(ROW)]
});

const SEARCH: Family = second_tier(&["search"], &[Type::I32], |ty, n| {
    let place = n / 8 * 7;
    let grid =
        Argument::array(ty, n).filled(move |i, random| if i == place { -1.0 } else { below(1000, random) });
    let found = Argument::array(Type::Usize, 1).filled(|_, _| 0.0).mutable();
    vec![found, grid, size(n / ROW), size(ROW), Argument::scalar(ty, -1.0)]
});

/// The trip count of the second tier's dense inner loops.
const ROW: usize = 256;

/// A family of one function, whose size is its number of elements.
const fn second_tier(
    functions: &'static [&'static str; 1],
    types: &'static [Type],
    arguments: fn(Type, usize) -> Vec<Argument>,
) -> Family {
    let sizes = &[1 << 14, 1 << 17, 1 << 20];
    Family { name: functions[0], functions, types, sizes, degree: 1, peers: &[Variant::Unchecked], arguments }
}

fn size(n: usize) -> Argument {
    Argument::scalar(Type::Usize, n as f64)
}

/// Maps a random number in `-1.0..1.0` to an integer in `0..bound`.
fn below(bound: usize, random: f64) -> f64 {
    ((random + 1.0) / 2.0 * bound as f64).floor()
}

/// Functions that share their source files and their signature.
pub struct Family {
    pub name: &'static str,
    pub functions: &'static [&'static str],
    /// What `T` may be.
    pub types: &'static [Type],
    pub sizes: &'static [usize],
    /// The work grows as the size to this power.
    pub degree: i32,
    /// What is timed by default, besides the plain and polyguard builds.
    pub peers: &'static [Variant],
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
