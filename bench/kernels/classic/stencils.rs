// Some of the kernels of stencils.c.

pub fn jacobi_2d(a: &mut [f64], b: &mut [f64], steps: usize, n: usize, m: usize) {
    for _ in 0..steps {
        for i in 1..n - 1 {
            for j in 1..m - 1 {
                let at = i * m + j;
                b[at] = 0.2 * (a[at] + a[at - 1] + a[at + 1] + a[at + m] + a[at - m]);
            }
        }
        for i in 1..n - 1 {
            for j in 1..m - 1 {
                let at = i * m + j;
                a[at] = 0.2 * (b[at] + b[at - 1] + b[at + 1] + b[at + m] + b[at - m]);
            }
        }
    }
}

pub fn seidel_2d(a: &mut [f64], steps: usize, n: usize, m: usize) {
    for _ in 0..steps {
        for i in 1..n - 1 {
            for j in 1..m - 1 {
                let (above, at, below) = ((i - 1) * m + j, i * m + j, (i + 1) * m + j);
                a[at] = (a[above - 1]
                    + a[above]
                    + a[above + 1]
                    + a[at - 1]
                    + a[at]
                    + a[at + 1]
                    + a[below - 1]
                    + a[below]
                    + a[below + 1])
                    / 9.0;
            }
        }
    }
}
