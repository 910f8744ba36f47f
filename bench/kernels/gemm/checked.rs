// Gemm over flat slices of `T`, in the ways people write it. The shapes are those of gemm.h.

pub fn gemm_ijk(c: &mut [T], a: &[T], b: &[T], n: usize, m: usize, p: usize) {
    for i in 0..n {
        for j in 0..m {
            for k in 0..p {
                c[i * m + j] += a[i * p + k] * b[k * m + j];
            }
        }
    }
}

pub fn gemm_ikj(c: &mut [T], a: &[T], b: &[T], n: usize, m: usize, p: usize) {
    for i in 0..n {
        for k in 0..p {
            for j in 0..m {
                c[i * m + j] += a[i * p + k] * b[k * m + j];
            }
        }
    }
}

pub fn gemm_jik(c: &mut [T], a: &[T], b: &[T], n: usize, m: usize, p: usize) {
    for j in 0..m {
        for i in 0..n {
            for k in 0..p {
                c[i * m + j] += a[i * p + k] * b[k * m + j];
            }
        }
    }
}

pub fn gemm_jki(c: &mut [T], a: &[T], b: &[T], n: usize, m: usize, p: usize) {
    for j in 0..m {
        for k in 0..p {
            for i in 0..n {
                c[i * m + j] += a[i * p + k] * b[k * m + j];
            }
        }
    }
}

pub fn gemm_kij(c: &mut [T], a: &[T], b: &[T], n: usize, m: usize, p: usize) {
    for k in 0..p {
        for i in 0..n {
            for j in 0..m {
                c[i * m + j] += a[i * p + k] * b[k * m + j];
            }
        }
    }
}

pub fn gemm_kji(c: &mut [T], a: &[T], b: &[T], n: usize, m: usize, p: usize) {
    for k in 0..p {
        for j in 0..m {
            for i in 0..n {
                c[i * m + j] += a[i * p + k] * b[k * m + j];
            }
        }
    }
}

pub fn gemm_ijk_sum(c: &mut [T], a: &[T], b: &[T], n: usize, m: usize, p: usize) {
    for i in 0..n {
        for j in 0..m {
            let mut sum = 0.0;
            for k in 0..p {
                sum += a[i * p + k] * b[k * m + j];
            }
            c[i * m + j] = sum;
        }
    }
}

pub fn gemm_jik_sum(c: &mut [T], a: &[T], b: &[T], n: usize, m: usize, p: usize) {
    for j in 0..m {
        for i in 0..n {
            let mut sum = 0.0;
            for k in 0..p {
                sum += a[i * p + k] * b[k * m + j];
            }
            c[i * m + j] += sum;
        }
    }
}

pub fn gemm_at(c: &mut [T], a: &[T], b: &[T], n: usize, m: usize, p: usize) {
    for i in 0..n {
        for j in 0..m {
            for k in 0..p {
                c[i * m + j] += a[k * n + i] * b[k * m + j];
            }
        }
    }
}

pub fn gemm_bt(c: &mut [T], a: &[T], b: &[T], n: usize, m: usize, p: usize) {
    for i in 0..n {
        for j in 0..m {
            for k in 0..p {
                c[i * m + j] += a[i * p + k] * b[j * p + k];
            }
        }
    }
}
