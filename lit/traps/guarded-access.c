// A conditional invariant load, or a conditional store, faults if it is made unconditional.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 167, M = 145, T = N * M };

KERNEL void kernel_load(u64 *restrict a, i64 len, const u64 *t, const i64 *tn, i64 k, i64 gap, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      CHECK(1, i * m + j, len, i, j);
      a[i * m + j] += 1;
      if (i - j >= gap) {
        CHECK(2, k, *tn, i, j);
        a[i * m + j] *= t[k];
      }
    }
}

KERNEL void kernel_store(u64 *restrict a, const u64 *restrict s, i64 len, u64 limit, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      CHECK(3, i * m + j, len, i, j);
      if (s[i * m + j] < limit)
        a[i * m + j] = i;
    }
}

static void load(const char *name, i64 len, int length_readable, i64 claimed, i64 k, i64 gap) {
  u64 *a = words(T), *t = words(4); // t[4] and tn[1] lie in inaccessible pages
  i64 *tn = block(8);
  *tn = claimed;
  RUN(name, OPAQUE(kernel_load)(a, len, t, tn + !length_readable, k, gap, N, M));
}
static void store(const char *name, int read_only) { // no store goes to the first page of a
  at_page_start = 1;
  u64 *a = words(T), *s = words(T);
  FOR(x, PAGE / 8)
    s[x] = UINT64_MAX;
  if (read_only && mprotect(a, PAGE, PROT_READ))
    abort();
  RUN(name, OPAQUE(kernel_store)(a, s, T, 1ull << 63, N, M));
}

int main(void) {
  load("ok/always-loaded", T, 1, 4, 3, -M);
  load("ok/triangle", T, 1, 4, 3, 0);
  store("ok/writable", 0);
  load("trap/loaded-once", T, 1, 4, 3, N - 1);
  load("trap/element-unreadable", T, 1, 5, 4, N);
  load("trap/length-unreadable", T, 0, 4, 0, N);
  store("trap/skipped-cells-read-only", 1);
  load("fail/check-protects-load", T, 1, 4, 4, 50);
  load("fail/earlier-check-protects", 20 * M, 0, 4, 4, 50);
}
