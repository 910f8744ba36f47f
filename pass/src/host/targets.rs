//! What the function's target can do, and which newer CPUs it may have versions for.

use std::ffi::{CStr, c_void};
use std::sync::LazyLock;

use inkwell::llvm_sys::LLVMLinkage;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::target::{LLVMGetModuleDataLayout, LLVMPointerSize};

use super::Source;
use super::raw::{self, llvm, present};
use crate::refusal::{Refusal, Result};
use crate::target::{Architecture, Level, Target};

/// Systems on which a program may ask the CPU what it has. In an SGX enclave, for one, that traps.
const HOSTED: [&str; 5] = ["-linux", "-darwin", "-macos", "-windows", "bsd"];

/// The test of the CPU is inline assembly. flang has LLVM's parser for that, but does not register it.
static HAS_ASSEMBLER: LazyLock<bool> = LazyLock::new(|| {
    // SAFETY: LLVM defines the function with this type, and to call it again changes nothing.
    unsafe {
        let register = libc::dlsym(libc::RTLD_DEFAULT, c"LLVMInitializeX86AsmParser".as_ptr());
        let register = std::mem::transmute::<*mut c_void, Option<extern "C" fn()>>(register);
        register.map(|register| register()).is_some()
    }
});

impl Source<'_> {
    pub(super) fn architecture(&self) -> Architecture {
        match raw::triple(self.raw()).split('-').next() {
            Some("x86_64" | "x86_64h") => Architecture::X86_64,
            Some("aarch64" | "arm64" | "arm64e") => Architecture::AArch64,
            _ => Architecture::Other,
        }
    }

    pub fn target(&self) -> Result<Target> {
        let module = llvm!(LLVMGetGlobalParent(self.raw()));
        if self.has("strictfp sanitize_address sanitize_hwaddress sanitize_memory sanitize_thread sanitize_memtag sanitize_type sanitize_numerical_stability") {
            return Err(Refusal::Instrumented);
        }
        let triple = raw::triple(self.raw());
        // A call inside one of Windows' exception funclets must name it.
        let has_funclets = triple.contains("windows-msvc") && llvm!(LLVMHasPersonalityFn(self.raw())) != 0;
        let text = |name| raw::string_attribute(self.raw(), name);
        let lists =
            |feature| text("target-features").is_some_and(|list| list.split(',').any(|it| it == feature));
        // x87 rounds when it spills, so its results change with any change to the code.
        let computes_in_x87 = lists("-sse2") && lists("+x87") && !lists("+soft-float");
        if llvm!(LLVMPointerSize(LLVMGetModuleDataLayout(module))) != 8 || has_funclets || computes_in_x87 {
            return Err(Refusal::Target);
        }

        let architecture = self.architecture();
        // LLVM's preference for 256 bits on Intel's cores is for scattered loops, not for kernels.
        let has_avx512 = architecture == Architecture::X86_64 && self.machine.vector_registers == 32;
        let bits =
            if has_avx512 && text("prefer-vector-width").is_none() { 512 } else { self.machine.vector_bits };
        let has_vectors =
            bits >= 128 && !self.has("noimplicitfloat") && text("use-soft-float").as_deref() != Some("true");

        let is_shadowed = |name: &CStr| {
            let is_data = llvm!(
                !LLVMGetNamedGlobal(module, name.as_ptr()).is_null()
                    || !LLVMGetNamedGlobalAlias(module, name.as_ptr(), name.count_bytes()).is_null()
            );
            let is_local = |found| {
                matches!(
                    llvm!(LLVMGetLinkage(found)),
                    LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage
                )
            };
            is_data
                || present(llvm!(LLVMGetNamedFunction(module, name.as_ptr())))
                    .is_some_and(|found| found == self.raw() || is_local(found))
        };
        let has_heap = triple.contains("-linux-")
            && !triple.contains("android")
            && ["no-builtins", "no-builtin-malloc", "no-builtin-free"]
                .into_iter()
                .all(|name| text(name).is_none())
            && !self.has("sanitize_realtime")
            && ![c"malloc", c"free", c"__errno_location"].into_iter().any(is_shadowed);
        Ok(Target {
            vector_bytes: if has_vectors { bits / 8 } else { 0 },
            vector_registers: self.machine.vector_registers,
            has_heap,
            architecture,
            has_versions: false,
            level: None,
            avoids_fusion: false,
        })
    }

    /// The CPUs up to `newest` that have wider vectors than `own`, the newest first.
    ///
    /// A version keeps the function's list of features, so what that turns off stays off.
    pub fn newer_targets(&self, own: Target, newest: Option<Level>) -> Vec<Target> {
        let (text, triple) = (|name| raw::string_attribute(self.raw(), name), raw::triple(self.raw()));
        let may_look = own.architecture == Architecture::X86_64
            && own.vector_bytes > 0
            && HOSTED.iter().any(|system| triple.contains(system))
            && newest.is_some()
            && *HAS_ASSEMBLER;
        // Without a name the CPU is chosen later, and with it whether the original fuses.
        let Some(own_cpu) = text("target-cpu").filter(|_| may_look) else { return Vec::new() };
        let widest = text("prefer-vector-width").and_then(|bits| bits.parse().ok()).unwrap_or(u32::MAX) / 8;
        let has = |cpu: &str, feature| self.machine.has_feature(self.raw(), cpu, feature);
        let fuses = |cpu: &str| has(cpu, c"+fma") || has(cpu, c"+fma4");
        let target = |level: Level| {
            let (cpu, (vector_bytes, vector_registers)) = (&level.to_string(), level.vectors());
            let feature = match level {
                Level::V3 => c"+avx2",
                Level::V4 => c"+avx512vl",
            };
            if Some(level) > newest || vector_bytes > widest || has(&own_cpu, feature) || !has(cpu, feature) {
                return None;
            }
            let avoids_fusion = match (fuses(&own_cpu), fuses(cpu)) {
                (true, false) => return None,
                (original, version) => original != version,
            };
            Some(Target { vector_bytes, vector_registers, level: Some(level), avoids_fusion, ..own })
        };
        Level::ALL.into_iter().rev().filter_map(target).collect()
    }
}
