// Scalars that outlive the nest, or that a dead end reads, keep the values of the source's order.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 137, M = 155, T = N * M };

// Returns the last value loaded, and leaves the counters and an order-dependent sum behind.
KERNEL u64 kernel_after(u64 *restrict a, u64 *restrict left, i64 len, i64 n, i64 m) {
  u64 last = 77, sum = 1;
  i64 i = -1, j;
  for (j = 0; j < m; j++)
    for (i = j; i < n; i++) {
      CHECK(1, i * m + j, len, i, j);
      last = a[i * m + j];
      sum = sum * 3 + last;
      a[i * m + j] = last * 5;
    }
  left[0] = i, left[1] = j, left[2] = sum;
  return last;
}

// The failure reports the running sum and the previous column's. The last column's is returned.
KERNEL u64 kernel_dead_end(u64 *restrict a, u64 *restrict sums, i64 len, i64 n, i64 m) {
  u64 previous = 77;
  FOR(j, m) {
    u64 sum = j;
    FOR(i, n) {
      CHECK(2, i * m + j, len, sum, previous);
      sum = sum * 3 + a[i * m + j];
    }
    sums[j] = previous = sum;
  }
  return previous;
}

static void go(const char *name, __typeof__(&kernel_after) volatile k, i64 len, i64 n, i64 m) {
  u64 *a = words(T), *more = words(M);
  RUN(name, out.result = k(a, more, len, n, m));
}

int main(void) {
  go("ok/after", kernel_after, T, M, N);
  go("ok/dead-end", kernel_dead_end, T, N, M);
  go("trap/last-inner-loops-are-empty", kernel_after, T, N, M);
  go("trap/after-no-rows", kernel_after, T, 0, M);
  go("trap/after-no-columns", kernel_after, T, N, 0);
  go("trap/dead-end-no-rows", kernel_dead_end, T, 0, M);
  go("trap/dead-end-no-columns", kernel_dead_end, T, N, -1);
  go("fail/after", kernel_after, T - 1, M, N);
  go("fail/dead-end-first-column", kernel_dead_end, 70 * M, N, M);
  go("fail/dead-end-last-column", kernel_dead_end, T - 1, N, M);
}
