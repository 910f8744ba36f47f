// A symmetric matrix of the distances between points, in vectors of vectors.
// RUN: %differential %s -march=native
#[path = "Inputs/harness.rs"]
mod harness;
use harness::{data, run};
use std::hint::black_box;

#[inline(never)]
fn kernel(dist: &mut [Vec<f64>], points: &[Vec<f64>], dims: usize) {
    for i in 0..points.len() {
        for j in i + 1..points.len() {
            let mut sum = 0.0;
            for d in 0..dims {
                let delta = points[i][d] - points[j][d];
                sum += delta * delta;
            }
            dist[i][j] = sum.sqrt();
            dist[j][i] = dist[i][j];
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    for (name, last) in [("ok/points", 90), ("fail/short-point", 89)] {
        let mut points: Vec<Vec<f64>> = data(100 * 90).chunks(90).map(<[f64]>::to_vec).collect();
        points[99].truncate(last);
        run(name, vec![vec![0.0; 100]; 100], |dist| {
            black_box::<fn(_, _, _)>(kernel)(&mut dist[..], &points[..], 90)
        });
    }
    0
}
