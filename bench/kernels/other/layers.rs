// Some of the kernels of layers.c.

pub fn max_pool(out: &mut [f32], image: &[f32], channels: usize, height: usize, width: usize) {
    let (in_height, in_width) = (2 * height + 1, 2 * width + 1);
    for c in 0..channels {
        for y in 0..height {
            for x in 0..width {
                let mut best = f32::NEG_INFINITY;
                for dy in 0..3 {
                    for dx in 0..3 {
                        let value = image[(c * in_height + 2 * y + dy) * in_width + 2 * x + dx];
                        if value > best {
                            best = value;
                        }
                    }
                }
                out[(c * height + y) * width + x] = best;
            }
        }
    }
}

pub fn quantised_matmul(c: &mut [i32], a: &[u8], b: &[i8], n: usize, m: usize, p: usize) {
    for i in 0..n {
        for j in 0..m {
            let mut sum = 0;
            for k in 0..p {
                sum += i32::from(a[i * p + k]) * i32::from(b[k * m + j]);
            }
            c[i * m + j] = sum;
        }
    }
}
