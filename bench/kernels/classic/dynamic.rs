// One of the kernels of dynamic.c.

pub fn floyd_warshall(d: &mut [i32], n: usize) {
    for k in 0..n {
        for i in 0..n {
            for j in 0..n {
                d[i * n + j] = d[i * n + j].min(d[i * n + k] + d[k * n + j]);
            }
        }
    }
}
