// Source and destination overlap in part, down to one element, so interchange changes the result.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 131, M = 157, T = N * M };

KERNEL void kernel(u64 *d, i64 dn, const u64 *s, i64 sn, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      i64 x = (n - 1 - i) * m + j; // the lowest address is not the first one visited
      CHECK(1, x, sn, i, j);
      u64 v = s[x];
      CHECK(2, x, dn, i, j);
      d[x] = v * 3 + j;
    }
}

static void go(const char *name, i64 shift, i64 dn) {
  u64 *s = words(3 * T) + T;
  RUN(name, OPAQUE(kernel)(s + shift, dn, s, T, N, M));
}

int main(void) {
  go("ok/adjacent-above", T, T);
  go("ok/adjacent-below", -T, T);
  go("trap/same-array", 0, T);
  go("trap/ahead-1", 1, T);
  go("trap/behind-1", -1, T);
  go("trap/ahead-row-plus-1", M + 1, T);
  go("trap/behind-row-plus-1", -M - 1, T);
  go("trap/half", T / 2, T);
  go("trap/share-last-element", T - 1, T);
  go("trap/share-first-element", 1 - T, T);
  go("fail/overlap-and-short", 1, T - 5);
}
