//! Presburger sets over named variables, on top of `isl-rs`.
//!
//! isl identifies a variable by its position in a space, and leaves it to the caller to keep
//! spaces aligned. Here a [`Set`] is a formula over variables of any ordered type, and aligning is
//! the binding's job. A relation is a set over two copies of the same variables.
//!
//! Operations that build a set never fail visibly: an error sticks to the result, and surfaces at
//! the first query. So formulas compose without `?`, and no answer rests on a failed step.

mod context;
mod linear;
mod set;

pub use context::{Context, Error, Result};
pub use linear::{Conjunction, Linear, Term};
pub use set::Set;
