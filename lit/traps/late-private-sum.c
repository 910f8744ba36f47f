// The sum first runs in row 2, but its nest starts in row 1. Its scratch array must still hold the last row.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 28, T = N * N };

KERNEL void kernel(u64 *c, const u64 *a, i64 len, i64 ld, u64 alpha, u64 beta) {
  FOR(i, N)
    FOR(j, i) {
      u64 sum = 0;
      FOR(k, j) {
        CHECK(1, i * ld + k, len, i, k);
        sum += a[i * ld + k] * a[j * ld + k];
      }
      c[i * ld + j] = alpha * sum + beta * c[i * ld + j];
    }
}

int main(void) {
  u64 *c = words(T), *a = words(T);
  RUN("ok/triangle", OPAQUE(kernel)(c, a, T, N, 3, 5));
}
