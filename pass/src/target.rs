//! What the planner knows about the machine.

/// In bytes.
pub const CACHE_LINE: i128 = 64;

/// Facts about the function's own target, which may differ from the module's.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Zero if the function may not use vector registers.
    pub vector_bytes: u32,
    pub vector_registers: u32,
    /// `malloc`, `free` and `errno` are there, and the function may call them.
    pub has_heap: bool,
    pub is_x86: bool,
}

impl Target {
    /// How many vectors fill a cache line. The more, the less they gain, and the more their edges cost.
    pub fn narrowness(self) -> i128 {
        (CACHE_LINE / i128::from(self.vector_bytes.max(16))).max(1)
    }
}
