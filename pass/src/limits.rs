//! The sizes past which the pass refuses. `docs/limits.md` lists them for users.

use std::fmt;

/// A quantity that is bounded, so that compile time is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// Loops inside one another in a nest.
    Depth,
    /// Loops in a nest.
    Loops,
    /// Instructions in a nest.
    Instructions,
    /// Stores and carried scalars in a rescheduled nest.
    Statements,
    /// Sizes, lengths and pointers that a nest depends on.
    Parameters,
    /// Cases in the iteration domain of one block.
    Disjuncts,
    /// isl operations for one nest.
    NestOperations,
    /// isl operations for all nests of a function.
    FunctionOperations,
}

impl Limit {
    pub const fn value(self) -> usize {
        match self {
            Limit::Depth => 8,
            Limit::Loops => 64,
            Limit::Instructions => 5_000,
            Limit::Statements => 64,
            Limit::Parameters => 64,
            Limit::Disjuncts => 16,
            Limit::NestOperations => 800_000,
            Limit::FunctionOperations => 2_000_000,
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = match self {
            Limit::Depth => "levels of loops",
            Limit::Loops => "loops in a nest",
            Limit::Instructions => "instructions in a nest",
            Limit::Statements => "statements in a nest",
            Limit::Parameters => "parameters in a nest",
            Limit::Disjuncts => "cases in a loop's conditions",
            Limit::NestOperations => "isl operations for a nest",
            Limit::FunctionOperations => "isl operations for a function",
        };
        write!(f, "{} {unit}", self.value())
    }
}
