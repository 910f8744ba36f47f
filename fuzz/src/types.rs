//! The machine types of counters, scalars and array elements.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Displays as its Rust name, which the C prelude defines too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Type {
    Signed(u32),
    Unsigned(u32),
    Float(u32),
}

impl Type {
    pub const U64: Type = Type::Unsigned(64);

    pub fn bits(self) -> u32 {
        let (Type::Signed(bits) | Type::Unsigned(bits) | Type::Float(bits)) = self;
        bits
    }

    pub fn bytes(self) -> usize {
        self.bits() as usize / 8
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::Float(_))
    }

    /// Whether every value can be cast to `target`. C leaves most casts from float to integer undefined.
    pub fn casts_to(self, target: Type) -> bool {
        !self.is_float() || target.is_float()
    }

    /// Reduces `value` to the range of this integer type, as a cast does.
    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - self.bits();
        match self {
            Type::Signed(_) => (value << unused) >> unused,
            _ => ((value << unused) as u128 >> unused) as i128,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Signed(bits) => write!(f, "i{bits}"),
            Type::Unsigned(bits) => write!(f, "u{bits}"),
            Type::Float(bits) => write!(f, "f{bits}"),
        }
    }
}
