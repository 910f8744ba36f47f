// One radix-2 pass of an FFT, in place. All checks are affine.

pub fn butterflies(re: &mut [T], im: &mut [T], wr: &[T], wi: &[T], groups: usize, half: usize) {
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
