//! The entry points of the LLVM plugin. `plugin.cpp` is the other half.

use std::ffi::{c_char, c_void};

use inkwell::llvm_sys::prelude::{LLVMMetadataRef, LLVMValueRef};

use super::Source;
use super::source::Machine;
use crate::driver::{self, Listener, Mode};
use crate::options::Options;

#[repr(C)]
struct Text {
    data: *const u8,
    size: usize,
}

#[repr(C)]
struct Host {
    remarks: *mut c_void,
    remark: extern "C" fn(
        remarks: *mut c_void,
        passed: bool,
        at: LLVMValueRef,
        location: LLVMMetadataRef,
        message: Text,
    ),
    error: extern "C" fn(function: LLVMValueRef, message: Text),
    machine: Machine,
}

#[repr(C)]
struct PassPluginLibraryInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(builder: *mut c_void),
    before_code_generation: *const c_void,
}

unsafe extern "C" {
    fn polyguard_register(builder: *mut c_void);
    safe static polyguard_plugin_api: u32;
}

impl Text {
    fn new(text: &str) -> Self {
        Text { data: text.as_ptr(), size: text.len() }
    }

    fn to_string_lossy(&self) -> String {
        // SAFETY: `plugin.cpp` passes the bytes of a string that outlives the call.
        unsafe { super::raw::string(self.data.cast(), self.size) }
    }
}

/// Exported from Rust, because a `cdylib` hides the symbols of its C++.
#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PassPluginLibraryInfo {
    super::silence_panics();
    PassPluginLibraryInfo {
        api_version: polyguard_plugin_api,
        name: c"polyguard".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: polyguard_register,
        before_code_generation: std::ptr::null(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn polyguard_accepts(options: Text) -> bool {
    options
        .to_string_lossy()
        .parse::<Options>()
        .inspect_err(|error| eprintln!("error: polyguard: {error}"))
        .is_ok()
}

/// Returns whether the function has changed.
#[unsafe(no_mangle)]
extern "C" fn polyguard_run(
    function: LLVMValueRef,
    host: &Host,
    options: Text,
    print: bool,
    has_complained: &mut bool,
) -> bool {
    let options = match Options::with_environment(&options.to_string_lossy()) {
        Ok(options) => options,
        Err(error) => {
            if !std::mem::replace(has_complained, true) {
                (host.error)(function, Text::new(&format!("POLYGUARD_OPTIONS: {error}")));
            }
            return false;
        }
    };
    // SAFETY: the pass manager hands over a function with a body, for the length of this call.
    let source = unsafe { Source::new(function, host.machine) };
    let remark = |passed, at, message: &str| {
        let location = super::metadata::own_location(at).unwrap_or_default();
        (host.remark)(host.remarks, passed, at, location, Text::new(message));
    };
    let listener = Listener { remark: &remark, describe: &|text| eprint!("{text}") };
    driver::run(source, options, if print { Mode::Print } else { Mode::Rewrite }, &listener)
}
