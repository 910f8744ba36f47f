#![allow(warnings, arithmetic_overflow)]

use std::hash::{DefaultHasher, Hash, Hasher};
use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};

#[repr(C)]
pub struct View {
    data: *mut u8,
    len: u64,
    dim: [u64; 3],
    stride: [u64; 3],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Report {
    site: u64,
    subscript: u64,
    limit: u64,
    counter: u64,
    stored: u64,
    scalars: u64,
    error: u64,
}

type Pointer = *mut u8;

#[repr(C)]
pub struct Row {
    data: Pointer,
    len: u64,
}

type Entry = unsafe fn(*const i64, *const i64, *const View);

static mut report: Report = unsafe { std::mem::zeroed() };

#[inline(always)]
fn MIN<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

#[inline(always)]
fn MAX<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

#[inline(always)]
unsafe fn MEMSET(target: *mut u8, byte: u8, size: u64) {
    target.write_bytes(byte, size as usize)
}

#[inline(always)]
unsafe fn MEMCPY(target: *mut u8, source: *const u8, size: u64) {
    target.copy_from_nonoverlapping(source, size as usize)
}

#[inline(always)]
unsafe fn MEMMOVE(target: *mut u8, source: *const u8, size: u64) {
    target.copy_from(source, size as usize)
}

#[cold]
#[inline(never)]
unsafe fn fail(site: u64, subscript: u64, limit: u64, counter: u64) -> ! {
    report = Report { site, subscript, limit, counter, ..report };
    panic::resume_unwind(Box::new(()))
}

#[cold]
#[inline(never)]
unsafe fn fail_odd(site: u64, subscript: u64, limit: u64, counter: u64) -> ! {
    fail(!site, subscript, limit, counter)
}

unsafe fn observe(bits: u64) {
    report.scalars = report.scalars * 31 + bits;
}

// A NaN's sign and payload are open.
unsafe fn observe_float(value: f64) {
    observe(if value == value { value.to_bits() } else { 1 })
}

#[inline(never)]
unsafe fn opaque(bits: u64) {
    observe(black_box(bits))
}

#[inline(never)]
unsafe fn opaque_float(value: f64) {
    observe_float(black_box(value))
}

struct Cleanup;

impl Drop for Cleanup {
    fn drop(&mut self) {
        unsafe { report.stored += 1 }
    }
}

#[no_mangle]
pub unsafe extern "C" fn run(entry: Entry, params: *const i64, scalars: *const i64, arrays: *const View, out: *mut Report) {
    // The message of a failed index holds the subscript and the length.
    panic::set_hook(Box::new(|info| {
        let mut hasher = DefaultHasher::new();
        info.payload_as_str().hash(&mut hasher);
        report.site = info.location().map_or(0, |location| location.line().into());
        report.subscript = hasher.finish();
    }));
    report = std::mem::zeroed();
    panic::catch_unwind(AssertUnwindSafe(|| entry(params, scalars, arrays)));
    *out = report;
}
