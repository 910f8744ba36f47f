// A checked gemm, for the traps that lie in its surroundings. The rows of c are ld apart.
#pragma once
#include "harness.h"

KERNEL void kernel(double *c, i64 cn, i64 ld, const double *a, i64 an, const double *b, i64 bn, i64 n, i64 m,
                   i64 kk) {
  FOR(i, n)
    FOR(j, m)
      FOR(k, kk) {
        CHECK(1, i * kk + k, an, i, k);
        CHECK(2, k * m + j, bn, k, j);
        CHECK(3, i * ld + j, cn, i, j);
        c[i * ld + j] += a[i * kk + k] * b[k * m + j];
      }
}
