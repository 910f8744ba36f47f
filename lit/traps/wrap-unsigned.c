// 32-bit and size_t arithmetic wraps in subscripts and loop bounds; exact integers model it wrongly.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 129, M = 163, T = N * M };
typedef uint32_t u32;

KERNEL void kernel_u32(u64 *a, u64 len, u32 base, u32 off, u32 ld, u32 n, u32 m) {
  for (u32 j = 0; j < m; j++)
    for (u32 i = 0; i < n; i++) {
      u64 x = base + off + i * ld + j;
      CHECK(1, x, len, i, j);
      a[x] = a[x] * 3 + j;
    }
}

KERNEL void kernel_size(u64 *a, u64 len, u64 back, u64 ld, u64 n, u64 m) {
  for (u64 i = 0; i < n; i++)
    for (u64 j = 0; j < m - 1; j++) {
      u64 x = i * ld + j + 1 - back;
      CHECK(2, x, len, i, j);
      a[x] = a[x] * 3 + i;
    }
}

static void go32(const char *name, u64 len, u32 base, u32 off, u32 ld) {
  u64 *a = words(T);
  RUN(name, OPAQUE(kernel_u32)(a, len, base, off, ld, N, M));
}
static void go64(const char *name, u64 back, u64 m) {
  u64 *a = words(T);
  RUN(name, OPAQUE(kernel_size)(a, T, back, M, N, m));
}

int main(void) {
  u64 loose = 1ull << 44; // a limit that the unwrapped subscripts would pass too
  go32("ok/u32", T, 0, 0, M);
  go64("ok/size", 1, M);
  go32("trap/offsets-cancel", loose, 0xffffff00u, 0x100, M);
  go32("trap/sign-bits-cancel", loose, 0x80000000u, 0x80000000u, M);
  go32("trap/stride-is-minus-m", loose, 0, T - M, -(u32)M);
  go64("trap/bound-is-0", 1, 1);
  go32("fail/odd-rows-far-away", T, 0, 0, 0x80000000u);
  go32("fail/last-row-wraps-to-0", T, 0, 0, 1u << 25);
  go32("fail/starts-at-minus-1", T, 0, -1u, M);
  go64("fail/bound-underflows", 1, 0);
  go64("fail/subscript-underflows", 2, M);
}
