//! Prints scenarios as harness.h does, for tests that are written wholly in Rust.

use std::fmt::Debug;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::panic::{self, AssertUnwindSafe};

/// `len` scattered numbers below 251.
pub fn data<T: From<u8>>(len: usize) -> Vec<T> {
    (len..2 * len).map(|x| T::from((x * x / 7 % 251) as u8)).collect()
}

/// Runs a kernel on its output, and prints a hash of that. A panic's place and message precede the line.
pub fn run<T: Debug>(name: &str, mut output: T, kernel: impl FnOnce(&mut T)) {
    panic::set_hook(Box::new(|info| println!("{info}")));
    let failed = panic::catch_unwind(AssertUnwindSafe(|| kernel(&mut output))).is_err();
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(format!("{output:?}"));
    println!("{name} mem={hash:016x}{}", if failed { " oob#1" } else { "" });
}
