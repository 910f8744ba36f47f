//! Variations on the textbook kernels that each of the scheduler's mechanisms is made for. Free-form nests
//! almost never have their dependences.

mod factorisation;
mod interval;
mod near_miss;
mod neighbours;
mod notation;
mod pivot;
mod rows;
mod stencil;
mod temporary;
mod wavefront;

use super::Family;
use super::builder::Builder;
use crate::program::Stmt;
use crate::random::Draw;

const FAMILIES: &[(u32, Family)] = &[
    (2, factorisation::lu),
    (2, factorisation::cholesky),
    (6, factorisation::solve),
    (8, pivot::generate),
    (3, interval::generate),
    (12, stencil::generate),
    (12, wavefront::generate),
    (4, rows::recurrence),
    (5, rows::dot_products),
    (3, temporary::generate),
    (3, neighbours::generate),
];

pub fn generate(b: &mut Builder) -> Vec<Stmt> {
    let mut body = b.rng.weighted(FAMILIES)(b);
    if b.rng.percent(25) {
        near_miss::introduce(&mut b.rng, &mut body);
        b.forget_shapes();
    }
    body
}
