//! Generates the entry point that gives every kernel the same ABI: one pointer to its `RawArgument`s.
//!
//! The shim calls through an opaque pointer, so the kernel is optimised as a function that knows nothing
//! of its arguments.

use std::path::Path;

use itertools::Itertools;

use crate::argument::Passing;
use crate::kernel::{Kernel, source_path};

pub const ENTRY: &str = "bench_entry";

pub fn c(kernel: &Kernel, source: &Path) -> String {
    let arguments = kernel.signature();
    let arguments = arguments.iter().enumerate().map(|(i, argument)| match argument.passing {
        Passing::Value => format!("*({} *)arg[{i}].data", argument.ty.c_name()),
        Passing::Shared | Passing::Mutable => format!("arg[{i}].data, arg[{i}].len"),
    });
    format!(
        r#"#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
typedef {ty} T;
#include {source:?}

void out_of_bounds(const char *array, size_t index, size_t len) {{
  fprintf(stderr, "%s[%zu] is out of bounds: the length is %zu\n", array, index, len);
  abort();
}}

struct argument {{ void *data; size_t len; }};

void {ENTRY}(const struct argument *arg) {{
  __typeof__(&{function}) volatile opaque = {function};
  opaque({arguments});
}}
"#,
        ty = kernel.ty.c_name(),
        function = kernel.name,
        arguments = arguments.format(", "),
    )
}

pub fn rust(kernel: &Kernel, source: &Path) -> String {
    let arguments = kernel.signature();
    let parameters = arguments.iter().map(|_| "_").join(", ");
    let arguments = arguments.iter().enumerate().map(|(i, argument)| match argument.passing {
        Passing::Value => format!("*get::<{}>(arg, {i}).cast()", argument.ty),
        Passing::Shared => format!("&*(get::<{0}>(arg, {i}) as *const Slice<{0}>)", argument.ty),
        Passing::Mutable => format!("&mut *(get::<{0}>(arg, {i}) as *mut Slice<{0}>)", argument.ty),
    });
    format!(
        r#"#![allow(dead_code, unsafe_op_in_unsafe_fn)]
include!({checks:?});

mod checked {{
    #[allow(unused_imports)]
    use super::Slice;
    type T = {ty};
    include!({source:?});
}}

#[repr(C)]
struct Argument(*mut u8, usize);

unsafe fn get<T>(arg: *const Argument, i: usize) -> *mut [T] {{
    let Argument(data, len) = *arg.add(i);
    std::ptr::slice_from_raw_parts_mut(data.cast(), len)
}}

#[unsafe(no_mangle)]
unsafe extern "C" fn {ENTRY}(arg: *const Argument) {{
    std::hint::black_box(checked::{function} as fn({parameters}))({arguments});
}}
"#,
        checks = source_path("checks.rs"),
        ty = kernel.ty,
        function = kernel.name,
        arguments = arguments.format(", "),
    )
}
