// A check that runs only on some strides bounds only those iterations, and its last is not the loop's last.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 157, M = 163, T = N * M };

KERNEL void kernel_every_fourth(u64 *restrict a, const u64 *restrict s, i64 sn, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      CHECK(1, i * m + j, T, i, j);
      a[i * m + j] += 1;
      if (i % 4 == 1) {
        CHECK(2, i, sn, i, j);
        a[i * m + j] *= s[i];
      }
    }
}

KERNEL void kernel_step(u64 *restrict a, const u64 *restrict s, i64 sn, i64 n, i64 m) {
  FOR(j, m)
    for (i64 i = 2; i < n; i += 3) {
      CHECK(3, i, sn, i, j);
      CHECK(4, i * m + j, T, i, j);
      a[i * m + j] *= s[i];
    }
}

// The counter steps over most values of the limit, so the check does not mean i < limit.
KERNEL void kernel_equal(u64 *restrict a, const u64 *restrict s, i64 limit, i64 n, i64 m) {
  FOR(j, m)
    for (i64 i = 0; i < n; i += 2) {
      if (i == limit)
        oob(5, i, limit, i, j);
      a[i * m + j] *= s[0];
    }
}

static void go(const char *name, __typeof__(&kernel_step) volatile k, i64 sn) {
  u64 *a = words(T), *s = words(sn);
  RUN(name, k(a, s, sn, N, M));
}

int main(void) {
  go("ok/every-fourth-roomy", kernel_every_fourth, N);
  go("ok/every-fourth-exact-fit", kernel_every_fourth, 154);
  go("ok/step-exact-fit", kernel_step, 156);
  go("ok/limit-past-the-end", kernel_equal, N + 1);
  go("trap/limit-stepped-over", kernel_equal, 71);
  go("fail/every-fourth-one-short", kernel_every_fourth, 153);
  go("fail/step-one-short", kernel_step, 155);
  go("fail/limit-hit", kernel_equal, 70);
  go("fail/limit-is-last", kernel_equal, N - 1);
}
