// An inlined helper's restrict holds for one call. Across iterations its two rows are the same memory.
// RUN: %differential %s -march=native
// The only check of kernel_rows is outside its innermost loop, so it needs no guard.
// ANY-PATH: ok/rows-apart
#include "harness.h"

enum { N = 131, M = 157, T = N * M };

static inline void update(u64 *restrict to, const u64 *restrict from) { *to = *to * 3 + *from; }

static inline void update_row(u64 *restrict to, const u64 *restrict from, i64 m) {
  FOR(j, m)
    update(to + j, from + j);
}

KERNEL void kernel_elements(u64 *d, const u64 *s, i64 len, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      CHECK(1, i * m + j, len, i, j);
      update(d + i * m + j, s + i * m + j);
    }
}

KERNEL void kernel_rows(u64 *d, const u64 *s, i64 len, i64 n, i64 m) {
  FOR(i, n) {
    CHECK(2, i * m + m - 1, len, i, -1);
    update_row(d + i * m, s + i * m, m);
  }
}

static void go(const char *name, __typeof__(&kernel_rows) volatile k, i64 shift, i64 len) {
  u64 *s = words(3 * T) + T;
  RUN(name, k(s + shift, s, len, N, M));
}

int main(void) {
  go("ok/elements-apart", kernel_elements, T, T);
  go("ok/rows-apart", kernel_rows, T, T);
  go("trap/reads-the-last-write", kernel_elements, M, T);
  go("trap/reads-the-last-column", kernel_elements, 1, T);
  go("trap/reads-across-the-diagonal", kernel_elements, M - 1, T);
  go("trap/writes-across-the-diagonal", kernel_elements, 1 - M, T);
  go("trap/row-reads-the-last-row", kernel_rows, M, T);
  go("trap/row-overwrites-the-last-source", kernel_rows, -M, T);
  go("fail/overlap-and-short", kernel_elements, M - 1, T - 1);
}
