//! polyguard: one run-time check that guards a check-free, rescheduled loop nest.
//!
//! The stages take and return values, in this order: `host` reads a function into `ir`; `region`
//! finds nests; `model` describes them; `schedule` plans a fast path; `guard` derives its test; and
//! `emit` builds both. `pipeline` calls them, and `docs/architecture.md` explains them.

mod driver;
mod emit;
mod explain;
mod guard;
mod host;
mod ir;
mod limits;
mod math;
mod model;
mod options;
mod pipeline;
mod print;
mod refusal;
mod region;
mod schedule;
mod target;
mod workers;

pub use host::{Handle, Hosted, Machine, Pass, Remark, VERSION, enter, exit_with, string};
