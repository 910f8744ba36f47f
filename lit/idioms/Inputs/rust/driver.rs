#[path = "../scenarios.rs"]
mod scenarios;

use kernels::*;
use scenarios::Input::{Huge, Short};
use scenarios::{Idiom, Scenario};

const STEPS: usize = 3;
/// The width of the fixed arrays.
const N: usize = 512;
type Square = [[f64; N]; N];

/// Runs a kernel that reads `a` and writes `b`.
fn map<T, U: scenarios::Bits>(s: &Scenario, a: Vec<T>, mut b: Vec<U>, kernel: impl FnOnce(&[T], &mut [U])) {
    s.call(|| kernel(&a, &mut b));
    s.keep(&b);
}

fn in_place<T: scenarios::Bits>(s: &Scenario, mut a: Vec<T>, kernel: impl FnOnce(&mut [T])) {
    s.call(|| kernel(&mut a));
    s.keep(&a);
}

fn transpose(s: &Scenario, len: usize, kernel: impl FnOnce(&[f64], &mut [f64])) {
    map(s, s.reals(len), s.reals(len - s.lack), kernel);
}

fn square_gemm(s: &Scenario, kernel: impl FnOnce(usize, &Vec<f64>, &Vec<f64>, &mut Vec<f64>)) {
    let (a, b, mut c) = (s.reals(s.n * s.n), s.reals(s.n * s.n), s.reals(s.n * s.n - s.lack));
    s.call(|| kernel(s.n, &a, &b, &mut c));
    s.keep(&c);
}

fn jacobi(s: &Scenario, kernel: impl FnOnce(&mut Vec<f64>, &mut Vec<f64>)) {
    let (mut a, mut b) = (s.reals(s.n * s.n - s.lack), s.reals(s.n * s.n));
    s.call(|| kernel(&mut a, &mut b));
    s.keep(a.iter().chain(&b));
}

fn fixed_gemm(s: &Scenario, kernel: impl FnOnce(&Square, &Square, &mut Square)) {
    let square = || -> Box<Square> { fixed_rows(s, N).try_into().unwrap() };
    let (a, b, mut c) = (square(), square(), square());
    s.call(|| kernel(&a, &b, &mut c));
    s.keep(c.as_flattened());
}

fn fixed_rows<const WIDTH: usize>(s: &Scenario, count: usize) -> Vec<[f64; WIDTH]> {
    (0..count).map(|_| s.reals(WIDTH).try_into().unwrap()).collect()
}

/// An n by n matrix whose middle row may be short.
fn nested(s: &Scenario, lack: usize) -> Vec<Vec<f64>> {
    let mut rows: Vec<_> = s.dominant(s.n * s.n).chunks(s.n).map(<[f64]>::to_vec).collect();
    rows[s.n / 2].truncate(s.n - lack);
    rows
}

/// Puts `huge` in the middle if the scenario asks for it.
fn with_huge<T>(s: &Scenario, mut values: Vec<T>, huge: T) -> Vec<T> {
    if s.is_huge {
        let middle = values.len() / 2 + 1;
        values[middle] = huge;
    }
    values
}

// A kernel with no failing input has no check that any argument can fail.
const IDIOMS: &[Idiom] = &[
    ("k_flat_gemm", &[Short], |s| {
        let (a, b) = (s.reals(s.n * s.p), s.reals(s.p * s.m));
        in_place(s, s.reals(s.n * s.m - s.lack), |c| k_flat_gemm(s.n, s.m, s.p, &a, &b, c));
    }),
    ("k_flat_gemm_sum", &[Short], |s| square_gemm(s, |n, a, b, c| k_flat_gemm_sum(n, a, b, c))),
    ("k_flat_gemm_alloc", &[Short], |s| {
        let (a, b) = (s.reals(s.n * s.n - s.lack), s.reals(s.n * s.n));
        s.keep(&s.call(|| k_flat_gemm_alloc(s.n, &a, &b)).unwrap_or_default());
    }),
    ("k_flat_gemm_zero", &[Short], |s| square_gemm(s, |n, a, b, c| k_flat_gemm_zero(n, a, b, c))),
    ("k_flat_jacobi", &[Short], |s| jacobi(s, |a, b| k_flat_jacobi(STEPS, s.n, a, b))),
    ("k_flat_jacobi_swap", &[Short], |s| jacobi(s, |a, b| k_flat_jacobi_swap(STEPS, s.n, a, b))),
    ("k_flat_lu", &[Short], |s| in_place(s, s.dominant(s.n * s.n - s.lack), |a| k_flat_lu(s.n, a))),
    ("k_flat_conv_f32", &[Short], |s| {
        let (ker, dst) = (s.floats(5 * 5), s.floats((s.n - 4) * (s.m - 4)));
        map(s, s.floats(s.n * s.m - s.lack), dst, |src, dst| k_flat_conv_f32(s.m, s.n, 5, src, &ker, dst));
    }),
    ("k_flat_conv_u8", &[Short], |s| {
        let (ker, dst) = ([[1, -2, 3], [4, 9, -1], [2, 5, -3]], s.ints(s.n * s.m, 256));
        map(s, s.ints(s.n * s.m - s.lack, 256), dst, |src, dst| {
            k_flat_conv_u8(s.m as u32, s.n as u32, src, &ker, dst)
        });
    }),
    ("k_flat_blur_clamp", &[Short], |s| {
        let (src, dst) = (s.ints(s.n * s.m - s.lack, 256), s.ints(s.n * s.m, 256));
        map(s, src, dst, |src, dst| k_flat_blur_clamp(s.m, s.n, 3, src, dst));
    }),
    ("k_flat_transpose", &[Short], |s| transpose(s, s.n * s.m, |a, b| k_flat_transpose(s.n, s.m, a, b))),
    ("k_flat_rgba", &[Short], |s| {
        let len = 4 * s.n * s.m;
        map(s, s.ints(len, 256), s.ints(len - s.lack, 256), |a, b| k_flat_rgba(s.m, s.n, a, b));
    }),
    ("k_flat_floyd", &[Short, Huge], |s| {
        let mut d = s.ints(s.n * s.n - s.lack, 1000);
        if s.is_huge {
            d[s.n / 2 * s.n] = u32::MAX;
        }
        in_place(s, d, |d| k_flat_floyd(s.n, d));
    }),
    ("k_incl_lcs", &[Short], |s| {
        let (a, b) = (s.ints(s.n, 4), s.ints(s.m, 4));
        in_place(s, vec![0; (s.n + 1) * (s.m + 1) - s.lack], |t| k_incl_lcs(&a, &b, t));
    }),
    ("k_incl_syrk", &[Short], |s| {
        map(s, s.reals(s.n * s.m), s.reals(s.n * s.n - s.lack), |a, c| k_incl_syrk(s.n, s.m, a, c));
    }),
    ("k_incl_transpose", &[Short], |s| transpose(s, s.n * s.n, |a, b| k_incl_transpose(s.n - 1, a, b))),
    ("k_rev_trsv", &[Short], |s| {
        map(s, s.dominant(s.n * s.n), s.reals(s.n - s.lack), |u, x| k_rev_trsv(s.n, u, x))
    }),
    ("k_rev_knapsack", &[Short, Huge], |s| {
        let (wt, val) = (s.ints(s.n, 20), with_huge(s, s.ints(s.n - s.lack, 100), u64::MAX));
        in_place(s, vec![0; s.m + 1], |dp| k_rev_knapsack(s.m, &wt, &val, dp));
    }),
    ("k_step_transpose", &[Short], |s| transpose(s, s.n * s.n, |a, b| k_step_transpose(s.n, a, b))),
    ("k_step_redblack", &[Short], |s| in_place(s, s.reals(s.n * s.n - s.lack), |a| k_step_redblack(s.n, a))),
    // A short slice only ends the iteration early. Rows of no width panic.
    ("k_iter_gemm", &[Short], |s| {
        square_gemm(s, |n, a, b, c| k_iter_gemm(if s.lack > 0 { 0 } else { n }, a, b, c))
    }),
    ("k_iter_rowslice", &[Short], |s| square_gemm(s, |n, a, b, c| k_iter_rowslice(n, a, b, c))),
    ("k_iter_transpose", &[Short], |s| transpose(s, s.n * s.m, |a, b| k_iter_transpose(s.n, s.m, a, b))),
    ("k_vv_gemm", &[Short], |s| {
        let (a, b, mut c) = (nested(s, 0), nested(s, 0), nested(s, s.lack));
        s.call(|| k_vv_gemm(s.n, &a, &b, &mut c));
        s.keep(c.iter().flatten());
    }),
    ("k_vv_lu", &[Short], |s| {
        let mut a = nested(s, s.lack);
        s.call(|| k_vv_lu(&mut a));
        s.keep(a.iter().flatten());
    }),
    ("k_vv_edit", &[], |s| {
        let (a, b) = (s.ints(s.n, 4), s.ints(s.m, 4));
        s.keep(&s.call(|| k_vv_edit(&a, &b)));
    }),
    ("k_mat_gemm", &[Short], |s| {
        let mat = |rows, cols, lack: usize| Mat { rows, cols, data: s.reals(rows * cols - lack) };
        let (a, b, mut c) = (mat(s.n, s.p, 0), mat(s.p, s.m, 0), mat(s.n, s.m, s.lack));
        s.call(|| k_mat_gemm(&a, &b, &mut c));
        s.keep(&c.data);
    }),
    ("k_mat_transpose", &[Short], |s| {
        let grid = |h, w| Grid { h, w, data: s.reals(h * w) };
        let (a, mut b) = (grid(s.n, s.m), grid(s.m, s.n - s.lack));
        s.call(|| k_mat_transpose(&a, &mut b));
        s.keep(&b.data);
    }),
    ("k_mat_heat", &[Short], |s| {
        let mut sim = Sim { n: s.n, u: s.reals(s.n * s.n), v: s.reals(s.n * s.n - s.lack) };
        s.call(|| k_mat_heat(&mut sim, STEPS));
        s.keep(sim.u.iter().chain(&sim.v));
    }),
    ("k_fixed_gemm", &[], |s| fixed_gemm(s, k_fixed_gemm)),
    ("k_fixed_gemm_n", &[Short], |s| {
        fixed_gemm(s, |a, b, c| k_fixed_gemm_n(if s.lack > 0 { N + s.lack } else { s.n }, a, b, c));
    }),
    // With no rows, `a.len() - 1` overflows or wraps.
    ("k_fixed_seidel", &[Short], |s| {
        let mut a = fixed_rows(s, if s.lack > 0 { 0 } else { s.n });
        s.call(|| k_fixed_seidel(STEPS, &mut a));
        s.keep(a.as_flattened());
    }),
    ("k_fixed_flat", &[Short], |s| {
        let (a, b) = (s.reals(N * N), s.reals(N * N - s.lack));
        in_place(s, s.reals(N * N), |c| k_fixed_flat(&a, &b, c));
    }),
    ("k_inlined", &[Short], |s| square_gemm(s, k_inlined)),
    ("k_peel", &[Short, Huge], |s| {
        let g = with_huge(s, s.ints(s.n * s.m, 100), u32::MAX);
        map(s, g, vec![0; s.n * s.m - s.lack], |g, t| k_peel(s.n, s.m, g, t));
    }),
    ("k_fill", &[Short], |s| {
        let (a, mut c) = (s.reals(s.n * 256), fixed_rows(s, s.n - s.lack));
        s.call(|| k_fill(s.n, &a, &mut c));
        s.keep(c.as_flattened());
    }),
    ("k_border", &[Short], |s| {
        let (src, dst) = (s.floats(s.n * s.m - s.lack), s.floats(s.n * s.m));
        map(s, src, dst, |src, dst| k_border(s.m as i32, s.n as i32, 2, src, dst));
    }),
    ("k_get", &[Short], |s| {
        let mut result = Some(());
        transpose(s, s.n * s.n, |a, b| result = k_get(s.n, a, b));
        result.unwrap_or_else(|| s.fail());
    }),
    ("k_rowsum", &[Short], |s| {
        let a = s.reals(s.n * s.m - s.lack);
        s.keep(&s.call(|| k_rowsum(s.n, s.m, &a)));
    }),
    // SAFETY: both slices hold n * m elements.
    ("k_unchecked", &[], |s| transpose(s, s.n * s.m, |a, b| unsafe { k_unchecked(s.n, s.m, a, b) })),
];

fn main() {
    scenarios::run(IDIOMS);
}
