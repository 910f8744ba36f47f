// In a `main` that ends in exit(), no path returns. The end of the loop is still its normal exit.
//
// RUN: %plain_clang --target=x86_64-linux-gnu -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<polyguard>' -disable-output %t.ll 2>&1 | FileCheck %s

_Noreturn void exit(int), abort(void);
long size(void), *allocate(long);

// CHECK:      removed 1 check from a loop in `main`
// CHECK:      exit: {{.*}} -> for.cond.cleanup
// CHECK-NEXT: dead end: {{.*}} -> if.then (removed)
// CHECK:      bounds:
int main(void) {
  long n = size(), len = size(), *a = allocate(len);
  for (long i = 0; i < n; i++) {
    if (i >= len)
      abort();
    a[i] = i;
  }
  exit(0);
}
