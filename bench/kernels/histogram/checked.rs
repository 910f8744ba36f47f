// The histogram of an image. The check of the bin depends on data.

pub fn histogram(bins: &mut [i32], image: &[T], height: usize, width: usize) {
    for y in 0..height {
        for x in 0..width {
            bins[image[y * width + x] as usize] += 1;
        }
    }
}
