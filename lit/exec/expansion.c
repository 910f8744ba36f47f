// A temporary row that each iteration rewrites gets a copy for each iteration, and ends as the last left it.
// RUN: %differential %s -march=native
// RUN: %differential %s --options=versions=none
// RUN: %clang -O3 -march=native -I%S/../support -Rpass=polyguard -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=expanded
#include "Inputs/shapes.h"

#define ROWS_TIMES_MATRIX(name, start)                                                                       \
  KERNEL void name(ARRAY(double, a), ARRAY(double, row), ARRAY(const double, b), i64 n, i64 m) {             \
    FOR(i, n) {                                                                                              \
      FOR(j, m) {                                                                                            \
        AT(row, j) = start;                                                                                  \
        FOR(k, m)                                                                                            \
          AT(row, j) += AT2(a, m, i, k) * AT2(b, m, k, j);                                                   \
      }                                                                                                      \
      FOR(j, m)                                                                                              \
        AT2(a, m, i, j) = AT(row, j);                                                                        \
    }                                                                                                        \
  }

// CHECK: `kernel_fresh` (expanded
ROWS_TIMES_MATRIX(kernel_fresh, 0)
// Here each iteration sees the row of the one before.
ROWS_TIMES_MATRIX(kernel_carried, AT(row, j) / 64)

static __typeof__(&kernel_fresh) volatile kernel;

static void product(const char *name, i64 n, i64 m, i64 cut) {
  RUN(name, kernel(reals(n * m), n * m - cut, reals(m), m, reals(m * m), m * m, n, m));
}

int main(void) {
  kernel = kernel_fresh;
  at_all_shapes("fresh", product, 203, 37);
  kernel = kernel_carried;
  at_all_shapes("carried", product, 203, 37);
}
