// Some of the kernels of vectors.c.

pub fn atax(y: &mut [f64], ax: &mut [f64], a: &[f64], x: &[f64], n: usize, m: usize) {
    for j in 0..m {
        y[j] = 0.0;
    }
    for i in 0..n {
        ax[i] = 0.0;
        for j in 0..m {
            ax[i] += a[i * m + j] * x[j];
        }
        for j in 0..m {
            y[j] += a[i * m + j] * ax[i];
        }
    }
}

pub fn mvt(x: &mut [f64], y: &mut [f64], a: &[f64], u: &[f64], v: &[f64], n: usize, m: usize) {
    for i in 0..n {
        for j in 0..m {
            x[i] += a[i * m + j] * u[j];
        }
    }
    for i in 0..m {
        for j in 0..n {
            y[i] += a[j * m + i] * v[j];
        }
    }
}
