//! The ways in which people write a matrix product.

use itertools::iproduct;

use super::in_file;
use crate::argument::Type::{F32, F64};
use crate::kernel::{Kernel, Problem, Shape};

const NAMES: [&str; 10] = [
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
];
const SIZES: [usize; 6] = [200, 333, 512, 777, 1111, 2000];

pub fn kernels() -> Vec<Kernel> {
    let kernels = iproduct!(NAMES, [F32, F64]).map(|(name, ty)| {
        let mut kernel = Kernel::new(name, ty, [SIZES[0]; 3], [], |t, [n, m, p]| {
            Problem::new(2 * n * m * p, [t.output(n * m), t.input(n * p), t.input(p * m)])
        });
        kernel.generic = true;
        kernel.large = SIZES.map(|n| Shape(vec![n; 3])).into();
        kernel.reference = Some("gemm/reference.c");
        // Polly takes some 20 s to compile one gemm, so it gets a sample.
        kernel.polly = name == NAMES[0];
        kernel.in_rust().with_blas("gemm/blas.c")
    });
    in_file("gemm/checked", kernels)
}
