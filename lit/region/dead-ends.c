// A dead end may branch, be shared, store or spin. Its contents do not matter.
//
// RUN: %plain_clang --target=x86_64-linux-gnu -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<polyguard>' -disable-output %t.ll 2>&1 | FileCheck %s

_Noreturn void fail(long);
_Noreturn void fail_quietly(void);
extern int verbose;
extern volatile long last_index;

// CHECK-LABEL: removed 1 check from a loop in `branches`
// CHECK:       bounds: len >= n{{$}}
void branches(long *a, long len, long n) {
  for (long i = 0; i < n; i++) {
    if (i >= len) {
      if (verbose)
        fail(i);
      fail_quietly();
    }
    a[i] = i;
  }
}

// CHECK-LABEL: removed 2 checks from a loop in `shared`
// CHECK:       dead end: {{.*}} -> [[HANDLER:.*]] (removed)
// CHECK-NEXT:  dead end: {{.*}} -> [[HANDLER]] (removed)
// CHECK:       bounds:
// CHECK-DAG:   a_len >= n
// CHECK-DAG:   b_len >= n
// CHECK:       code:
void shared(long *a, long a_len, long *b, long b_len, long n) {
  for (long i = 0; i < n; i++) {
    if (i >= a_len)
      goto handler;
    a[i] = i;
    if (i >= b_len)
      goto handler;
    b[i] = i;
  }
  return;
handler:
  fail_quietly();
}

// CHECK-LABEL: removed 1 check from a loop in `stores`
// CHECK:       bounds: len >= n{{$}}
void stores(long *a, long len, long n) {
  for (long i = 0; i < n; i++) {
    if (i >= len) {
      last_index = i;
      a[0] = -1;
      fail_quietly();
    }
    a[i] = i;
  }
}

// CHECK-LABEL: removed 1 check from a loop in `spins`
// CHECK:       bounds: len >= n{{$}}
void spins(long *a, long len, long n) {
  for (long i = 0; i < n; i++) {
    if (i >= len)
      for (;;)
        last_index = i;
    a[i] = i;
  }
}
