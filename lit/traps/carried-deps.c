// Dependences forbid the tempting interchange, tiling or fusion, some only for certain parameters.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 109, T = N * N, EDGE = 3 };

KERNEL void kernel_distance(u64 *a, i64 len, i64 n, i64 di, i64 dj) {
  for (i64 j = EDGE; j < n - EDGE; j++)
    for (i64 i = EDGE; i < n - EDGE; i++) {
      CHECK(1, (i + di) * n + j + dj, len, i, j);
      CHECK(2, i * n + j, len, i, j);
      a[i * n + j] += a[(i + di) * n + j + dj] * 3;
    }
}
KERNEL void kernel_sweep(u64 *a, i64 len, i64 n, i64 steps, i64 add) { // in place: tiles need skewing
  FOR(t, steps)
    for (i64 i = 1; i < n - 1; i++)
      for (i64 j = 1; j < n - 1; j++) {
        CHECK(3, (i + 1) * n + j - 1, len, i, j);
        a[i * n + j] += a[(i - 1) * n + j + 1] * 3 + a[(i + 1) * n + j - 1] + a[i * n + j - 1] + add;
      }
}
KERNEL void kernel_pivot(u64 *a, i64 len, i64 n, i64 steps, i64 add) { // looks like gemm; k must stay outside
  FOR(k, steps)
    FOR(i, n)
      FOR(j, n) {
        CHECK(4, i * n + j, len, i, j);
        CHECK(5, i * n + k, len, i, k);
        CHECK(6, k * n + j, len, k, j);
        a[i * n + j] += a[i * n + k] * a[k * n + j] + add;
      }
}
KERNEL void kernel_pair(u64 *a, i64 len, i64 n, i64 rows, i64 ahead) { // fusable only if ahead <= 0
  FOR(i, rows)
    FOR(j, n) {
      CHECK(7, (i + 1) * n + j, len, i, j);
      a[(i + 1) * n + j] *= 3;
    }
  FOR(i, rows)
    FOR(j, n) {
      CHECK(8, (i + 1) * n + j + ahead, len, i, j);
      a[(i + 1) * n + j + ahead] += i + 1;
    }
}

static void go(const char *name, __typeof__(&kernel_pair) volatile k, i64 len, i64 p, i64 q) {
  u64 *a = words(T);
  RUN(name, k(a, len, N, p, q));
}

int main(void) {
  go("ok/distance-0-0", kernel_distance, T, 0, 0);
  go("ok/distance-same-signs", kernel_distance, T, -1, -1);
  go("ok/sweep-once", kernel_sweep, T, 1, 5);
  go("ok/pair-aligned", kernel_pair, T, N - 2, 0);
  go("trap/distance-flow", kernel_distance, T, 1, -1);
  go("trap/distance-anti", kernel_distance, T, -3, 2);
  go("trap/sweep-37-steps", kernel_sweep, T, 37, 5);
  go("trap/pivot", kernel_pivot, T, N, 5);
  go("trap/pair-one-ahead", kernel_pair, T, N - 2, 1);
  go("trap/pair-row-ahead", kernel_pair, T, N - 2, N);
  go("fail/sweep-first-step", kernel_sweep, T - 9, 37, 5);
}
