// Some of the kernels of products.c.

pub fn gemm_scaled(c: &mut [f64], a: &[f64], b: &[f64], alpha: f64, beta: f64, n: usize, m: usize, p: usize) {
    for i in 0..n {
        for j in 0..m {
            c[i * m + j] *= beta;
        }
        for k in 0..p {
            for j in 0..m {
                c[i * m + j] += alpha * a[i * p + k] * b[k * m + j];
            }
        }
    }
}

pub fn two_mm(
    d: &mut [f64],
    ab: &mut [f64],
    a: &[f64],
    b: &[f64],
    c: &[f64],
    alpha: f64,
    beta: f64,
    n: usize,
    m: usize,
    p: usize,
    q: usize,
) {
    for i in 0..n {
        for j in 0..m {
            ab[i * m + j] = 0.0;
            for k in 0..p {
                ab[i * m + j] += alpha * a[i * p + k] * b[k * m + j];
            }
        }
    }
    for i in 0..n {
        for j in 0..q {
            d[i * q + j] *= beta;
            for k in 0..m {
                d[i * q + j] += ab[i * m + k] * c[k * q + j];
            }
        }
    }
}

pub fn syrk(c: &mut [f64], a: &[f64], alpha: f64, beta: f64, n: usize, m: usize) {
    for i in 0..n {
        for j in 0..=i {
            c[i * n + j] *= beta;
        }
        for k in 0..m {
            for j in 0..=i {
                c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
            }
        }
    }
}
