//! What the plugin entries of all LLVM versions share.

use std::ffi::CStr;
use std::fmt::Display;
use std::num::NonZero;
use std::sync::Mutex;
use std::thread::available_parallelism;

use inkwell::llvm_sys::prelude::LLVMMetadataRef;
use itertools::Itertools;

use super::raw::{Handle, llvm};
use super::{Machine, Source, metadata};
use crate::driver::{self, Listener, Mode};
use crate::options::{Settings, UnknownOption};

pub const VERSION: &CStr =
    match CStr::from_bytes_with_nul(concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes()) {
        Ok(version) => version,
        Err(_) => unreachable!(),
    };

/// The pass, with its options.
pub struct Pass {
    settings: Settings,
    mode: Mode,
}

pub struct Remark<'a> {
    /// A nest was rewritten.
    pub passed: bool,
    pub at: Handle,
    /// Null without debug information.
    pub location: LLVMMetadataRef,
    pub text: &'a str,
}

/// A function, with what its host knows and how it takes remarks.
pub struct Hosted {
    pub function: Handle,
    pub machine: Machine,
    pub remark: Box<dyn Fn(Remark)>,
}

impl Pass {
    /// Takes `polyguard`, `polyguard<options>`, and either inside `print<…>`. `None` for other passes.
    pub fn named(name: &str) -> Option<Result<Pass, UnknownOption>> {
        fn bracketed(text: &str) -> Option<&str> {
            text.strip_prefix('<')?.strip_suffix('>')
        }
        let printed = name.strip_prefix("print").and_then(bracketed);
        let mode = if printed.is_some() { Mode::Print } else { Mode::Rewrite };
        let rest = printed.unwrap_or(name).strip_prefix("polyguard")?;
        let options = if rest.is_empty() { rest } else { bracketed(rest)? };
        Some(Settings::with_environment(options).map(|settings| Pass { settings, mode }))
    }

    /// Returns for each function whether it has changed. Only planning leaves the calling thread, and
    /// only in the form of the pass that takes a whole module.
    ///
    /// # Safety
    /// The functions differ and have bodies, and nothing else accesses their context during the call.
    pub unsafe fn run(&self, functions: &[Hosted], is_module: bool) -> Vec<bool> {
        let remark = |hosted: &Hosted, passed, at, text: &str| {
            (hosted.remark)(Remark {
                passed,
                at,
                location: metadata::own_location(at).unwrap_or_default(),
                text,
            });
        };
        let remarks = functions
            .iter()
            .map(|hosted| move |passed, at, text: &str| remark(hosted, passed, at, text))
            .collect_vec();
        let subjects = functions.iter().zip(&remarks).map(|(hosted, remark)| {
            // SAFETY: by this function's contract.
            let source = unsafe { Source::new(hosted.function, hosted.machine) };
            (source, Listener { remark, describe: &|text| eprint!("{text}") })
        });
        let cores = || self.settings.jobs.or_else(|| available_parallelism().ok());
        let threads = is_module.then(cores).flatten().unwrap_or(NonZero::<usize>::MIN);
        driver::run_all(subjects, &self.settings, self.mode, threads)
    }
}

/// Readies the library as a plugin, and picks the entry for the host's major version of LLVM.
/// Without one it ends the process, since a plugin for other classes could only crash it.
pub fn enter<T: Copy>(entries: &[(u32, T)]) -> T {
    super::silence_panics();
    let mut host = 0;
    llvm!(inkwell::llvm_sys::core::LLVMGetVersion(&mut host, std::ptr::null_mut(), std::ptr::null_mut()));
    let Some(&(_, entry)) = entries.iter().find(|&&(major, _)| major == host) else {
        exit_with(format_args!(
            "this plugin is built for LLVM {}, but the compiler has LLVM {host}. Run `polyguard doctor`.",
            entries.iter().map(|(major, _)| major).join(", ")
        ))
    };
    entry
}

/// Ends the host with one message, however many of its threads get here.
pub fn exit_with(error: impl Display) -> ! {
    static EXITING: Mutex<()> = Mutex::new(());
    let _first = EXITING.lock();
    eprintln!("error: polyguard: {error}");
    // SAFETY: it takes any status. Unlike `exit` it destroys nothing that the host's other threads use.
    unsafe { libc::_exit(1) }
}
