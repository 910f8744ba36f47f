// One of the kernels of tables.c.

pub fn edit_distance(d: &mut [i32], a: &[u8], b: &[u8], n: usize, m: usize) {
    let width = m + 1;
    for i in 0..=n {
        d[i * width] = i as i32;
    }
    for j in 0..=m {
        d[j] = j as i32;
    }
    for i in 1..=n {
        for j in 1..=m {
            let replace = d[(i - 1) * width + j - 1] + i32::from(a[i - 1] != b[j - 1]);
            d[i * width + j] = replace.min(d[(i - 1) * width + j].min(d[i * width + j - 1]) + 1);
        }
    }
}
