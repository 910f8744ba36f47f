//! Loads shared objects and calls into them.
#![expect(unsafe_code, reason = "kernels and OpenBLAS are reached through FFI")]

use std::env;
use std::ffi::{CStr, c_char};
use std::time::{Duration, Instant};

use anyhow::Result;
use libloading::Library;

use crate::compile::Artifact;
use crate::data::{Data, RawArgument};
use crate::shim::ENTRY;

pub struct LoadedKernel {
    entry: unsafe extern "C" fn(*const RawArgument),
    /// Keeps `entry` mapped.
    _library: Library,
}

impl LoadedKernel {
    pub fn load(artifact: &Artifact) -> Result<Self> {
        // SAFETY: the library is a kernel and its shim, which defines `ENTRY` with this type.
        unsafe {
            let library = Library::new(&artifact.library)?;
            Ok(Self { entry: *library.get(ENTRY.as_bytes())?, _library: library })
        }
    }

    /// Runs the kernel once. `data` must come from the same kernel's arguments.
    pub fn time(&self, data: &mut Data) -> Duration {
        let arguments = data.raw();
        let start = Instant::now();
        // SAFETY: the shim was generated from the table entry that describes `data`, whose buffers are
        // distinct and exclusively borrowed.
        unsafe { (self.entry)(arguments.as_ptr()) };
        start.elapsed()
    }
}

/// Holds OpenBLAS in memory, since it reads its settings once, when it is loaded.
pub struct OpenBlas(Library);

impl OpenBlas {
    /// Loads OpenBLAS with one thread and a free choice of core. Call it before starting any thread.
    pub fn load() -> Result<Self> {
        // SAFETY: no other thread exists to read the environment, and OpenBLAS is safe to initialise.
        unsafe {
            env::remove_var("OPENBLAS_CORETYPE");
            env::remove_var("OPENBLAS_L2_SIZE");
            env::set_var("OPENBLAS_NUM_THREADS", "1");
            Ok(Self(Library::new("libopenblas.so.0")?))
        }
    }

    /// The microarchitecture whose kernels OpenBLAS selected.
    pub fn core(&self) -> Result<String> {
        // SAFETY: this is the function's type in cblas.h, and it returns a static C string.
        unsafe {
            let name = self.0.get::<unsafe extern "C" fn() -> *const c_char>(b"openblas_get_corename")?;
            Ok(CStr::from_ptr(name()).to_string_lossy().into_owned())
        }
    }
}
