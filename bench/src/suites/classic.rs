//! The 30 computations of PolyBench.
//!
//! The large shapes are its LARGE ones, cut where one plain run would take well over a second.

use super::{BOXES, RECTANGLES, SQUARES, in_file};
use crate::argument::Argument;
use crate::argument::Type::{self, F32, F64, I8, I32};
use crate::kernel::{Kernel, Problem};

pub fn kernels() -> Vec<Kernel> {
    [products(), statistics(), solvers(), vectors(), stencils(), sweeps(), dynamic()].concat()
}

/// The routines of OpenBLAS and LAPACK.
const BLAS: &str = "classic/blas.c";

fn alpha() -> Argument {
    F64.scalar(1.5)
}

fn beta() -> Argument {
    F64.scalar(1.2)
}

/// A matrix whose diagonal dominates each row and column, so that it needs no pivoting.
fn dominant(ty: Type, n: usize) -> Argument {
    ty.input(n * n).filled(move |i, random| if i % (n + 1) == 0 { n as f64 + 1.0 + random } else { random })
}

fn products() -> Vec<Kernel> {
    let two = [[4; 4], [13, 11, 9, 15], [64; 4], [150, 130, 110, 90], [1000, 4, 300, 6]];
    let three = [[4; 5], [13, 11, 9, 15, 7], [64; 5], [150, 130, 110, 90, 70], [1000, 4, 300, 6, 200]];
    let rows = [[4; 3], [7, 9, 13], [16, 16, 64], [30, 20, 50], [300, 100, 4]];
    in_file(
        "classic/products",
        [
            Kernel::new("gemm_scaled", F64, [1000, 1100, 1200], BOXES, |t, [n, m, p]| {
                Problem::new(
                    2 * n * m * p,
                    [t.output(n * m), t.input(n * p), t.input(p * m), alpha(), beta()],
                )
            })
            .in_rust()
            .with_blas(BLAS),
            Kernel::new("two_mm", F64, [480, 540, 660, 720], two, |t, [n, m, p, q]| {
                let [d, ab] = [n * q, n * m].map(|len| t.output(len));
                let [a, b, c] = [n * p, p * m, m * q].map(|len| t.input(len));
                Problem::new(2 * n * m * (p + q), [d, ab, a, b, c, alpha(), beta()])
            })
            .in_rust(),
            Kernel::new("three_mm", F64, [400, 450, 500, 550, 600], three, |t, [n, m, p, q, r]| {
                let [e, ab, cd] = [n * q, n * m, m * q].map(|len| t.output(len));
                let [a, b, c, d] = [n * p, p * m, m * r, r * q].map(|len| t.input(len));
                Problem::new(2 * m * (n * p + q * r + n * q), [e, ab, cd, a, b, c, d])
            }),
            Kernel::new("doitgen", F64, [100, 120, 160], rows, |t, [n, m, p]| {
                Problem::new(2 * n * m * p * p, [t.output(n * m * p), t.output(p), t.input(p * p)])
            }),
            Kernel::new("syrk", F64, [1200, 1000], TRIANGLES, |t, [n, m]| {
                Problem::new(n * (n + 1) * m, [t.output(n * n).triangle(), t.input(n * m), alpha(), beta()])
            })
            .in_rust()
            .with_blas(BLAS),
            Kernel::new("syr2k", F64, [960, 800], TRIANGLES, |t, [n, m]| {
                let c = t.output(n * n).triangle();
                Problem::new(2 * n * (n + 1) * m, [c, t.input(n * m), t.input(n * m), alpha(), beta()])
            }),
            Kernel::new("symm", F64, [800, 960], TRIANGLES, |t, [n, m]| {
                let a = t.input(n * n).triangle();
                Problem::new(2 * n * n * m, [t.output(n * m), a, t.input(n * m), alpha(), beta()])
            }),
            Kernel::new("trmm", F64, [800, 960], TRIANGLES, |t, [n, m]| {
                Problem::new(n * n * m, [t.output(n * m), t.input(n * n).triangle(), alpha()])
            })
            .with_blas(BLAS),
        ],
    )
}

/// Small shapes for kernels whose work grows with the square of the first extent.
const TRIANGLES: [[usize; 2]; 5] = [[4, 4], [13, 11], [64, 64], [150, 130], [500, 4]];

fn statistics() -> Vec<Kernel> {
    in_file(
        "classic/statistics",
        [
            Kernel::new("covariance", F64, [940, 800], RECTANGLES, |t, [n, m]| {
                Problem::new(n * m * (m + 3), [m * m, n * m, m].map(|len| t.output(len)))
            })
            .in_rust(),
            Kernel::new("correlation", F64, [940, 800], RECTANGLES, |t, [n, m]| {
                Problem::new(n * m * (m + 5), [m * m, n * m, m, m].map(|len| t.output(len)))
            }),
        ],
    )
}

fn solvers() -> Vec<Kernel> {
    in_file(
        "classic/solvers",
        [
            Kernel::new("lu", F64, [1500], SQUARES, |t, [n]| {
                Problem::new(2 * n * n * n / 3, [dominant(t, n).mutable()])
            })
            .in_rust()
            .with_incomparable_blas(BLAS),
            Kernel::new("cholesky", F64, [1500], SQUARES, |t, [n]| {
                Problem::new(n * n * n / 3, [dominant(t, n).mutable().triangle()])
            })
            .with_blas(BLAS),
            Kernel::new("ludcmp", F64, [1500], SQUARES, |t, [n]| {
                let a = dominant(t, n).mutable();
                Problem::new(2 * n * n * n / 3 + 2 * n * n, [a, t.output(n), t.output(n), t.input(n)])
            }),
            Kernel::new("trisolv", F64, [2000], SQUARES, |t, [n]| {
                Problem::new(n * n, [t.output(n), dominant(t, n).triangle(), t.input(n)])
            })
            .in_rust(),
            Kernel::new("durbin", F64, [2000], SQUARES, |t, [n]| {
                // Small enough for the Toeplitz matrix to be diagonally dominant.
                let r = t.input(n).filled(move |_, random| 0.4 * random / n as f64);
                Problem::new(2 * n * n, [t.output(n), t.output(n), r])
            }),
            Kernel::new("gramschmidt", F64, [800, 660], RECTANGLES, |t, [n, m]| {
                // The raised diagonal keeps the columns far from dependent, given that n >= m.
                let a = t
                    .output(n * m)
                    .filled(move |i, random| random + if i / m == i % m { m as f64 } else { 0.0 });
                Problem::new(2 * n * m * m, [a, t.output(n * m), t.output(m * m).triangle()])
            }),
        ],
    )
}

/// Not one of the 30: it is only here to be compared with OpenBLAS.
pub fn trsm() -> Vec<Kernel> {
    let trsm = Kernel::new("trsm", F64, [800, 960], TRIANGLES, |t, [n, m]| {
        Problem::new(n * n * m, [t.output(n * m), dominant(t, n).triangle()])
    });
    in_file("classic/solvers", [trsm.with_blas(BLAS)])
}

fn vectors() -> Vec<Kernel> {
    in_file(
        "classic/vectors",
        [
            Kernel::new("gesummv", F64, [1300, 1300], RECTANGLES, |t, [n, m]| {
                let [a, b, x] = [n * m, n * m, m].map(|len| t.input(len));
                Problem::new(4 * n * m, [t.output(n), t.output(n), a, b, x, alpha(), beta()])
            }),
            Kernel::new("atax", F64, [1900, 2100], RECTANGLES, |t, [n, m]| {
                Problem::new(4 * n * m, [t.output(m), t.output(n), t.input(n * m), t.input(m)])
            })
            .in_rust(),
            Kernel::new("bicg", F64, [2100, 1900], RECTANGLES, |t, [n, m]| {
                Problem::new(4 * n * m, [t.output(m), t.output(n), t.input(n * m), t.input(n), t.input(m)])
            }),
            Kernel::new("mvt", F64, [2000, 2000], RECTANGLES, |t, [n, m]| {
                Problem::new(4 * n * m, [t.output(n), t.output(m), t.input(n * m), t.input(m), t.input(n)])
            })
            .in_rust(),
            Kernel::new("gemver", F64, [2000, 2000], RECTANGLES, |t, [n, m]| {
                let [a, x, w] = [n * m, m, n].map(|len| t.output(len));
                let [u1, v1, u2, v2, y, z] = [n, m, n, m, n, m].map(|len| t.input(len));
                Problem::new(10 * n * m, [a, x, w, u1, v1, u2, v2, y, z, alpha(), beta()])
            }),
        ],
    )
}

/// The first extent is the number of steps.
fn stencils() -> Vec<Kernel> {
    let lines = [[4, 4], [5, 13], [16, 64], [20, 1000], [1000, 6]];
    let planes = [[4; 3], [5, 13, 11], [16, 64, 64], [10, 150, 130], [10, 1000, 4]];
    let spaces = [[4; 4], [5, 13, 11, 9], [8, 32, 32, 32], [4, 50, 45, 40], [4, 100, 100, 4]];
    in_file(
        "classic/stencils",
        [
            Kernel::new("jacobi_1d", F64, [500, 2000], lines, |t, [steps, n]| {
                Problem::new(6 * steps * n, [t.output(n), t.output(n)])
            }),
            Kernel::new("jacobi_2d", F64, [500, 1300, 1300], planes, |t, [steps, n, m]| {
                Problem::new(10 * steps * n * m, [t.output(n * m), t.output(n * m)])
            })
            .in_rust(),
            Kernel::new("seidel_2d", F64, [25, 2000, 2000], planes, |t, [steps, n, m]| {
                Problem::new(9 * steps * n * m, [t.output(n * m)])
            })
            .in_rust(),
            Kernel::new("heat_3d", F64, [250, 120, 120, 120], spaces, |t, [steps, n, m, p]| {
                Problem::new(30 * steps * n * m * p, [t.output(n * m * p), t.output(n * m * p)])
            }),
            Kernel::new("fdtd_2d", F64, [500, 1000, 1200], planes, |t, [steps, n, m]| {
                let field = || t.output(n * m);
                Problem::new(11 * steps * n * m, [field(), field(), field(), t.input(steps)])
            }),
        ],
    )
}

fn sweeps() -> Vec<Kernel> {
    let squares = [[4, 4], [5, 13], [8, 64], [4, 150], [1000, 6]];
    in_file(
        "classic/sweeps",
        [
            Kernel::new("adi", F64, [40, 1000], squares, |t, [steps, n]| {
                Problem::new(26 * steps * n * n, [n * n; 4].map(|len| t.output(len)))
            }),
            Kernel::new("deriche", F32, [4096, 2160], RECTANGLES, |t, [n, m]| {
                let image = || t.output(n * m);
                Problem::new(
                    30 * n * m,
                    [image(), image(), image(), t.input(n * m).within(0..1), t.scalar(0.25)],
                )
            }),
        ],
    )
}

fn dynamic() -> Vec<Kernel> {
    in_file(
        "classic/dynamic",
        [
            Kernel::new("floyd_warshall", I32, [800], SQUARES, |t, [n]| {
                Problem::new(2 * n * n * n, [t.output(n * n).within(1..1000)])
            })
            .in_rust(),
            Kernel::new("nussinov", I32, [1500], SQUARES, |t, [n]| {
                Problem::new(n * n * n / 3, [t.output(n * n).zeroed().triangle(), I8.input(n).within(0..4)])
            }),
        ],
    )
}
