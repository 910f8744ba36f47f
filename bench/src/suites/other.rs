//! Kernels from other fields.
//!
//! Four are contractions: `conv_layer`, `attention_scores`, `quantised_matmul` and `min_plus`.

use super::{BOXES, RECTANGLES, in_file};
use crate::argument::Argument;
use crate::argument::Type::{F32, F64, I8, I32, U8};
use crate::kernel::{Kernel, Problem};

pub fn kernels() -> Vec<Kernel> {
    [filters(), layers(), pairs(), tables()].concat()
}

fn bytes(len: usize) -> Argument {
    U8.input(len).within(0..256)
}

fn filters() -> Vec<Kernel> {
    let images = [[4, 4, 3], [13, 11, 5], [64, 64, 4], [150, 130, 7], [1000, 4, 3]];
    let signals = [[4, 4], [13, 11], [256, 64], [1500, 31], [4, 1000]];
    in_file(
        "other/filters",
        [
            Kernel::new("filter_2d", F32, [1080, 1920, 7], images, |t, [height, width, window]| {
                let image = t.input((height + window - 1) * (width + window - 1));
                let (pixels, weights) = (height * width, window * window);
                Problem::new(2 * pixels * weights, [t.output(pixels), image, t.input(weights)])
            })
            .in_rust(),
            Kernel::new("sobel", I32, [2160, 3840], RECTANGLES, |_, [height, width]| {
                let pixels = height * width;
                Problem::new(18 * pixels, [bytes(pixels).mutable(), bytes(pixels)])
            })
            .in_rust(),
            Kernel::new("fir", F32, [1_000_000, 127], signals, |t, [n, taps]| {
                Problem::new(2 * n * taps, [t.output(n), t.input(n + taps - 1), t.input(taps)])
            }),
            Kernel::new("biquads", F32, [64, 48_000], RECTANGLES, |t, [channels, n]| {
                // A section is stable if |a1| + |a2| < 1.
                let coefficients = t.input(5 * channels).filled(|_, random| 0.45 * random);
                Problem::new(9 * channels * n, [t.output(channels * n), t.input(channels * n), coefficients])
            }),
        ],
    )
}

fn layers() -> Vec<Kernel> {
    let convolutions =
        [[4, 4, 4, 4, 3], [5, 3, 13, 11, 5], [16, 16, 16, 16, 4], [24, 20, 28, 28, 3], [4, 200, 30, 4, 1]];
    let images = [[4; 3], [5, 13, 11], [16, 32, 32], [24, 55, 55], [100, 100, 4]];
    let heads = [[4; 3], [5, 13, 11], [8, 64, 64], [6, 100, 40], [500, 4, 64]];
    in_file(
        "other/layers",
        [
            Kernel::new(
                "conv_layer",
                F32,
                [128, 128, 56, 56, 3],
                convolutions,
                |t, [filters, channels, height, width, window]| {
                    let image = t.input(channels * (height + window - 1) * (width + window - 1));
                    let (pixels, weights) = (height * width, filters * channels * window * window);
                    let out = t.output(filters * pixels);
                    Problem::new(2 * pixels * weights, [out, image, t.input(weights), t.input(filters)])
                },
            ),
            Kernel::new("max_pool", F32, [256, 56, 56], images, |t, [channels, height, width]| {
                let image = t.input(channels * (2 * height + 1) * (2 * width + 1));
                Problem::new(9 * channels * height * width, [t.output(channels * height * width), image])
            })
            .in_rust(),
            Kernel::new("layer_norm", F32, [4096, 768], RECTANGLES, |t, [n, m]| {
                Problem::new(8 * n * m, [t.output(n * m), t.input(n * m), t.input(m), t.input(m)])
            }),
            Kernel::new("attention_scores", F32, [24, 500, 64], heads, |t, [heads, n, depth]| {
                let tokens = || t.input(heads * n * depth);
                Problem::new(
                    2 * heads * n * n * depth,
                    [t.output(heads * n * n), tokens(), tokens(), t.scalar(0.125)],
                )
            }),
            Kernel::new("quantised_matmul", I32, [800, 900, 1000], BOXES, |t, [n, m, p]| {
                Problem::new(
                    2 * n * m * p,
                    [t.output(n * m), bytes(n * p), I8.input(p * m).within(-128..128)],
                )
            })
            .in_rust(),
        ],
    )
}

fn pairs() -> Vec<Kernel> {
    in_file(
        "other/pairs",
        [
            Kernel::new("min_plus", I32, [700, 800, 900], BOXES, |t, [n, m, p]| {
                let lengths = |len| t.input(len).within(1..1000);
                Problem::new(2 * n * m * p, [t.output(n * m), lengths(n * p), lengths(p * m)])
            }),
            Kernel::new("distances", F32, [2000, 2000, 100], BOXES, |t, [n, m, dimensions]| {
                let points = |count| t.input(count * dimensions);
                Problem::new(3 * n * m * dimensions, [t.output(n * m), points(n), points(m)])
            }),
            Kernel::new("nbody", F64, [8000, 8000], RECTANGLES, |t, [n, m]| {
                Problem::new(
                    18 * n * m,
                    [t.output(3 * n), t.input(3 * n), t.input(4 * m).within(0..1), t.scalar(0.01)],
                )
            })
            .in_rust(),
            Kernel::new("kmeans_assign", F32, [100_000, 100, 32], BOXES, |t, [n, clusters, dimensions]| {
                let points = |count| t.input(count * dimensions);
                Problem::new(3 * n * clusters * dimensions, [I32.output(n), points(n), points(clusters)])
            }),
        ],
    )
}

fn tables() -> Vec<Kernel> {
    in_file(
        "other/tables",
        [
            Kernel::new("edit_distance", I32, [3000, 3000], RECTANGLES, |t, [n, m]| {
                let text = |len| U8.input(len).within(0..4);
                Problem::new(5 * n * m, [t.output((n + 1) * (m + 1)), text(n), text(m)])
            })
            .in_rust(),
            Kernel::new("time_warp", F32, [3000, 3000], RECTANGLES, |t, [n, m]| {
                Problem::new(5 * n * m, [t.output(n * m), t.input(n), t.input(m)])
            }),
            Kernel::new("summed_area", I32, [2160, 3840], RECTANGLES, |t, [height, width]| {
                Problem::new(
                    3 * height * width,
                    [t.output((height + 1) * (width + 1)).zeroed(), bytes(height * width)],
                )
            }),
            Kernel::new("transpose", F32, [3000, 2000], RECTANGLES, |t, [n, m]| {
                Problem::new(0, [t.output(n * m), t.input(n * m)])
            }),
        ],
    )
}
