//! What the planner knows about the machine.

use std::fmt;

/// In bytes.
pub const CACHE_LINE: i128 = 64;

/// Facts about the function's own target, which may differ from the module's, or about a newer CPU
/// that the function may find itself on.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Zero if the function may not use vector registers.
    pub vector_bytes: u32,
    pub vector_registers: u32,
    /// `malloc`, `free` and `errno` are there, and the function may call them.
    pub has_heap: bool,
    pub architecture: Architecture,
    /// Versions for newer CPUs may go with a plan for this one.
    pub has_versions: bool,
    /// The newer CPU. `None` for the function's own target.
    pub level: Option<Level>,
    /// It has fused multiply-add and the function's own target has none, so it must not use it.
    pub avoids_fusion: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    AArch64,
    Other,
}

/// A level of x86-64, as its ABI defines them. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    V3 = 3,
    V4 = 4,
}

impl Target {
    /// How many vectors fill a cache line. The more, the less they gain, and the more their edges cost.
    pub fn narrowness(self) -> i128 {
        (CACHE_LINE / i128::from(self.vector_bytes.max(16))).max(1)
    }
}

impl Architecture {
    /// Whether LLVM may vectorise a sum in order, and split its `fmuladd` to do so.
    pub fn splits_fused_sums(self) -> bool {
        self != Architecture::X86_64
    }
}

impl Level {
    pub const ALL: [Level; 2] = [Level::V3, Level::V4];

    /// The bytes of a vector, and the number of registers.
    pub fn vectors(self) -> (u32, u32) {
        match self {
            Level::V3 => (32, 16),
            Level::V4 => (64, 32),
        }
    }
}

/// LLVM's name for the CPU.
impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "x86-64-v{}", *self as u8)
    }
}
