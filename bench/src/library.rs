//! Loads shared objects and calls into them.
#![expect(unsafe_code, reason = "kernels and OpenBLAS are reached through FFI")]

use std::env;
use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use libloading::Library;

use crate::data::{Data, RawArgument};
use crate::shim::ENTRY;

#[derive(Clone, Copy)]
pub struct LoadedKernel(unsafe extern "C" fn(*const RawArgument));

impl LoadedKernel {
    /// The library is never unloaded, since the threads of an OpenMP runtime would outlive its code.
    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: the library is a kernel and its shim, which defines `ENTRY` with this type.
        unsafe { Ok(Self(*ManuallyDrop::new(Library::new(path)?).get(ENTRY.as_bytes())?)) }
    }

    /// Calls the kernel once on each copy, and returns the seconds that a call took on average.
    /// The copies must come from the same kernel's arguments.
    pub fn time(self, copies: &mut [Data]) -> f64 {
        let calls = Data::raw(copies);
        let start = Instant::now();
        for arguments in &calls {
            // SAFETY: the shim was generated from the table entry that describes the copies, whose buffers
            // are distinct and exclusively borrowed.
            unsafe { self.0(arguments.as_ptr()) };
        }
        start.elapsed().as_secs_f64() / calls.len() as f64
    }
}

/// Holds OpenBLAS in memory, since it reads its settings once, when it is loaded.
pub struct OpenBlas(Library);

impl OpenBlas {
    /// Loads OpenBLAS with one thread and a free choice of core. Call it while no other thread runs.
    pub fn load() -> Result<Self> {
        // SAFETY: no other thread is awake to read the environment, and OpenBLAS is safe to initialise.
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
