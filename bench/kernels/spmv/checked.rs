// A sparse matrix in compressed rows, times a vector. The check of the gather depends on data.

pub fn spmv(y: &mut [T], starts: &[usize], columns: &[usize], values: &[T], x: &[T], rows: usize) {
    for i in 0..rows {
        let mut sum = 0.0;
        for k in starts[i]..starts[i + 1] {
            sum += values[k] * x[columns[k]];
        }
        y[i] = sum;
    }
}
