use std::hint::black_box;

// A module of its own gives it a codegen unit of its own.
mod kernel {
    #[inline(never)]
    pub fn gemm(n: usize, c: &mut [f32], a: &[f32], b: &[f32]) {
        for i in 0..n {
            for j in 0..n {
                for k in 0..n {
                    c[i * n + j] += a[i * n + k] * b[k * n + j];
                }
            }
        }
    }
}

fn main() {
    let n = black_box(100);
    let (a, b, mut c) = (vec![2.0; n * n], vec![3.0; n * n], vec![0.0; n * n]);
    kernel::gemm(n, black_box(&mut c), black_box(&a), black_box(&b));
    println!("right: {}", c.iter().filter(|&&x| x == 600.0).count());
}
