// Levenshtein's table, in a flat vector.
// RUN: %differential %s -march=native
#[path = "Inputs/harness.rs"]
mod harness;
use harness::{data, run};
use std::hint::black_box;

#[inline(never)]
fn kernel(table: &mut [u32], a: &[u8], b: &[u8]) {
    let cols = b.len() + 1;
    for i in 0..=a.len() {
        table[i * cols] = i as u32;
    }
    for j in 0..=b.len() {
        table[j] = j as u32;
    }
    for i in 1..=a.len() {
        for j in 1..=b.len() {
            let substitute = table[(i - 1) * cols + j - 1] + u32::from(a[i - 1] != b[j - 1]);
            let delete = table[(i - 1) * cols + j] + 1;
            let insert = table[i * cols + j - 1] + 1;
            table[i * cols + j] = substitute.min(delete).min(insert);
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let (a, b) = (data(100), data(110));
    for (name, missing) in [("ok/table", 0), ("fail/short-table", 5)] {
        run(name, vec![0; 101 * 111 - missing], |table| {
            black_box::<fn(_, _, _)>(kernel)(&mut table[..], &a[..], &b[..])
        });
    }
    0
}
