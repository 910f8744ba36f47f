//! The entry for LLVM 19 to 22. `plugin.cpp` is the other half, and the library holds one copy of it
//! for each version. The interface for Julia comes along from `polyguard_pass`.

#![allow(unsafe_code, reason = "the host hands over raw handles")]

use std::ffi::{c_char, c_void};

use polyguard_pass::{Handle, Hosted, Machine, Pass, Remark};

#[repr(C)]
struct Text {
    data: *const u8,
    size: usize,
}

/// One function, with what the pass needs to know of its host.
#[repr(C)]
struct Host {
    function: Handle,
    remarks: *mut c_void,
    remark: extern "C" fn(remarks: *mut c_void, passed: bool, at: Handle, location: *mut c_void, text: Text),
    error: extern "C" fn(function: Handle, message: Text),
    machine: Machine,
    has_changed: bool,
}

impl Host {
    fn hosted(&self) -> Hosted {
        let &Host { function, remarks, remark, machine, .. } = self;
        let remark = move |Remark { passed, at, location, text }: Remark| {
            remark(remarks, passed, at, location.cast(), Text::new(text));
        };
        Hosted { function, machine, remark: Box::new(remark) }
    }
}

/// Writes a `PassPluginLibraryInfo`.
type Describe = unsafe extern "C" fn(info: *mut c_void, version: *const c_char);

macro_rules! entries {
    ($($major:literal),*) => {
        const ENTRIES: &[(u32, Describe)] = &[$({
            unsafe extern "C" {
                #[link_name = concat!("polyguard_describe_", $major)]
                fn describe(info: *mut c_void, version: *const c_char);
            }
            ($major, describe)
        }),*];
    };
}
include!(concat!(env!("OUT_DIR"), "/entries.rs"));

impl Text {
    fn new(text: &str) -> Self {
        Text { data: text.as_ptr(), size: text.len() }
    }

    fn to_string_lossy(&self) -> String {
        // SAFETY: `plugin.cpp` passes the bytes of a string that outlives the call.
        unsafe { polyguard_pass::string(self.data.cast(), self.size) }
    }
}

/// The result is longer from LLVM 22 on, so no one signature fits. This passes on the address at
/// which the caller expects it.
#[unsafe(no_mangle)]
#[unsafe(naked)]
extern "C" fn llvmGetPassPluginInfo() {
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!("jmp {}", sym describe);
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!("mov x0, x8", "b {}", sym describe);
}

extern "C" fn describe(info: *mut c_void) -> *mut c_void {
    // SAFETY: the host has made room for the structure of its own version.
    unsafe { polyguard_pass::enter(ENTRIES)(info, polyguard_pass::VERSION.as_ptr()) };
    info
}

/// Whether this names the pass. A fault in the environment's options is left for the first run.
#[unsafe(no_mangle)]
extern "C" fn polyguard_accepts(name: Text) -> bool {
    match Pass::named(&name.to_string_lossy()) {
        Some(Err(error)) if !error.is_in_environment => {
            eprintln!("error: polyguard: {error}");
            false
        }
        pass => pass.is_some(),
    }
}

/// Runs on `count` functions, at least one, and tells each host whether its function has changed.
///
/// # Safety
/// `hosts` is an array of that length, with different functions of one module that have bodies.
#[unsafe(no_mangle)]
unsafe extern "C" fn polyguard_run(
    hosts: *mut Host,
    count: usize,
    is_module: bool,
    name: Text,
    has_complained: &mut bool,
) {
    // SAFETY: by this function's contract.
    let hosts = unsafe { std::slice::from_raw_parts_mut(hosts, count) };
    match Pass::named(&name.to_string_lossy()).expect("the name was accepted") {
        Ok(pass) => {
            let functions: Vec<_> = hosts.iter().map(Host::hosted).collect();
            // SAFETY: the pass manager hands over the functions for the length of this call.
            let changes = unsafe { pass.run(&functions, is_module) };
            hosts.iter_mut().zip(changes).for_each(|(host, has_changed)| host.has_changed = has_changed);
        }
        Err(error) => {
            if !std::mem::replace(has_complained, true) {
                (hosts[0].error)(hosts[0].function, Text::new(&error.to_string()));
            }
        }
    }
}
