// The fast path follows the target of its function, not that of the file.
//
// RUN: %clang --target=x86_64-linux-gnu -march=x86-64 -O2 -S %s -o - | FileCheck %s

// CHECK: {{^}}gemm.polyguard:
// CHECK: vfmadd{{[0-9]+}}pd {{.*}}ymm
__attribute__((target("avx2,fma"))) void gemm(long n, double *c, const double *a, const double *b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
