// Max pooling of several channels, with a 2 by 2 window.
// RUN: %differential %s -march=native
#[path = "Inputs/harness.rs"]
mod harness;
use harness::{data, run};
use std::hint::black_box;

#[inline(never)]
fn kernel(out: &mut [f32], input: &[f32], channels: usize, height: usize, width: usize) {
    let (out_h, out_w) = (height / 2, width / 2);
    for c in 0..channels {
        for y in 0..out_h {
            for x in 0..out_w {
                let mut best = f32::NEG_INFINITY;
                for dy in 0..2 {
                    for dx in 0..2 {
                        best = best.max(input[(c * height + 2 * y + dy) * width + 2 * x + dx]);
                    }
                }
                out[(c * out_h + y) * out_w + x] = best;
            }
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    for (name, missing) in [("ok/pool", 0), ("fail/short-input", 500)] {
        let input = data(3 * 100 * 106 - missing);
        run(name, vec![0.0; 3 * 50 * 53], |out| {
            black_box::<fn(_, _, _, _, _)>(kernel)(&mut out[..], &input[..], 3, 100, 106)
        });
    }
    0
}
