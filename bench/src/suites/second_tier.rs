//! Loops that keep their order, and can only lose checks.

use super::in_file;
use crate::argument::Type::{self, F32, F64, I32, U8, Usize};
use crate::kernel::{Kernel, Problem, Shape};

/// The trip count of the dense inner loops.
const ROW: usize = 256;
/// The entries in each row of the sparse matrix.
const SPARSE_ROW: usize = 16;

pub fn kernels() -> Vec<Kernel> {
    let spmv = Kernel::new("spmv", F64, [1024], [], |t, [rows]| {
        let entries = rows * SPARSE_ROW;
        let starts = Usize.input(rows + 1).filled(|row, _| (row * SPARSE_ROW) as f64);
        let columns = Usize.input(entries).within(0..rows as i64);
        Problem::new(2 * entries, [t.output(rows), starts, columns, t.input(entries), t.input(rows)])
    });
    let histogram = Kernel::new("histogram", I32, [64, ROW], [], |t, [height, width]| {
        Problem::new(height * width, [t.output(256).zeroed(), U8.input(height * width).within(0..256)])
    });
    let search = Kernel::new("search", I32, [64, ROW], [], |t, [height, width]| {
        let place = height * width / 8 * 7;
        let grid = t
            .input(height * width)
            .filled(move |i, random| if i == place { -1.0 } else { 1000.0 * random.abs() });
        Problem::new(place, [Usize.output(1).zeroed(), grid, t.scalar(-1.0)])
    });
    in_file("second_tier", [spmv, histogram, butterflies(F32), butterflies(F64), search].map(at_three_sizes))
}

fn butterflies(ty: Type) -> Kernel {
    let mut kernel = Kernel::new("butterflies", ty, [32, ROW], [], |t, [groups, half]| {
        let signal = || t.output(2 * groups * half);
        Problem::new(10 * groups * half, [signal(), signal(), t.input(half), t.input(half)])
    });
    kernel.generic = true;
    kernel
}

/// Grows the first extent, from 2^14 elements to 2^17 and 2^20.
fn at_three_sizes(mut kernel: Kernel) -> Kernel {
    let Shape(least) = &kernel.large[0];
    kernel.large = [1, 8, 64].map(|factor| Shape([&[least[0] * factor], &least[1..]].concat())).into();
    kernel.in_rust()
}
