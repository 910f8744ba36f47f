//! The isl context: ownership, the operation budget, and errors.

use std::fmt;
use std::rc::Rc;

use isl_rs::{LibISLError, Options, Val};

/// Why an isl computation has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The context's operation budget ran out.
    Budget,
    /// A coefficient does not fit in an `i128`.
    Magnitude,
    /// isl reported a fault.
    Fault(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Budget => f.write_str("the isl operation budget ran out"),
            Error::Magnitude => f.write_str("a coefficient is too large"),
            Error::Fault(message) => write!(f, "isl failed: {message}"),
        }
    }
}

impl std::error::Error for Error {}

/// An isl context with a budget. Every set keeps its context alive, and neither is `Send`.
#[derive(Clone)]
pub struct Context {
    raw: Rc<isl_rs::Context>,
    budget: u64,
}

/// `ISL_ON_ERROR_CONTINUE`: neither print nor abort.
const ON_ERROR_CONTINUE: i32 = 1;

/// Values cross the C interface in digits of this base, since it only takes `long`.
const DIGIT: i64 = 1 << 62;

impl Context {
    /// A context that fails with [`Error::Budget`] after `budget` allocations and pivots.
    pub fn new(budget: u64) -> Self {
        let raw = isl_rs::Context::alloc();
        Options::set_on_error(&raw, ON_ERROR_CONTINUE).expect("a new context accepts options");
        // To isl, zero means no limit.
        let budget = budget.max(1);
        raw.set_max_operations(budget);
        Self { raw: Rc::new(raw), budget }
    }

    /// The operations used so far, rounded up to at least 1024 and by at most an eighth.
    pub fn spent(&self) -> u64 {
        // isl does not expose its counter, but an allocation fails once it has passed the limit.
        let mut limit = 1024;
        while limit < self.budget {
            self.raw.set_max_operations(limit);
            if !self.is_exhausted() {
                break;
            }
            limit += limit / 8;
        }
        self.raw.set_max_operations(self.budget);
        limit.min(self.budget)
    }

    /// Forgets the operations used so far, and allows `budget` more, for all sets of this context.
    pub fn renew(&self, budget: u64) {
        self.raw.reset_error();
        self.raw.reset_operations();
        self.raw.set_max_operations(budget.max(1));
    }

    fn is_exhausted(&self) -> bool {
        self.raw.reset_error();
        Val::int_from_si(&self.raw, 0).is_err()
    }

    pub(crate) fn raw(&self) -> &isl_rs::Context {
        &self.raw
    }

    /// Tells an exhausted budget from a fault, which `isl-rs` does not do for queries.
    pub(crate) fn check<T>(&self, result: std::result::Result<T, LibISLError>) -> Result<T> {
        result.map_err(
            |error| if self.is_exhausted() { Error::Budget } else { Error::Fault(error.to_string()) },
        )
    }

    pub(crate) fn value(&self, value: i128) -> Result<Val> {
        if let Ok(small) = i64::try_from(value) {
            return self.check(Val::int_from_si(&self.raw, small));
        }
        let base = i128::from(DIGIT);
        let high = self.check(self.value(value / base)?.mul(self.value(base)?))?;
        self.check(high.add(self.value(value % base)?))
    }

    pub(crate) fn integer(&self, value: Val) -> Result<i128> {
        let base = i128::from(DIGIT);
        let magnitude = self.check(value.copy().and_then(Val::abs))?;
        if self.check(magnitude.lt(&self.value(base)?))? {
            return self.check(value.get_num_si()).map(i128::from);
        }
        let quotient = self.check(self.check(value.copy())?.div(self.value(base)?))?;
        let high = self.integer(self.check(quotient.trunc())?)?.checked_mul(base).ok_or(Error::Magnitude)?;
        let low = self.integer(self.check(value.sub(self.value(high)?))?)?;
        high.checked_add(low).ok_or(Error::Magnitude)
    }
}
