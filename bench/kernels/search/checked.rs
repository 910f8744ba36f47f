// Finds the first place of a key in a grid, and stops there. All checks are affine.

pub fn search(found: &mut [usize], grid: &[T], height: usize, width: usize, key: T) {
    for y in 0..height {
        for x in 0..width {
            if grid[y * width + x] == key {
                found[0] = y * width + x;
                return;
            }
        }
    }
}
