// One array is accessed at several widths, so accesses with different subscripts share bytes.
// RUN: %differential %s -march=native -fno-strict-aliasing
#include "harness.h"

enum { N = 131, M = 157, T = N * M };

// Writes words, and reads the array's bytes from an offset.
KERNEL void kernel_bytes(u64 *a, i64 len, i64 off, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      i64 x = i * m + j;
      CHECK(1, 8 * x + off, 8 * len, i, j);
      CHECK(2, x, len, i, j);
      a[x] = a[x] * 3 + ((uint8_t *)a)[8 * x + off];
    }
}

// The same subscript means another place at another width.
KERNEL void kernel_halves(u64 *a, i64 len, i64 off, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      i64 x = i * m + j;
      CHECK(3, x + off, 2 * len, i, j);
      CHECK(4, x, len, i, j);
      ((uint32_t *)a)[x + off] = a[x] * 3 >> 7;
    }
}

// Each store is wider than the stride, and half covers the one before.
KERNEL void kernel_straddle(u64 *a, i64 len, i64 ld, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      u64 value = i * 0x100000001 + j;
      CHECK(5, i * ld + j + 1, 2 * len, i, j);
      memcpy((uint32_t *)a + i * ld + j, &value, sizeof value);
    }
}

static void go(const char *name, __typeof__(&kernel_bytes) volatile k, i64 parameter) {
  u64 *a = words(2 * T);
  RUN(name, k(a, 2 * T, parameter, N, M));
}

int main(void) {
  go("ok/bytes-beyond-the-words", kernel_bytes, 8 * T);
  go("ok/halves-beyond-the-words", kernel_halves, 2 * T);
  go("trap/byte-of-the-same-word", kernel_bytes, 7);
  go("trap/byte-of-the-next-word", kernel_bytes, 8);
  go("trap/byte-in-the-next-row", kernel_bytes, 8 * M - 1);
  go("trap/only-the-last-byte-shared", kernel_bytes, 8 * T - 1);
  go("trap/halves-in-place", kernel_halves, 0);
  go("trap/only-the-last-half-shared", kernel_halves, 2 * T - 1);
  go("trap/straddle-padded-rows", kernel_straddle, M + 1);
  go("trap/straddle-into-the-next-row", kernel_straddle, M);
  go("fail/bytes-run-off-the-end", kernel_bytes, 8 * T + 8);
}
