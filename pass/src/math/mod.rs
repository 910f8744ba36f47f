//! Exact integer arithmetic on symbols: polynomials, conditions on them, and their isl form.
//!
//! Nothing here knows LLVM. All values are unbounded integers; the model records the assumptions
//! under which machine integers agree with them.

mod cond;
mod extremes;
mod poly;
mod sets;

pub use cond::Cond;
pub use extremes::{Extreme, Range, as_stride, bounds, extreme, for_all, is_zero_on, range};
pub use poly::{Atom, Counter, Derived, Monomial, Param, Poly, params_of};
pub use sets::{Set, SetExt, counters};
