// The copy of a search is rotated, as the source without checks would be, and starts on a cache line.
// RUN: %differential %s -march=native
// RUN: %rustc -Copt-level=3 -Ccodegen-units=1 -Ctarget-cpu=x86-64 --crate-type=lib --emit=asm %s -o %t.s
// RUN: FileCheck %s < %t.s
// REQUIRES: x86-64
//
// CHECK-LABEL: kernel_search:
// CHECK:      .p2align 6{{[[:space:]]}}[[LOOP:.LBB[0-9_]+]]:{{[[:space:]]+}}cmpl
// CHECK-NEXT: je
// CHECK-NOT:  {{mov|lea|j}}
// CHECK:      jne [[LOOP]]
#[path = "../fresh/Inputs/harness.rs"]
mod harness;
use harness::run;
use std::hint::black_box;

#[unsafe(no_mangle)]
fn kernel_search(found: &mut [usize], grid: &[i32], height: usize, width: usize, key: i32) {
    for y in 0..height {
        for x in 0..width {
            if grid[y * width + x] == key {
                found[0] = y * width + x;
                return;
            }
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let go = |name: &str, len: i32, width: usize, key: i32| {
        let grid: Vec<i32> = (0..len).collect();
        run(name, [usize::MAX], |found| {
            black_box::<fn(_, _, _, _, _)>(kernel_search)(found, &grid, 40, width, key)
        });
    };
    for key in [0, 49, 50, 1234, 1999, 2000] {
        go(&format!("ok/key-{key}"), 2000, 50, key);
    }
    go("trap/no-columns", 2000, 0, 0);
    go("trap/found-before-the-end", 1999, 50, 1998);
    go("fail/one-short", 1999, 50, 1999);
    0
}
