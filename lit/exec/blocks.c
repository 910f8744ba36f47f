// Factorisations and solves run in blocks, and give the bits of the source's order.
// RUN: %differential %s -march=native
// RUN: %differential %s --options=versions=none
// RUN: %clang -O3 -march=native -I%S/../support -Rpass=polyguard \
// RUN:   -c %s -o %t.o 2>&1 | FileCheck %s
#include "Inputs/shapes.h"
#include <errno.h>
#include <math.h>

// CHECK: `kernel_lu` ({{.*}}blocked
KERNEL void kernel_lu(ARRAY(double, a), i64 n) {
  FOR(i, n) {
    FOR(j, i) {
      FOR(k, j)
        AT2(a, n, i, j) -= AT2(a, n, i, k) * AT2(a, n, k, j);
      AT2(a, n, i, j) /= AT2(a, n, j, j);
    }
    for (i64 j = i; j < n; j++)
      FOR(k, i)
        AT2(a, n, i, j) -= AT2(a, n, i, k) * AT2(a, n, k, j);
  }
}

// CHECK: `kernel_cholesky` ({{.*}}blocked
KERNEL void kernel_cholesky(ARRAY(double, a), i64 n) {
  FOR(i, n) {
    FOR(j, i) {
      FOR(k, j)
        AT2(a, n, i, j) -= AT2(a, n, i, k) * AT2(a, n, j, k);
      AT2(a, n, i, j) /= AT2(a, n, j, j);
    }
    FOR(k, i)
      AT2(a, n, i, i) -= AT2(a, n, i, k) * AT2(a, n, i, k);
    AT2(a, n, i, i) = sqrt(AT2(a, n, i, i));
  }
}

// CHECK: `kernel_trsm` ({{.*}}blocked
KERNEL void kernel_trsm(ARRAY(double, b), ARRAY(const double, l), i64 n, i64 m) {
  FOR(i, n)
    FOR(j, m) {
      FOR(k, i)
        AT2(b, m, i, j) -= AT2(l, n, i, k) * AT2(b, m, k, j);
      AT2(b, m, i, j) /= AT2(l, n, i, i);
    }
}

// CHECK: `kernel_trmm` ({{.*}}blocked
KERNEL void kernel_trmm(ARRAY(double, b), ARRAY(const double, l), i64 n, i64 m) {
  FOR(i, n)
    FOR(j, m) {
      for (i64 k = i + 1; k < n; k++)
        AT2(b, m, i, j) += AT2(l, n, k, i) * AT2(b, m, k, j);
      AT2(b, m, i, j) *= 1.5;
    }
}

// CHECK: `kernel_trisolv` ({{.*}}blocked
KERNEL void kernel_trisolv(ARRAY(double, x), ARRAY(const double, l), i64 n) {
  FOR(i, n) {
    FOR(j, i)
      AT(x, i) -= AT2(l, n, i, j) * AT(x, j);
    AT(x, i) /= AT2(l, n, i, i);
  }
}

// A heavy diagonal keeps every result finite.
static double *dominant(i64 n) {
  double *a = reals(n * n);
  FOR(i, n)
    a[i * n + i] += n + 1;
  return a;
}

static void lu(const char *name, i64 n, i64 m, i64 cut) {
  RUN(name, OPAQUE(kernel_lu)(dominant(n), n * n - cut, n));
}

static void cholesky(const char *name, i64 n, i64 m, i64 cut) {
  RUN(name, OPAQUE(kernel_cholesky)(dominant(n), n * n - cut, n));
}

static void trsm(const char *name, i64 n, i64 m, i64 cut) {
  double *b = reals(n * m), *l = dominant(n);
  RUN(name, OPAQUE(kernel_trsm)(b, n * m - cut, l, n * n, n, m));
}

static void trmm(const char *name, i64 n, i64 m, i64 cut) {
  double *b = reals(n * m), *l = reals(n * n);
  RUN(name, OPAQUE(kernel_trmm)(b, n * m - cut, l, n * n, n, m));
}

static void trisolv(const char *name, i64 n, i64 m, i64 cut) {
  double *x = reals(n), *l = dominant(n);
  RUN(name, OPAQUE(kernel_trisolv)(x, n, l, n * n - cut, n));
}

static void indefinite(const char *name, i64 n, i64 row) {
  double *a = dominant(n);
  a[row * n + row] = -1;
  errno = 0;
  OPAQUE(kernel_cholesky)(a, n * n, n);
  out.result = errno;
  forget_nan_bits(a, n * n);
  report(name);
}

int main(void) {
  at_all_shapes("lu", lu, 192, 192);
  at_all_shapes("cholesky", cholesky, 211, 211);
  at_all_shapes("trsm", trsm, 203, 77);
  at_all_shapes("trmm", trmm, 203, 77);
  at_all_shapes("trisolv", trisolv, 203, 203);
  indefinite("trap/cholesky-sets-errno", 211, 150);
}
