// A loop that steps by a run-time size has a quotient for its trip count, which must round the right way.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 97, M = 83, T = N * M };

KERNEL void kernel_below(u64 *restrict a, i64 len, i64 start, i64 end, i64 step, i64 m) {
  FOR(j, m)
    for (i64 p = start; p < end; p += step) {
      CHECK(1, p + j, len, p, j);
      a[p + j] = a[p + j] * 3 + j;
    }
}

KERNEL void kernel_down(u64 *restrict a, i64 len, i64 start, i64 end, i64 step, i64 m) {
  FOR(j, m)
    for (i64 p = end - step; p >= start; p -= step) {
      CHECK(2, p + j, len, p, j);
      a[p + j] = a[p + j] * 3 + j;
    }
}

// Unless the step divides the distance, this runs past its end and into the check.
KERNEL void kernel_unequal(u64 *restrict a, i64 len, i64 start, i64 end, i64 step, i64 m) {
  FOR(j, m)
    for (i64 p = start; p != end; p += step) {
      CHECK(3, p + j, len, p, j);
      a[p + j] = a[p + j] * 3 + j;
    }
}

// Only some rows take the branch, and a step of zero or less changes which.
KERNEL void kernel_branch(u64 *restrict a, i64 len, i64 start, i64 end, i64 step, i64 m) {
  FOR(j, m)
    FOR(i, N) {
      CHECK(4, i * m + j, len, i, j);
      a[i * m + j] += 1;
      if (i * step > 0)
        a[i * m + j] *= a[i * m + j];
    }
}

static void go(const char *name, __typeof__(&kernel_below) volatile k, i64 len, i64 start, i64 end,
               i64 step) {
  u64 *a = words(T);
  RUN(name, k(a, len, start, end, step, M));
}

int main(void) {
  go("ok/below-exact-fit", kernel_below, T, 0, T, M);
  go("ok/below-just-reaches-last-row", kernel_below, T, 0, T - M + 1, M);
  go("ok/below-just-misses-last-row", kernel_below, T - M, 0, T - M, M);
  go("ok/below-offset", kernel_below, T, 5, T - M, M + 1);
  go("ok/down-exact-fit", kernel_down, T, 0, T, M);
  go("ok/down-just-misses-first-row", kernel_down, T, 1, T, M);
  go("ok/unequal", kernel_unequal, T, M, T, M);
  go("ok/branch", kernel_branch, T, 0, 0, 7);
  go("trap/below-rows-overlap", kernel_below, T, 0, T - M, 5);
  go("trap/below-huge-step", kernel_below, T, 0, T, (i64)1 << 62);
  go("trap/unequal-negative-step", kernel_unequal, T, T - M, 0, -M);
  go("trap/branch-zero-step", kernel_branch, T, 0, 0, 0);
  go("trap/branch-negative-step", kernel_branch, T, 0, 0, -7);
  go("fail/below-one-more-row", kernel_below, T, 0, T + 1, M);
  go("fail/below-negative-step", kernel_below, T, T - M, T, -M);
  go("fail/down-one-more-row", kernel_down, T, -M, T, M);
  go("fail/unequal-steps-over-end", kernel_unequal, T, 0, T - M - 1, M);
}
