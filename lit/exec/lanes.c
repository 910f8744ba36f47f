// An outer loop runs in lanes around serial inner loops: rows are turned, and branches become masks.
// RUN: %differential %s -march=native
// RUN: %differential %s --options=versions=none
// RUN: %clang -O3 -march=native -I%S/../support -Rpass=polyguard \
// RUN:   -c %s -o %t.o 2>&1 | FileCheck %s
#include "Inputs/shapes.h"
#include <errno.h>
#include <math.h>

// CHECK: `kernel_filter` ({{.*}}unrolled and jammed
KERNEL void kernel_filter(ARRAY(float, y), ARRAY(const float, x), i64 n, i64 m) {
  FOR(i, n) {
    float last = 0;
    FOR(j, m)
      AT2(y, m, i, j) = last = 0.5f * last + AT2(x, m, i, j);
    for (i64 j = m - 1 - 1; j >= 0; j--)
      AT2(y, m, i, j) += 0.25f * AT2(y, m, i, j + 1);
  }
}

// CHECK: `kernel_nearest` ({{.*}}unrolled and jammed
KERNEL void kernel_nearest(ARRAY(uint32_t, labels), ARRAY(const float, x), i64 n, i64 m) {
  FOR(i, n) {
    float least = 0;
    uint32_t nearest = 0;
    FOR(j, m)
      if (AT2(x, m, i, j) < least)
        least = AT2(x, m, i, j), nearest = j;
    AT(labels, i) = nearest;
  }
}

// Neighbouring lanes are three elements apart, and each skips its own body.
// CHECK: `kernel_pull` ({{.*}}unrolled and jammed
KERNEL void kernel_pull(ARRAY(double, pull), ARRAY(const double, x), i64 n) {
  FOR(i, n) {
    double ax = 0, ay = 0, own_x = AT2(x, 3, i, 0), own_y = AT2(x, 3, i, 1);
    FOR(j, n)
      if (j != i) {
        double dx = AT2(x, 3, j, 0) - own_x, dy = AT2(x, 3, j, 1) - own_y;
        double weight = AT2(x, 3, j, 2) / sqrt(dx * dx + dy * dy);
        ax += weight * dx, ay += weight * dy;
      }
    AT2(pull, 2, i, 0) = ax;
    AT2(pull, 2, i, 1) = ay;
  }
}

// CHECK: `kernel_roots` ({{.*}}unrolled and jammed
KERNEL void kernel_roots(ARRAY(double, sums), ARRAY(const double, x), double bias, i64 n, i64 m) {
  FOR(i, n) {
    double sum = 0;
    FOR(j, m)
      sum += sqrt(AT2(x, m, i, j) + 1 + bias);
    AT(sums, i) = sum;
  }
}

// A lane that does not take the branch must not set errno.
// CHECK: rescheduled a nest in `kernel_some_roots`
KERNEL void kernel_some_roots(ARRAY(double, sums), ARRAY(const double, x), double bias, i64 n, i64 m) {
  FOR(i, n) {
    double sum = 0;
    FOR(j, m)
      if (AT2(x, m, i, j) > bias)
        sum += sqrt(AT2(x, m, i, j));
    AT(sums, i) = sum;
  }
}

static void filter(const char *name, i64 n, i64 m, i64 cut) {
  float *y = floats(n * m), *x = floats(n * m);
  RUN(name, OPAQUE(kernel_filter)(y, n * m, x, n * m - cut, n, m));
}

static void nearest(const char *name, i64 n, i64 m, i64 cut) {
  uint32_t *labels = unsigneds(n);
  RUN(name, OPAQUE(kernel_nearest)(labels, n, floats(n * m), n * m - cut, n, m));
}

static void pull(const char *name, i64 n, i64 m, i64 cut) {
  double *pull = reals(2 * n);
  RUN(name, OPAQUE(kernel_pull)(pull, 2 * n - cut, reals(3 * n), 3 * n, n));
}

static __typeof__(&kernel_roots) volatile root_kernel;
// Below zero, it makes a few arguments negative.
static double root_bias;

static void roots(const char *name, i64 n, i64 m, i64 cut) {
  double *sums = reals(n), *x = reals(n * m);
  errno = EINTR;
  TRY(root_kernel(sums, n, x, n * m - cut, root_bias, n, m));
  out.result = errno;
  forget_nan_bits(sums, n);
  report(name);
}

int main(void) {
  at_all_shapes("filter", filter, 101, 333);
  at_all_shapes("nearest", nearest, 101, 333);
  at_all_shapes("pull", pull, 101, 101);
  FOR(sets_errno, 2) {
    root_bias = sets_errno ? -0.002 : 0;
    root_kernel = kernel_roots;
    at_all_shapes(sets_errno ? "roots-set-errno" : "roots", roots, 101, 333);
    root_kernel = kernel_some_roots;
    at_all_shapes(sets_errno ? "some-roots-set-errno" : "some-roots", roots, 101, 333);
  }
}
