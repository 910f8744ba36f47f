// A bound that depends on an outer counter is part of the domain, exactly.
//
// RUN: %plain_clang --target=x86_64-linux-gnu -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<polyguard>' -disable-output %t.ll 2>&1 | FileCheck %s

// CHECK-LABEL: rescheduled a nest in `lower`
// CHECK:       S0(i, j, k): c[i][j] =
// CHECK-NEXT:  where {{.*}}i >= j
void lower(long n, float *c, const float *a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j <= i; j++)
      for (long k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * a[j * n + k];
}

// CHECK-LABEL: rescheduled a nest in `upper`
// CHECK:       S0(i, j, k): c[i][j] =
// CHECK-NEXT:  where {{.*}}k >= i
void upper(long n, float *c, const float *a, const float *b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = i; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
