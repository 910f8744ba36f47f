// A `throw` is a dead end, although its `catch` rejoins the code after the nest.
//
// RUN: %plain_clang --target=x86_64-linux-gnu -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<polyguard>' -disable-output %t.ll 2>&1 | FileCheck %s

// CHECK:      removed 1 check from a loop in `caught`
// CHECK:      exit: {{.*}} -> {{cleanup|return|try.cont}}
// CHECK-NEXT: dead end: {{.*}} -> if.then (removed)
// CHECK:      bounds: len >= n{{$}}
extern "C" long caught(long *a, long len, long n) {
  try {
    for (long i = 0; i < n; i++) {
      if (i >= len)
        throw i;
      a[i] = i;
    }
  } catch (long index) {
    return index;
  }
  return -1;
}
