// Stencils take several steps in each tile. The large shapes cross full-size tiles in time and in space.
// RUN: %differential %s -march=native
// RUN: %differential %s --options=versions=none
// RUN: %clang -O3 -march=native -I%S/../support -Rpass=polyguard \
// RUN:   -c %s -o %t.o 2>&1 | FileCheck %s
#include "Inputs/shapes.h"

// CHECK: `kernel_jacobi_1d` ({{.*}}time tiles
KERNEL void kernel_jacobi_1d(ARRAY(double, a), ARRAY(double, b), i64 steps, i64 n) {
  FOR(t, steps) {
    for (i64 i = 1; i < n - 1; i++)
      AT(b, i) = (AT(a, i - 1) + AT(a, i) + AT(a, i + 1)) / 3;
    for (i64 i = 1; i < n - 1; i++)
      AT(a, i) = (AT(b, i - 1) + AT(b, i) + AT(b, i + 1)) / 3;
  }
}

// A source drives the first row, and the sweeps cover different parts of the grids.
// CHECK: `kernel_fdtd` ({{.*}}time tiles
KERNEL void kernel_fdtd(ARRAY(double, e), ARRAY(double, h), i64 steps, i64 n, i64 m) {
  FOR(t, steps) {
    FOR(j, m)
      AT2(e, m, 0, j) = t;
    for (i64 i = 1; i < n; i++)
      FOR(j, m)
        AT2(e, m, i, j) -= 0.5 * (AT2(h, m, i, j) - AT2(h, m, i - 1, j));
    FOR(i, n - 1)
      FOR(j, m - 1)
        AT2(h, m, i, j) -= 0.7 * (AT2(e, m, i + 1, j) - AT2(e, m, i, j + 1));
  }
}

// CHECK: `kernel_heat` ({{.*}}time tiles
KERNEL void kernel_heat(ARRAY(double, a), ARRAY(double, b), i64 steps, i64 n, i64 m, i64 p) {
#define AT3(a, i, j, k) AT2(a, p, (i) * m + (j), k)
  FOR(t, steps) {
    for (i64 i = 1; i < n - 1; i++)
      for (i64 j = 1; j < m - 1; j++)
        for (i64 k = 1; k < p - 1; k++)
          AT3(b, i, j, k) = (AT3(a, i - 1, j, k) + AT3(a, i, j + 1, k) + AT3(a, i, j, k - 1)) / 3;
    for (i64 i = 1; i < n - 1; i++)
      for (i64 j = 1; j < m - 1; j++)
        for (i64 k = 1; k < p - 1; k++)
          AT3(a, i, j, k) = (AT3(b, i + 1, j, k) + AT3(b, i, j - 1, k) + AT3(b, i, j, k + 1)) / 3;
  }
}

// Each end reads the other, so no slope makes tiles legal.
// CHECK-NOT: `kernel_ring` ({{.*}}time tiles
KERNEL void kernel_ring(ARRAY(double, a), ARRAY(double, b), i64 steps, i64 n) {
  FOR(t, steps) {
    for (i64 i = 1; i < n - 1; i++)
      AT(b, i) = (AT(a, i - 1) + AT(a, i + 1)) / 2;
    for (i64 i = 1; i < n - 1; i++)
      AT(a, i) = AT(b, n - 1 - i);
  }
}

static void jacobi_1d(const char *name, i64 steps, i64 n, i64 cut) {
  double *a = reals(n), *b = reals(n);
  RUN(name, OPAQUE(kernel_jacobi_1d)(a, cut ? n - 1 : n, b, n, steps, n));
}

static void fdtd(const char *name, i64 n, i64 m, i64 cut) {
  double *e = reals(n * m), *h = reals(n * m);
  RUN(name, OPAQUE(kernel_fdtd)(e, n * m - cut, h, n * m, n, n, m));
}

static void heat(const char *name, i64 n, i64 p, i64 cut) {
  i64 m = n + 2, len = n * m * p;
  double *a = reals(len), *b = reals(len);
  RUN(name, OPAQUE(kernel_heat)(a, cut ? len / 2 : len, b, len, 11, n, m, p));
}

static void ring(const char *name, i64 steps, i64 n, i64 cut) {
  double *a = reals(n), *b = reals(n);
  RUN(name, OPAQUE(kernel_ring)(a, cut ? n - 1 : n, b, n, steps, n));
}

int main(void) {
  at_all_shapes("jacobi-1d", jacobi_1d, 70, 4500);
  at_all_shapes("fdtd", fdtd, 37, 2100);
  at_all_shapes("heat", heat, 21, 270);
  at_all_shapes("ring", ring, 70, 4500);
}
