pub fn clear(a: &mut [f64], n: usize, stride: usize) {
    for i in 0..n {
        a[i * stride] = 0.0;
    }
}
