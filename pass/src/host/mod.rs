//! Everything that touches LLVM, and so all `unsafe` code.
//!
//! LLVM's C API is used as LLVM 18 has it, so that one core can serve older hosts. The library
//! links no LLVM; the host process provides it.
//!
//! # Safety
//!
//! Each call into LLVM relies on one fact: while the pass runs on a function, this thread alone uses
//! the function's context, and no handle is used after its object is erased. Only `splice` erases
//! anything that the analysis has seen, and it runs last.

#![allow(unsafe_code, reason = "LLVM's C API is unsafe to call")]

mod build;
mod entry;
mod julia;
mod machine;
mod metadata;
mod parcel;
mod raw;
mod read;
mod source;
mod splice;
mod ssa;
mod targets;
mod unfused;
mod variables;

pub use build::{Builder, Ty, Val};
pub use entry::{Hosted, Pass, Remark, VERSION, enter, exit_with};
pub use machine::Machine;
pub use metadata::is_library;
pub use parcel::Parcel;
pub use raw::{Handle, string};
pub use source::Source;
pub use splice::{BlockCopy, Splice};

/// A contained panic becomes a remark. This copy of `std` is the library's own, and so is the hook.
fn silence_panics() {
    std::panic::set_hook(Box::new(|panic| {
        if std::env::var_os("POLYGUARD_BACKTRACE").is_some() {
            eprintln!("{panic}\n{}", std::backtrace::Backtrace::force_capture());
        }
    }));
}
