// A division that the original never reaches traps if the guard or the fast path evaluates it early.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 167, M = 145, T = N * M };

// The quotient is invariant, but is needed only where i - j >= gap.
#define NEST(name, statement)                                                                                \
  KERNEL void name(u64 *restrict a, const u64 *restrict t, i64 tn, i64 x, i64 y, i64 gap, i64 n, i64 m) {    \
    FOR(j, m)                                                                                                \
      FOR(i, n) {                                                                                            \
        CHECK(1, i * m + j, T, i, j);                                                                        \
        a[i * m + j] += 1;                                                                                   \
        if (i - j >= gap) {                                                                                  \
          statement;                                                                                         \
        }                                                                                                    \
      }                                                                                                      \
  }
NEST(kernel_value, a[i * m + j] *= x / y)
NEST(kernel_subscript, CHECK(2, x % y, tn, i, j); a[i * m + j] *= t[x % y])
NEST(kernel_checked, CHECK(3, y - 1, tn, i, j); a[i * m + j] *= x / y)

static void go(const char *name, __typeof__(&kernel_value) volatile k, i64 x, i64 y, i64 gap) {
  u64 *a = words(T), *t = words(8);
  RUN(name, k(a, t, 8, x, y, gap, N, M));
}

int main(void) {
  go("ok/value", kernel_value, 100, 7, 0);
  go("ok/subscript", kernel_subscript, 100, 7, 0);
  go("ok/checked", kernel_checked, 100, 7, 0);
  go("trap/value-by-zero", kernel_value, 100, 0, N);
  go("trap/value-overflows", kernel_value, INT64_MIN, -1, N);
  go("trap/subscript-by-zero", kernel_subscript, 100, 0, N);
  go("trap/subscript-overflows", kernel_subscript, INT64_MIN, -1, N);
  go("fail/check-comes-before-zero", kernel_checked, 100, 0, 50);
  go("fail/check-comes-before-overflow", kernel_checked, INT64_MIN, -1, 50);
}
