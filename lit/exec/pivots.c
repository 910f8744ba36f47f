// An inner loop that reads one element that it also writes is split around that iteration.
// RUN: %differential %s -march=native
// RUN: %differential %s --options=versions=none
// RUN: %clang -O3 -march=native -I%S/../support -Rpass=polyguard \
// RUN:   -c %s -o %t.o 2>&1 | FileCheck %s
#include "Inputs/shapes.h"

// CHECK: `kernel_floyd` ({{.*}}split at a pivot
KERNEL void kernel_floyd(ARRAY(uint32_t, d), i64 n) {
  FOR(k, n)
    FOR(i, n)
      FOR(j, n)
        AT2(d, n, i, j) = MIN(AT2(d, n, i, j), AT2(d, n, i, k) + AT2(d, n, k, j));
}

// The pivot's own iteration changes it, so the two sides read different values.
// CHECK: `kernel_changing` ({{.*}}split at a pivot
KERNEL void kernel_changing(ARRAY(uint32_t, d), i64 n) {
  FOR(k, n)
    FOR(i, n)
      FOR(j, n)
        AT2(d, n, i, j) += AT2(d, n, i, k) ^ (AT2(d, n, k, j) >> 3);
}

// The sums wrap, so here too the pivot can change.
KERNEL void kernel_conditional(ARRAY(uint32_t, d), i64 n) {
  FOR(k, n)
    FOR(i, n)
      FOR(j, n) {
        uint32_t path = AT2(d, n, i, k) + AT2(d, n, k, j);
        if (path < AT2(d, n, i, j))
          AT2(d, n, i, j) = path;
      }
}

static __typeof__(&kernel_floyd) volatile kernel;

static void square(const char *name, i64 n, i64 m, i64 cut) {
  RUN(name, kernel(unsigneds(n * n), n * n - cut, n));
}

int main(void) {
  kernel = kernel_floyd;
  at_all_shapes("floyd", square, 101, 101);
  kernel = kernel_changing;
  at_all_shapes("changing", square, 101, 101);
  kernel = kernel_conditional;
  at_all_shapes("conditional", square, 101, 101);
}
