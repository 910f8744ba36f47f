// Whether the sum is in memory, promoted by LLVM or private, a gemm is the same single statement.
//
// RUN: %plain_clang --target=x86_64-linux-gnu -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<polyguard>' -disable-output %t.ll 2> %t.txt
// RUN: FileCheck %s -DNAME=memory < %t.txt
// RUN: FileCheck %s -DNAME=promoted < %t.txt
// RUN: FileCheck %s -DNAME=private_sum < %t.txt
//
// CHECK:      rescheduled a nest in `[[NAME]]` (register tiles)
// CHECK:      statements:
// CHECK-NEXT: S0(i, j, k): c[i][j] = fmuladd(a[i*n + k], b[k*n + j], c[i][j]);
// CHECK-NEXT: where
// CHECK-NEXT: code:

void memory(long n, float *c, const float *a, const float *b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

void promoted(long n, float *restrict c, const float *a, const float *b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

void private_sum(long n, float *c, const float *a, const float *b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      float sum = c[i * n + j];
      for (long k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
