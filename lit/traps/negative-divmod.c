// / and % round towards zero while >> and polyhedral division round down; they differ below zero.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 147, M = 169, T = N * M, LD = 301, S = 201 * LD };

#define NEST(name, last, guard, index)                                                                       \
  KERNEL void name(u64 *d, i64 dn, const u64 *s, i64 sn, i64 bias, i64 lo, i64 n, i64 m) {                   \
    for (i64 i = lo; i < lo + n; i++)                                                                        \
      for (i64 j = lo; j < last; j++)                                                                        \
        if (guard) {                                                                                         \
          i64 x = (j - lo) * n + (i - lo), y = bias + index;                                                 \
          CHECK(1, y, sn, i, j);                                                                             \
          CHECK(2, x, dn, i, j);                                                                             \
          d[x] += s[y];                                                                                      \
        }                                                                                                    \
  }
NEST(kernel_div, lo + m, 1, i / 2 * LD + j / 3)
NEST(kernel_rem, lo + m, 1, i % 8 * LD + j % 7)
NEST(kernel_shift, lo + m, 1, (i >> 1) * LD + (j & 7))
NEST(kernel_cond, lo + m, (i + j) % 2 == 1, j)
NEST(kernel_bound, i / 3 + m / 3, 1, j)

static void go(const char *name, __typeof__(&kernel_div) volatile k, i64 bias, i64 lo, i64 sn) {
  u64 *d = words(T), *s = words(sn);
  RUN(name, k(d, T, s, sn, bias, lo, N, M));
}

int main(void) {
  const i64 mid = 100 * LD + 150;
  go("ok/div", kernel_div, 0, 0, S);
  go("ok/rem", kernel_rem, 0, 0, S);
  go("ok/shift", kernel_shift, 0, 0, S);
  go("ok/cond", kernel_cond, 0, 0, S);
  go("ok/bound", kernel_bound, 0, 0, S);
  go("trap/div-across-0", kernel_div, mid, -71, S);
  go("trap/div-minus-1-gives-0", kernel_div, 0, -1, S);
  go("trap/rem-across-0", kernel_rem, mid, -71, S);
  go("trap/shift-across-0", kernel_shift, mid, -71, S);
  go("trap/odd-negatives-skipped", kernel_cond, mid, -71, S);
  go("trap/bound-across-0", kernel_bound, mid, -71, S);
  go("fail/rem-goes-negative", kernel_rem, 0, -56, S);
  go("fail/shift-minus-1-stays", kernel_shift, 0, -1, S);
  go("fail/div-rounds-up-past-end", kernel_div, mid, -171, mid - 12 * LD - 1);
}
