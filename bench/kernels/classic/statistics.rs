// One of the kernels of statistics.c.

pub fn covariance(cov: &mut [f64], x: &mut [f64], mean: &mut [f64], n: usize, m: usize) {
    let count = n as f64;
    for j in 0..m {
        mean[j] = 0.0;
        for i in 0..n {
            mean[j] += x[i * m + j];
        }
        mean[j] /= count;
    }
    for i in 0..n {
        for j in 0..m {
            x[i * m + j] -= mean[j];
        }
    }
    for i in 0..m {
        for j in i..m {
            cov[i * m + j] = 0.0;
            for k in 0..n {
                cov[i * m + j] += x[k * m + i] * x[k * m + j];
            }
            cov[i * m + j] /= count - 1.0;
            cov[j * m + i] = cov[i * m + j];
        }
    }
}
