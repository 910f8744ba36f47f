// a[i*ld + j] is not a 2-D array when j reaches ld or ld <= 0; rows then share elements.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 143, M = 127, T = N * (M + 3) };

KERNEL void kernel(u64 *a, i64 len, i64 off, i64 ld, i64 j0, i64 n, i64 m) {
  for (i64 j = j0; j < m; j++)
    FOR(i, n) {
      i64 x = off + i * ld + j;
      CHECK(1, x, len, i, j);
      a[x] = a[x] * 3 + i;
    }
}

KERNEL void kernel_next(u64 *a, i64 len, i64 ld, i64 n, i64 m) { // column m is the next row's column 0
  FOR(j, m)
    FOR(i, n) {
      CHECK(2, i * ld + j + 1, len, i, j);
      a[i * ld + j] += a[i * ld + j + 1] * 3;
    }
}

static void go(const char *name, i64 off, i64 ld, i64 j0) {
  u64 *a = words(T);
  RUN(name, OPAQUE(kernel)(a, T, off, ld, j0, N, M));
}
static void next(const char *name, i64 ld) {
  u64 *a = words(T);
  RUN(name, OPAQUE(kernel_next)(a, T, ld, N, M));
}

int main(void) {
  go("ok/dense", 0, M, 0);
  go("ok/padded", 0, M + 3, 0);
  next("ok/neighbour-in-padding", M + 1);
  go("trap/rows-share-one", 0, M - 1, 0);
  go("trap/ld-1", 0, 1, 0);
  go("trap/ld-0", 0, 0, 0);
  go("trap/ld-minus-1", N, -1, 0);
  go("trap/flipped-disjoint", (N - 1) * M, -M, 0);
  go("trap/column-minus-1", 1, M, -1);
  next("trap/neighbour-in-next-row", M);
  go("fail/flipped-runs-off-front", (N - 1) * M - 1, -M, 0);
  go("fail/flipped-starts-too-high", T - M + 1, -M, 0);
}
