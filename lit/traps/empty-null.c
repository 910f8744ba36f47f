// With a zero or negative trip count, null descriptors stay untouched but outer statements still run.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 103, M = 109, K = 101 };
struct vec {
  u64 *p;
  i64 len;
};

KERNEL void kernel(const struct vec *c, const struct vec *a, const struct vec *b, i64 n, i64 m, i64 kk) {
  FOR(i, n)
    FOR(j, m) {
      i64 x = i * m + j;
      CHECK(1, x, c->len, i, j);
      u64 acc = c->p[x] * 3;
      FOR(k, kk) {
        CHECK(2, i * kk + k, a->len, i, k);
        CHECK(3, k * m + j, b->len, k, j);
        acc += a->p[i * kk + k] * b->p[k * m + j];
      }
      c->p[x] = acc;
    }
}

KERNEL void kernel_once(u64 *c, i64 len, i64 n, i64 m) { // runs once even if m <= 0
  FOR(i, n) {
    i64 j = 0;
    do {
      CHECK(4, i * M + j, len, i, j);
      c[i * M + j] += 7;
    } while (++j < m);
  }
}

static void go(const char *name, int live, i64 n, i64 m, i64 kk) { // live: how many descriptors exist
  struct vec c = {words(N * M), N * M}, a = {words(N * K), N * K}, b = {words(K * M), K * M};
  RUN(name, OPAQUE(kernel)(live > 0 ? &c : NULL, live > 1 ? &a : NULL, live > 2 ? &b : NULL, n, m, kk));
}
static void once(const char *name, i64 len, i64 m) {
  u64 *c = len ? words(len) : NULL;
  RUN(name, OPAQUE(kernel_once)(c, len, N, m));
}

int main(void) {
  go("ok/full", 3, N, M, K);
  once("ok/do-while", N * M, M);
  go("trap/n-0", 0, 0, M, K);
  go("trap/m-0", 0, N, 0, K);
  go("trap/k-0", 1, N, M, 0);
  go("trap/k-negative", 1, N, M, -K);
  go("trap/n-and-m-negative", 0, -N, -M, K);
  go("trap/n-int64-min", 0, INT64_MIN, M, K);
  go("trap/k-int64-min", 1, N, M, INT64_MIN);
  once("trap/do-while-m-0", N * M, 0);
  once("trap/do-while-m-negative", N * M, -9);
  once("fail/do-while-m-0-short", (N - 1) * M, 0);
  once("fail/do-while-null", 0, 0);
}
