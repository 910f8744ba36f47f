// The bounds test is exact: an array that just fits passes it.
//
// RUN: %plain_clang --target=x86_64-linux-gnu -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<polyguard>' -disable-output %t.ll 2>&1 | FileCheck %s

_Noreturn void fail(void);

// CHECK-LABEL: polyguard: nest at {{.*}} in flat
// CHECK:       bounds: len >= {{n\*m|m\*n}}{{$}}
void flat(long n, long m, long *a, long len) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      if (i * m + j >= len)
        fail();
      a[i * m + j] = j;
    }
}

// CHECK-LABEL: polyguard: nest at {{.*}} in strided
// CHECK:       bounds: len + 1 >= 3*n{{$}}
void strided(long n, long *a, long len) {
  for (long i = 0; i < n; i++) {
    if (3 * i + 1 >= len)
      fail();
    a[3 * i + 1] = i;
  }
}

// A check that runs only in some iterations counts only for those.
// CHECK-LABEL: polyguard: nest at {{.*}} in conditional
// CHECK:       bounds: len + 5 >= n{{$}}
void conditional(long n, long *a, long len) {
  for (long i = 0; i < n; i++)
    if (i >= 5) {
      if (i - 5 >= len)
        fail();
      a[i - 5] = i;
    }
}
