// Volatile accesses keep their order and number; two mappings of one buffer make any change visible.
// RUN: %differential %s -march=native
// A nest of volatile accesses need not be rewritten at all.
// ANY-PATH: ok/*
#include "harness.h"
#include <unistd.h>

enum { N = 113, M = 139, T = N * M, SIZE = 2 * PAGE };

KERNEL void kernel_order(volatile u64 *w, const volatile u64 *r, i64 len, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      CHECK(1, j * n + i, len, i, j);
      u64 v = r[j * n + i];
      CHECK(2, i * m + j, len, i, j);
      w[i * m + j] = v * 3 + 1;
    }
}

// w[0] looks like a dead store and r[0] like an invariant load.
KERNEL void kernel_count(volatile u64 *w, const volatile u64 *r, i64 len, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      w[0] = i + j;
      CHECK(3, i * m + j + 1, len, i, j);
      w[i * m + j + 1] = r[0];
    }
}

static u64 *view(int fd) {
  u64 *p = mmap(block(SIZE), SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0);
  if (p == MAP_FAILED)
    abort();
  return p;
}
static void go(const char *name, __typeof__(&kernel_order) volatile k, int mirrored, i64 len) {
  int fd = memfd_create("mirror", 0);
  if (fd < 0 || ftruncate(fd, SIZE))
    abort();
  u64 *w = view(fd), *r = mirrored ? view(fd) : block(SIZE); // the address ranges never overlap
  close(fd);
  FOR(x, T)
    r[x] = rnd();
  RUN(name, k(w, r, len, N, M));
}

int main(void) {
  go("ok/order-separate", kernel_order, 0, T);
  go("ok/count-separate", kernel_count, 0, T + 1);
  go("trap/order-mirrored", kernel_order, 1, T);
  go("trap/count-mirrored", kernel_count, 1, T + 1);
  go("fail/order-mirrored-short", kernel_order, 1, T - 30);
  go("fail/count-mirrored-short", kernel_count, 1, T);
}
