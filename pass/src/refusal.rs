//! Why a nest is left as it is.

use std::fmt;

use crate::ir::{Block, Function, Value};
use crate::limits::Limit;

/// As a string, a refusal gives its code, under which `docs/limits.md` lists it.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Refusal {
    /// The function is instrumented by a sanitizer, or depends on the floating-point environment.
    Instrumented,
    /// Pointers are not 64 bits wide, or the function has exception funclets.
    Target,
    /// The loop with this header has several back edges, or a cycle inside it has several entries.
    Unstructured(Block),
    /// The loop with this header has no exit that depends on counters and parameters alone.
    UnknownTripCount(Block),
    /// An instruction that must not be copied or moved.
    Pinned(Value),
    /// A call, or a volatile or atomic access.
    Opaque(Value),
    /// A value that is not an integer of at most 64 bits, a `float`, a `double` or a pointer.
    UnsupportedType(Value),
    /// A branch whose direction depends on data.
    DataDependent(Value),
    /// A check or exit on data, in a loop whose guard would run in each iteration of an outer one.
    GuardRepeats(Value),
    /// A load from a table of rows that the guard may not perform, since data decide whether it runs.
    ConditionalRow(Value),
    /// An access whose address is not a sum of strides times affine forms.
    Subscript(Value),
    /// An access that does not fit the element size or the dimensions of its array.
    Shape(Value),
    /// A write that might change a length or pointer that the nest loads.
    Clobber(Value),
    /// The assumptions contradict each other, so the guard would always fail.
    NeverPasses,
    /// No check can go, and no better order is known.
    NoGain,
    /// The nest has checks, but none that is worth removing, and no better order is known.
    ColdChecks,
    Exceeds(Limit),
    /// A fault in the pass.
    Internal(String),
    /// The host could not take the result.
    Host(String),
}

pub type Result<T> = std::result::Result<T, Refusal>;

impl Refusal {
    /// The model gives every loop bounds, so a domain without them is a fault.
    pub fn unbounded() -> Self {
        Refusal::Internal("an iteration domain is unbounded".into())
    }

    /// The instruction at fault.
    pub fn culprit(&self, function: &Function) -> Option<Value> {
        use Refusal::*;
        match *self {
            Unstructured(block) | UnknownTripCount(block) => Some(function.terminator(block)),
            Pinned(value) | Opaque(value) | UnsupportedType(value) | DataDependent(value) => Some(value),
            Subscript(value) | Shape(value) | Clobber(value) => Some(value),
            GuardRepeats(value) | ConditionalRow(value) => Some(value),
            Instrumented | Target | NeverPasses | NoGain | ColdChecks | Exceeds(_) | Internal(_)
            | Host(_) => None,
        }
    }

    /// How the author of the nest can remove the obstacle. `None` if there is nothing to do.
    pub fn advice(&self) -> Option<&'static str> {
        use Refusal::*;
        Some(match self {
            Instrumented => "build this function without the sanitizer, or without strict floating point",
            Unstructured(_) => {
                "remove the `goto` into the loop, or the `break` or `continue` across two loops"
            }
            UnknownTripCount(_) => {
                "give the loop a counter with a fixed step, and compute its bound before the nest"
            }
            Pinned(_) => "move the call that may throw, the `alloca` or the computed `goto` out of the loop",
            Opaque(_) => "let the callee be inlined, or move the call or access out of the nest",
            UnsupportedType(_) => "use one of those types for elements and carried values",
            DataDependent(_) | GuardRepeats(_) => {
                "move the check or exit out of the nest; for an overflow check, use a wrapping operation"
            }
            ConditionalRow(_) => {
                "read the row's elements into locals before the `if` or the checked arithmetic"
            }
            Subscript(_) => "use a sum of counters times sizes that are fixed during the nest",
            Shape(_) => "access the array with one element type, and by rows in every loop of the nest",
            Clobber(_) => "read the length or pointer into a local before the loop",
            NeverPasses => {
                "look for a check that always fails or an index that always wraps; a very short loop needs nothing"
            }
            Exceeds(Limit::FunctionOperations) => "split the function",
            Exceeds(_) => "split the nest, or move its inner loops into a function that is not inlined",
            Internal(_) => "report this fault of polyguard, with the output under POLYGUARD_BACKTRACE=1",
            Target | NoGain | ColdChecks | Host(_) => return None,
        })
    }
}

impl Limit {
    pub fn check(self, amount: usize) -> Result<()> {
        if amount > self.value() { Err(Refusal::Exceeds(self)) } else { Ok(()) }
    }
}

impl From<isl_bindings::Error> for Refusal {
    fn from(error: isl_bindings::Error) -> Self {
        match error {
            isl_bindings::Error::Budget | isl_bindings::Error::Magnitude => {
                Refusal::Exceeds(Limit::NestOperations)
            }
            isl_bindings::Error::Fault(_) => Refusal::Internal(error.to_string()),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Refusal::Instrumented => "the function is built with a sanitizer or with strict floating point",
            Refusal::Target => {
                "pointers are not 64 bits wide on this target, exceptions use funclets, or floats use x87"
            }
            Refusal::Unstructured(_) => "a loop has several entries or several back edges",
            Refusal::UnknownTripCount(_) => "a loop has no bound that is affine in counters and parameters",
            Refusal::Pinned(_) => "an instruction cannot be copied",
            Refusal::Opaque(_) => "a call, or a volatile or atomic access, must keep its place",
            Refusal::UnsupportedType(_) => {
                "a value is not a float, a double, a pointer or an integer of up to 64 bits"
            }
            Refusal::DataDependent(_) => "a branch or check depends on loaded data",
            Refusal::GuardRepeats(_) => {
                "this check or exit depends on loaded data, and while it stays \
                 a guard in the outer loop would not pay"
            }
            Refusal::ConditionalRow(_) => {
                "this row of a table is read only after a branch or check on loaded data; \
                 read its element before that"
            }
            Refusal::Subscript(_) => "a subscript is not affine in the loop counters",
            Refusal::Shape(_) => "the accesses to a written array do not share one shape",
            Refusal::Clobber(_) => "a write might change a length or pointer that the loop loads",
            Refusal::NeverPasses => "the run-time check could never pass",
            Refusal::NoGain => "there is no check to remove and no better loop order",
            Refusal::ColdChecks => {
                "its checks are outside its innermost loops or beside a call, and so cost next to nothing"
            }
            Refusal::Exceeds(limit) => return write!(f, "it needs more than {limit}"),
            Refusal::Host(text) => text,
            Refusal::Internal(message) => return write!(f, "internal error: {message}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;
    use itertools::Itertools;
    use pretty_assertions::assert_eq;
    use strum::VariantNames;

    use super::Refusal::*;
    use super::*;

    fn one_of_each() -> Vec<Refusal> {
        let in_blocks = [Unstructured, UnknownTripCount].map(|kind| kind(Block::new(0)));
        let at_values = [
            Pinned,
            Opaque,
            UnsupportedType,
            DataDependent,
            GuardRepeats,
            ConditionalRow,
            Subscript,
            Shape,
            Clobber,
        ];
        let rest = [
            NeverPasses,
            NoGain,
            ColdChecks,
            Exceeds(Limit::Depth),
            Internal("a fault".into()),
            Host("the host's reason".into()),
        ];
        let all =
            [&[Instrumented, Target][..], &in_blocks, &at_values.map(|kind| kind(Value::new(0))), &rest]
                .concat();
        assert_eq!(all.iter().map(<&str>::from).collect_vec(), Refusal::VARIANTS);
        all
    }

    #[test]
    fn messages() {
        let message = |refusal: Refusal| {
            format!("{}: {refusal}\n  help: {}", <&str>::from(&refusal), refusal.advice().unwrap_or("none"))
        };
        insta::assert_snapshot!(one_of_each().into_iter().map(message).join("\n"));
    }

    #[test]
    fn the_manual_lists_every_code() {
        let manual = include_str!("../../docs/limits.md");
        let missing = Refusal::VARIANTS.iter().filter(|code| !manual.contains(&format!("| `{code}` |")));
        assert_eq!(missing.collect_vec(), Vec::<&&str>::new());
    }
}
