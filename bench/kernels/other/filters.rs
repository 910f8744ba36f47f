// Some of the kernels of filters.c.

pub fn filter_2d(
    out: &mut [f32],
    image: &[f32],
    weights: &[f32],
    height: usize,
    width: usize,
    window: usize,
) {
    let stride = width + window - 1;
    for y in 0..height {
        for x in 0..width {
            let mut sum = 0.0;
            for dy in 0..window {
                for dx in 0..window {
                    sum += weights[dy * window + dx] * image[(y + dy) * stride + x + dx];
                }
            }
            out[y * width + x] = sum;
        }
    }
}

pub fn sobel(out: &mut [u8], image: &[u8], height: usize, width: usize) {
    for y in 1..height - 1 {
        for x in 1..width - 1 {
            let at = |dy: usize, dx: usize| i32::from(image[(y + dy - 1) * width + x + dx - 1]);
            let gx = at(0, 2) + 2 * at(1, 2) + at(2, 2) - at(0, 0) - 2 * at(1, 0) - at(2, 0);
            let gy = at(2, 0) + 2 * at(2, 1) + at(2, 2) - at(0, 0) - 2 * at(0, 1) - at(0, 2);
            out[y * width + x] = (gx.abs() + gy.abs()).min(255) as u8;
        }
    }
}
