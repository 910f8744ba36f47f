// The first check to fail in source order must be the one reported, with every earlier store done.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 137, M = 155, T = N * M };

KERNEL void kernel(u64 *restrict r, i64 rn, u64 *restrict a, i64 an, u64 *restrict b, i64 bn, u64 *restrict c,
                   i64 cn, i64 n, i64 m) {
  FOR(i, n) {
    CHECK(1, i, rn, i, -1);
    r[i] = 0;
    FOR(j, m) {
      CHECK(2, i * m + j, an, i, j);
      a[i * m + j] += 1;
      CHECK(3, j * n + i, bn, i, j);
      r[i] += b[j * n + i];
      b[j * n + i] = a[i * m + j];
    }
  }
  FOR(i, n)
    FOR(j, m) { // could be fused with the nest above
      if (i * m + j >= cn) {
        r[0] = ~r[0];
        oob(4, i * m + j, cn, i, j);
      } // this dead end stores
      c[i * m + j] = a[i * m + j] * 5;
    }
}

// Looks like a failure path, but returns.
__attribute__((noinline, cold)) static void warn(i64 i, i64 j) { out.result = mix(out.result, i * M + j); }
KERNEL void kernel_lenient(u64 *a, i64 soft, i64 len, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      if (i * m + j >= soft)
        warn(i, j);
      CHECK(5, i * m + j, len, i, j);
      a[i * m + j] += i;
    }
}

static void go(const char *name, i64 rn, i64 an, i64 bn, i64 cn) {
  u64 *r = words(N), *a = words(T), *b = words(T), *c = words(T);
  RUN(name, OPAQUE(kernel)(r, rn, a, an, b, bn, c, cn, N, M));
}
static void lenient(const char *name, i64 soft, i64 len) {
  u64 *a = words(T);
  RUN(name, OPAQUE(kernel_lenient)(a, soft, len, N, M));
}

int main(void) {
  go("ok/exact-fit", N, T, T, T);
  lenient("ok/no-warning", T, T);
  lenient("trap/cold-call-returns", T - 3 * M, T);
  go("fail/very-first-check", 0, 0, 0, 0);
  go("fail/between-rows", 70, T, T, T);
  go("fail/mid-row", N, 70 * M + 33, T, T);
  go("fail/last-iteration", N, T, T - 1, T);
  go("fail/later-check-fails-first", N, 70 * M, T - N + 9, T);
  go("fail/both-in-one-iteration", N, T - 1, T - 1, T);
  go("fail/second-nest-only", N, T, T, 40 * M + 3);
  go("fail/first-nest-wins", N, T - 1, T, 5);
  lenient("fail/after-warnings", T - 3 * M, T - 2);
}
