//! What a host supplies because LLVM's C API cannot. `plugin.cpp` mirrors these types.

use std::ffi::{CStr, CString, c_char};

use inkwell::llvm_sys::prelude::LLVMMetadataRef;
use itertools::Itertools;

use super::raw::{self, BlockHandle, Handle};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Machine {
    pub(super) prepend: raw::Prepend,
    bindings: Option<extern "C" fn(function: Handle, list: &mut Vec<Binding>, push: Push)>,
    /// Whether this CPU has a feature, after the function's own list has turned features on and off.
    has_feature:
        Option<unsafe extern "C" fn(function: Handle, cpu: *const c_char, feature: *const c_char) -> bool>,
    pub(super) vector_bits: u32,
    pub(super) vector_registers: u32,
}

const BELOW_AVX: &str =
    "+cmov +crc32 +cx16 +cx8 +fxsr +mmx +popcnt +sahf +sse +sse2 +sse3 +sse4.1 +sse4.2 +ssse3 +x87";

type Push = extern "C" fn(list: &mut Vec<Binding>, binding: Binding);

/// A debug record: `value` is the part of `variable` that starts at an offset, or its address.
#[repr(C)]
pub struct Binding {
    pub value: Handle,
    pub variable: LLVMMetadataRef,
    pub location: LLVMMetadataRef,
    pub offset_bits: u64,
    pub is_address: bool,
}

impl Machine {
    /// For LLVM 18, from a list such as `+avx2,-avx512f`. A vector that is too wide costs speed alone.
    pub(super) fn of_features(features: &str, is_aarch64: bool) -> Machine {
        let has = |name| features.split(',').any(|feature| feature == name);
        let (vector_bits, vector_registers) = match () {
            _ if has("-sse2") || has("-neon") => (0, 0),
            _ if has("+avx512vl") => (512, 32),
            _ if has("+avx2") => (256, 16),
            _ if is_aarch64 => (128, 32),
            _ => (128, 16),
        };
        Machine { prepend, bindings: None, has_feature: None, vector_bits, vector_registers }
    }

    /// For LLVM 18, from the features that a function lists or that its level of x86-64 implies.
    ///
    /// # Safety
    /// `function` is a function in a module.
    pub unsafe fn of_attributes(function: Handle) -> Machine {
        let text = |name| raw::string_attribute(function, name).unwrap_or_default();
        let implied = match text("target-cpu").as_str() {
            "x86-64-v3" => "+avx2",
            "x86-64-v4" => "+avx512vl",
            _ => "",
        };
        let features = format!("{implied},{}", text("target-features"));
        Machine::of_features(&features, raw::triple(function).starts_with("aarch64"))
    }

    /// Takes a feature such as `+avx2`. A host that cannot tell knows only the levels of x86-64, for a
    /// function that is built for a level below AVX, and else denies everything.
    pub(super) fn has_feature(self, function: Handle, cpu: &str, feature: &CStr) -> bool {
        if let Some(has_feature) = self.has_feature {
            // SAFETY: both strings end in a zero, and outlive the call.
            return CString::new(cpu)
                .is_ok_and(|cpu| unsafe { has_feature(function, cpu.as_ptr(), feature.as_ptr()) });
        }
        let text = |name| raw::string_attribute(function, name).unwrap_or_default();
        let is_plain = ["x86-64", "x86-64-v2"].contains(&text("target-cpu").as_str())
            && text("target-features")
                .split_terminator(',')
                .all(|listed| BELOW_AVX.split(' ').contains(&listed));
        is_plain
            && matches!(
                (cpu, feature.to_bytes()),
                ("x86-64-v3" | "x86-64-v4", b"+avx2" | b"+fma") | ("x86-64-v4", b"+avx512vl")
            )
    }

    pub(super) fn bindings(self, function: Handle) -> Vec<Binding> {
        extern "C" fn push(list: &mut Vec<Binding>, binding: Binding) {
            list.push(binding);
        }
        let mut list = Vec::new();
        self.bindings.inspect(|bindings| bindings(function, &mut list, push));
        list
    }
}

/// LLVM 18 has debug intrinsics and no records, so its C API will do.
pub(super) extern "C" fn prepend(block: BlockHandle, phi: Handle) {
    let first = raw::instructions(block).next().expect("a block has a terminator");
    raw::insert_before(first, phi);
}
