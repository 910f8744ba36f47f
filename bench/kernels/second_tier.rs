// The kernels of second_tier.c.

pub fn spmv(
    y: &mut Slice<f64>,
    starts: &Slice<usize>,
    columns: &Slice<usize>,
    values: &Slice<f64>,
    x: &Slice<f64>,
    rows: usize,
) {
    for i in 0..rows {
        let mut sum = 0.0;
        for k in starts[i]..starts[i + 1] {
            sum += values[k] * x[columns[k]];
        }
        y[i] = sum;
    }
}

pub fn histogram(bins: &mut Slice<i32>, image: &Slice<u8>, height: usize, width: usize) {
    for y in 0..height {
        for x in 0..width {
            bins[image[y * width + x] as usize] += 1;
        }
    }
}

pub fn butterflies(
    re: &mut Slice<T>,
    im: &mut Slice<T>,
    wr: &Slice<T>,
    wi: &Slice<T>,
    groups: usize,
    half: usize,
) {
    for g in 0..groups {
        for k in 0..half {
            let top = 2 * half * g + k;
            let bottom = top + half;
            let tr = wr[k] * re[bottom] - wi[k] * im[bottom];
            let ti = wr[k] * im[bottom] + wi[k] * re[bottom];
            re[bottom] = re[top] - tr;
            im[bottom] = im[top] - ti;
            re[top] += tr;
            im[top] += ti;
        }
    }
}

pub fn search(found: &mut Slice<usize>, grid: &Slice<i32>, key: i32, height: usize, width: usize) {
    for y in 0..height {
        for x in 0..width {
            if grid[y * width + x] == key {
                found[0] = y * width + x;
                return;
            }
        }
    }
}
