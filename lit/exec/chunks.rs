// Gemms that walk chunks of a slice or step flat indices get register tiles, as the plain one does.
// RUN: %differential %s -march=native
// RUN: %rustc -Copt-level=3 -Ccodegen-units=1 --crate-type=lib --emit=obj %s -o %t.o 2>&1 | FileCheck %s
// CHECK-DAG: `kernel_exact` ({{.*}}register tiles)
// CHECK-DAG: `kernel_chunks_mut` ({{.*}}register tiles)
// CHECK-DAG: `kernel_chunks` ({{.*}}register tiles)
// CHECK-DAG: `kernel_while` ({{.*}}register tiles)
#[path = "../fresh/Inputs/harness.rs"]
mod harness;
use harness::{data, run};
use std::hint::black_box;

#[unsafe(no_mangle)]
fn kernel_exact(c: &mut [f64], a: &[f64], b: &[f64], n: usize) {
    for (i, row) in c.chunks_exact_mut(n).enumerate() {
        for (j, x) in row.iter_mut().enumerate() {
            *x = (0..n).map(|k| a[i * n + k] * b[k * n + j]).sum();
        }
    }
}

#[unsafe(no_mangle)]
fn kernel_chunks_mut(c: &mut [f64], a: &[f64], b: &[f64], n: usize) {
    for (i, row) in c.chunks_mut(n).enumerate() {
        for (j, x) in row.iter_mut().enumerate() {
            *x = (0..n).map(|k| a[i * n + k] * b[k * n + j]).sum();
        }
    }
}

#[unsafe(no_mangle)]
fn kernel_chunks(c: &mut [f64], a: &[f64], b: &[f64], n: usize) {
    for (i, row) in a.chunks(n).enumerate() {
        for j in 0..n {
            let mut s = 0.0;
            for (k, x) in row.iter().enumerate() {
                s += x * b[k * n + j];
            }
            c[i * n + j] = s;
        }
    }
}

#[unsafe(no_mangle)]
fn kernel_while(c: &mut [f64], a: &[f64], b: &[f64], n: usize) {
    let mut i = 0;
    while i < n {
        let mut j = 0;
        while j < n {
            let (mut s, mut p, mut q) = (0.0, i * n, j);
            while p < (i + 1) * n {
                s += a[p] * b[q];
                p += 1;
                q += n;
            }
            c[i * n + j] = s;
            j += 1;
        }
        i += 1;
    }
}

type Kernel = fn(&mut [f64], &[f64], &[f64], usize);

fn go(name: &str, kernel: Kernel, [c, a, b]: [usize; 3], n: usize) {
    let thirds = |len| data::<f64>(len).into_iter().map(|x| x / 3.0).collect::<Vec<_>>();
    run(name, data(c), |c| black_box(kernel)(c, &thirds(a), &thirds(b), n));
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    const N: usize = 37;
    const T: usize = N * N;
    let kernels: [(&str, Kernel); 4] = [
        ("exact", kernel_exact),
        ("chunks-mut", kernel_chunks_mut),
        ("chunks", kernel_chunks),
        ("while", kernel_while),
    ];
    for (name, kernel) in kernels {
        go(&format!("ok/{name}"), kernel, [T, T, T], N);
        go(&format!("ok/{name}-tall"), kernel, [T + 5 * N, T + 5 * N, T], N);
        go(&format!("fail/{name}-short-b"), kernel, [T, T, T - 1], N);
        for n in 1..4 {
            go(&format!("trap/{name}-{n}"), kernel, [n * n; 3], n);
        }
    }
    for extra in [1, N - 1] {
        go(&format!("ok/exact-leaves-{extra}"), kernel_exact, [T + extra, T, T], N);
        go(&format!("trap/short-last-row-of-c-{extra}"), kernel_chunks_mut, [T + extra, T + N, T], N);
        go(&format!("trap/short-last-row-of-a-{extra}"), kernel_chunks, [T + N, T + extra, T], N);
    }
    go("trap/one-short-chunk", kernel_chunks_mut, [N - 1, T, T], N);
    go("fail/exact-short-a", kernel_exact, [T, T - 1, T], N);
    go("fail/chunks-short-c", kernel_chunks, [T - 1, T, T], N);
    0
}
