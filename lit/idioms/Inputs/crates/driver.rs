#[path = "../scenarios.rs"]
mod scenarios;

use kernels::*;
use nalgebra::{DMatrix, DVector};
use ndarray::Array2;
use scenarios::Input::Short;
use scenarios::{Idiom, Scenario};

fn array<T>(rows: usize, columns: usize, elements: impl FnOnce(usize) -> Vec<T>) -> Array2<T> {
    Array2::from_shape_vec((rows, columns), elements(rows * columns)).unwrap()
}

fn reals(s: &Scenario, rows: usize, columns: usize) -> Array2<f64> {
    array(rows, columns, |len| s.reals(len))
}

const IDIOMS: &[Idiom] = &[
    ("k_nd_gemm", &[Short], |s| {
        let (a, b, mut c) = (reals(s, s.n, s.p), reals(s, s.p, s.m), reals(s, s.n - s.lack, s.m));
        s.call(|| k_nd_gemm(&a, &b, &mut c));
        s.keep(&c);
    }),
    ("k_nd_jacobi", &[Short], |s| {
        let (mut a, mut b) = (reals(s, s.n, s.m), reals(s, s.n - s.lack, s.m));
        s.call(|| k_nd_jacobi(3, &mut a, &mut b));
        s.keep(a.iter().chain(&b));
    }),
    ("k_nd_transpose", &[Short], |s| {
        let floats = |rows, columns| array(rows, columns, |len| s.floats(len));
        let (a, mut b) = (floats(s.n, s.m), floats(s.m, s.n - s.lack));
        s.call(|| k_nd_transpose(a.view(), b.view_mut()));
        s.keep(&b);
    }),
    ("k_na_gemm", &[Short], |s| {
        let matrix = |rows, columns| DMatrix::from_vec(rows, columns, s.reals(rows * columns));
        let (a, b, mut c) = (matrix(s.n, s.p), matrix(s.p, s.m), matrix(s.n - s.lack, s.m));
        s.call(|| k_na_gemm(&a, &b, &mut c));
        s.keep(c.as_slice());
    }),
    ("k_na_trsv", &[Short], |s| {
        let l = DMatrix::from_vec(s.n, s.n, s.dominant(s.n * s.n));
        let mut x = DVector::from_vec(s.reals(s.n - s.lack));
        s.call(|| k_na_trsv(&l, &mut x));
        s.keep(x.as_slice());
    }),
];

fn main() {
    scenarios::run(IDIOMS);
}
