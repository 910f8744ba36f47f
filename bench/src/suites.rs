//! The table of kernels, with a module for each suite.

mod classic;
mod gemm;
mod other;
mod second_tier;

use crate::kernel::{Kernel, Suite};

pub fn all() -> Vec<Kernel> {
    let in_suite = |suite, kernels: Vec<Kernel>| {
        kernels.into_iter().map(move |mut kernel| {
            kernel.suite = Some(suite);
            kernel.polly |= matches!(suite, Suite::Classic | Suite::Other);
            kernel
        })
    };
    in_suite(Suite::Classic, classic::kernels())
        .chain(classic::trsm())
        .chain(in_suite(Suite::Other, other::kernels()))
        .chain(in_suite(Suite::Gemm, gemm::kernels()))
        .chain(in_suite(Suite::SecondTier, second_tier::kernels()))
        .collect()
}

fn in_file(stem: &'static str, kernels: impl IntoIterator<Item = Kernel>) -> Vec<Kernel> {
    let mut kernels = Vec::from_iter(kernels);
    kernels.iter_mut().for_each(|kernel| kernel.stem = stem);
    kernels
}

// Small shapes: the least, an odd one, a power of two, one that outgrows the L1 cache, and a skinny one.
const RECTANGLES: [[usize; 2]; 5] = [[4, 4], [13, 11], [64, 64], [150, 130], [1000, 4]];
const BOXES: [[usize; 3]; 5] = [[4, 4, 4], [13, 11, 9], [64, 64, 64], [150, 130, 110], [1000, 4, 300]];
/// A square matrix has no skinny shape.
const SQUARES: [[usize; 1]; 5] = [[4], [13], [32], [128], [250]];
