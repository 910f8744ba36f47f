// A program without a C library still links when its gemm is tiled.
// RUN: %rustc -Copt-level=3 -Ccodegen-units=1 -Cpanic=abort -Clink-arg=-nostartfiles -Clink-arg=-nostdlib \
// RUN:   %s -o %t 2>&1 | FileCheck %s
// CHECK: rescheduled a nest in {{.*}}gemm{{.*}} (register tiles)
#![no_std]
#![no_main]
#[panic_handler]
fn p(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
#[inline(never)]
fn gemm(n: usize, c: &mut [f32], a: &[f32], b: &[f32]) {
    for i in 0..n {
        for j in 0..n {
            for k in 0..n {
                c[i * n + j] += a[i * n + k] * b[k * n + j];
            }
        }
    }
}
#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    use core::hint::black_box as x;
    gemm(x(0), x(&mut []), x(&[]), x(&[]));
    loop {}
}
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}
