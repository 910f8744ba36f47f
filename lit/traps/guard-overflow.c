// The guard's own sum off + (n-1)*ld + (m-1) overflows 64 bits and lands back inside the array.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 129, M = 174, T = N * M };
#define BIT(k) (1ull << (k))

KERNEL void kernel(u64 *a, u64 len, u64 off, u64 ld, u64 n, u64 m) {
  for (u64 i = 0; i < n; i++)
    for (u64 j = 0; j < m; j++) {
      u64 x = off + i * ld + j;
      CHECK(1, x, len, i, j);
      a[x] = a[x] * 3 + i;
    }
}

static void go(const char *name, u64 len, u64 off, u64 ld, u64 n, u64 m) {
  u64 *a = words(T);
  RUN(name, OPAQUE(kernel)(a, len, off, ld, n, m));
}

int main(void) {
  go("ok/exact-fit", T, 0, M, N, M);
  go("trap/len-all-ones", UINT64_MAX, 0, M, N, M);
  go("trap/len-sign-bit", BIT(63), 0, M, N, M);
  go("trap/one-row-huge-stride", T, 0, INT64_MAX, 1, M);
  go("trap/stride-wraps-backwards", T, T - M, -(u64)M, N, M);
  go("fail/product-wraps-to-fit", T, 0, BIT(57) + M, N, M);
  go("fail/byte-offset-wraps", T, 0, BIT(61) + M, N, M);
  go("fail/stride-int64-min", T, 0, BIT(63), N, M);
  go("fail/stride-int64-max", T, N, INT64_MAX, N, M);
  go("fail/rows-wrap-product", T, 0, M, BIT(63) + N, M);
  go("fail/rows-look-like-minus-1", T, 0, M, UINT64_MAX, M);
  go("fail/cols-look-like-minus-1", T, 0, M, N, UINT64_MAX);
  go("fail/cols-fit-if-truncated", T, 0, M, N, BIT(32) + M);
  go("fail/offset-wraps-sum", T, -(u64)5, M, N, M);
  go("fail/offset-int64-max", T, INT64_MAX, M, N, M);
  go("fail/all-ones-overflows-i128", T, 3, UINT64_MAX, UINT64_MAX, UINT64_MAX);
}
