// C overlaps A, B or alpha, so packed copies and register accumulators go stale.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 101, T = N * N };

KERNEL void kernel(double *c, const double *a, const double *b, const double *alpha, i64 len, i64 n) {
  FOR(i, n)
    FOR(j, n)
      FOR(k, n) {
        CHECK(1, i * n + k, len, i, k);
        CHECK(2, k * n + j, len, k, j);
        CHECK(3, i * n + j, len, i, j);
        c[i * n + j] += *alpha * a[i * n + k] * b[k * n + j];
      }
}

// Arguments are offsets into one block. Values are small enough to stay finite under feedback.
static void go(const char *name, i64 c, i64 a, i64 b, i64 alpha, i64 len) {
  double *p = reals(3 * T + 1);
  p[alpha] = 0.01;
  RUN(name, OPAQUE(kernel)(p + c, p + a, p + b, p + alpha, len, N));
}

int main(void) {
  go("ok/adjacent", T, 0, 2 * T, 3 * T, T);
  go("ok/a-is-b", T, 0, 0, 3 * T, T);
  go("trap/c-is-a", 0, 0, T, 3 * T, T);
  go("trap/c-is-b", 0, T, 0, 3 * T, T);
  go("trap/all-the-same", 0, 0, 0, 3 * T, T);
  go("trap/c-one-row-into-a", N, 0, 2 * T, 3 * T, T);
  go("trap/c-starts-at-end-of-b", T - 1, 2 * T, 0, 3 * T, T);
  go("trap/c-starts-at-end-of-a", T - 1, 0, 2 * T, 3 * T, T);
  go("trap/alpha-inside-c", T, 0, 2 * T, T + 50 * N + 3, T);
  go("trap/alpha-is-last-of-c", T, 0, 2 * T, 2 * T - 1, T);
  go("fail/c-is-a-and-short", 0, 0, T, 3 * T, T - 1);
}
