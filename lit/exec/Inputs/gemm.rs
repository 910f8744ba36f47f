//! Exports the benchmark's safe gemms to gemm.c, and tells it of their panics.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};
use std::slice;

#[cfg(F32)]
type T = f32;
#[cfg(not(F32))]
type T = f64;

mod checked {
    use super::T;
    include!("../../../bench/kernels/gemm/checked.rs");
}

type Gemm = fn(&mut [T], &[T], &[T], usize, usize, usize);

unsafe extern "C" {
    safe fn record_panic(line: u32, column: u32, message_hash: u64);
}

fn catch(kernel: impl FnOnce()) {
    panic::set_hook(Box::new(|info| {
        let place = info.location().unwrap();
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(info.payload_as_str().unwrap());
        record_panic(place.line(), place.column(), hash);
    }));
    _ = panic::catch_unwind(AssertUnwindSafe(kernel));
}

macro_rules! export {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            c: *mut T, c_len: usize, a: *const T, a_len: usize, b: *const T, b_len: usize,
            n: usize, m: usize, p: usize,
        ) {
            // SAFETY: the driver passes arrays of these lengths, and c overlaps neither of the others.
            let c = unsafe { slice::from_raw_parts_mut(c, c_len) };
            let (a, b) = unsafe { (slice::from_raw_parts(a, a_len), slice::from_raw_parts(b, b_len)) };
            catch(|| black_box(checked::$name as Gemm)(c, a, b, n, m, p));
        }
    )*};
}

export!(gemm_ijk gemm_ikj gemm_jik gemm_jki gemm_kij gemm_kji gemm_ijk_sum gemm_jik_sum gemm_at gemm_bt);
