// Packing or vector code that rounds up to whole tiles touches the inaccessible page beside each array.
// RUN: %differential %s -march=native
#include "harness.h"

KERNEL void kernel_nn(float *c, i64 cn, const float *a, i64 an, const float *b, i64 bn, i64 n, i64 m,
                      i64 kk) {
  FOR(i, n)
    FOR(j, m)
      FOR(k, kk) {
        CHECK(1, i * kk + k, an, i, k);
        CHECK(2, k * m + j, bn, k, j);
        CHECK(3, i * m + j, cn, i, j);
        c[i * m + j] += a[i * kk + k] * b[k * m + j];
      }
}

// Reads every second element of b, backwards in k; the gap after the last one does not exist.
KERNEL void kernel_gaps(float *c, i64 cn, const float *a, i64 an, const float *b, i64 bn, i64 n, i64 m,
                        i64 kk) {
  FOR(i, n)
    FOR(j, m)
      FOR(k, kk) {
        i64 y = 2 * ((kk - 1 - k) * m + j);
        CHECK(4, k * n + i, an, i, k);
        CHECK(5, y, bn, k, j);
        CHECK(6, i * m + j, cn, i, j);
        c[i * m + j] += a[k * n + i] * b[y];
      }
}

static float *padded(i64 len, i64 slack) { return floats(len + 2 * slack) + slack; }
static void go(const char *name, __typeof__(&kernel_nn) volatile k, int low, i64 slack, i64 cut, i64 n, i64 m,
               i64 kk) {
  i64 bn = (k == kernel_gaps ? 2 * kk * m - 1 : kk * m) - cut;
  at_page_start = low;
  float *c = padded(n * m, slack), *a = padded(n * kk, slack), *b = padded(bn, slack);
  RUN(name, k(c, n * m, a, n * kk, b, bn, n, m, kk));
}

int main(void) {
  go("ok/roomy", kernel_nn, 0, 4096, 0, 101, 113, 107);
  go("ok/gaps-roomy", kernel_gaps, 0, 4096, 0, 101, 113, 107);
  go("trap/ends-at-page", kernel_nn, 0, 0, 0, 101, 113, 107);
  go("trap/one-below-whole-tiles", kernel_nn, 0, 0, 0, 127, 127, 127);
  go("trap/starts-at-page", kernel_nn, 1, 0, 0, 101, 113, 107);
  go("trap/one-row", kernel_nn, 0, 0, 0, 1, 299, 291);
  go("trap/three-columns", kernel_nn, 1, 0, 0, 299, 3, 291);
  go("trap/depth-1", kernel_nn, 0, 0, 0, 299, 291, 1);
  go("trap/gaps-end-at-page", kernel_gaps, 0, 0, 0, 101, 128, 107);
  go("trap/gaps-start-at-page", kernel_gaps, 1, 0, 0, 101, 113, 107);
  go("fail/b-one-short", kernel_nn, 0, 0, 1, 101, 113, 107);
}
