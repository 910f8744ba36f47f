// 8- and 16-bit subscripts and counters wrap long before a 64-bit model of them does.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 211, M = 120, LD = 256, T = 65536 };

#define NEST(name, index)                                                                                    \
  KERNEL void name(u64 *a, i64 len, i64 off, i64 n, i64 m) {                                                 \
    FOR(j, m)                                                                                                \
      FOR(i, n) {                                                                                            \
        i64 x = index;                                                                                       \
        CHECK(1, x, len, i, j);                                                                              \
        a[x] = a[x] * 3 + j;                                                                                 \
      }                                                                                                      \
  }
NEST(kernel_u8, i *LD + (uint8_t)(off + j))
NEST(kernel_i8, i *LD + (int8_t)(off + j))
NEST(kernel_u16, (uint16_t)(off + i * LD + j))
NEST(kernel_i16, (int16_t)(off + i * M + j))

// The counter itself wraps if it starts above its end.
KERNEL void kernel_counter(u64 *a, i64 len, i64 first, i64 n, i64 end) {
  FOR(i, n)
    for (uint8_t j = first; j != (uint8_t)end; j++) {
      CHECK(2, j * n + i, len, i, j);
      a[j * n + i] = a[j * n + i] * 3 + i;
    }
}

static void go(const char *name, __typeof__(&kernel_u8) volatile k, i64 len, i64 off) {
  u64 *a = words(len);
  RUN(name, k(a, len, off, N, M));
}

int main(void) {
  go("ok/u8-ends-at-255", kernel_u8, T, 256 - M);
  go("ok/i8-ends-at-127", kernel_i8, T, 128 - M);
  go("ok/u16-ends-at-65535", kernel_u16, T, T - (N - 1) * LD - M);
  go("ok/i16-ends-at-32767", kernel_i16, T, T / 2 - N * M);
  go("ok/counter", kernel_counter, T, 0);
  go("trap/u8-last-wraps", kernel_u8, T, 257 - M);
  go("trap/u8-offset-truncated", kernel_u8, T, 256);
  go("trap/u16-last-wraps", kernel_u16, 2 * T, T - (N - 1) * LD - M + 1);
  go("trap/u16-half-wraps", kernel_u16, 2 * T, T / 2);
  go("trap/counter-wraps", kernel_counter, T, 200);
  go("trap/counter-runs-255-times", kernel_counter, T, M + 1);
  go("fail/i8-last-goes-negative", kernel_i8, T, 129 - M);
  go("fail/i16-last-goes-negative", kernel_i16, T, T / 2 - N * M + 1);
  go("fail/counter-passes-the-end", kernel_counter, 255 * N, 200);
}
