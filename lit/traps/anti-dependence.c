// Each element is read before a later iteration overwrites it, and interchange would reverse that.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 109, M = 127, T = N * M };

#define NEST(name, row, column)                                                                              \
  KERNEL void name(u64 *a, i64 len, i64 n, i64 m) {                                                          \
    for (i64 j = 1; j < m - 1; j++)                                                                          \
      for (i64 i = 1; i < n - 1; i++) {                                                                      \
        CHECK(1, (i + row) * m + j + column, len, i, j);                                                     \
        CHECK(2, i * m + j, len, i, j);                                                                      \
        a[i * m + j] = a[(i + row) * m + j + column] * 3 + 1;                                                \
      }                                                                                                      \
  }
NEST(kernel_across, -1, 1)
NEST(kernel_along, 1, 1)

static void go(const char *name, __typeof__(&kernel_along) volatile k, i64 len) {
  u64 *a = words(T);
  RUN(name, k(a, len, N, M));
}

int main(void) {
  go("ok/order-must-stay", kernel_across, T);
  go("ok/order-may-change", kernel_along, T);
  go("fail/one-short", kernel_along, T - 1);
}
