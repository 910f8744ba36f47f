// Without its check LLVM could vectorise this sum in order, as it does for AArch64, and split each fmuladd.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 3001 };

KERNEL void kernel(double *result, const double *a, const double *b, i64 len, i64 n, i64 step) {
  double sum = 0;
  FOR(k, n) {
    CHECK(1, step * k + 1, len, k, 0);
    sum += a[k] * b[k];
  }
  *result = sum;
}

int main(void) {
  FOR(round, 8)
    RUN("ok/dot", OPAQUE(kernel)(reals(1), reals(N), reals(N), 3 * N, N, 3));
}
