// A zero alpha or beta is no licence to skip work: 0 * NaN and 0 * infinity are NaN, and zeros have signs.
// RUN: %differential %s -march=native
#include "harness.h"
#include <math.h>

enum { N = 67, T = N * N };

KERNEL void kernel_scale_first(double *c, const double *a, const double *b, i64 len, double alpha,
                               double beta, i64 n) {
  FOR(i, n) {
    FOR(j, n) {
      CHECK(1, i * n + j, len, i, j);
      c[i * n + j] *= beta;
    }
    FOR(k, n)
      FOR(j, n) {
        CHECK(2, k * n + j, len, k, j);
        c[i * n + j] += alpha * a[i * n + k] * b[k * n + j];
      }
  }
}

KERNEL void kernel_scale_last(double *c, const double *a, const double *b, i64 len, double alpha, double beta,
                              i64 n) {
  FOR(i, n)
    FOR(j, n) {
      double sum = 0;
      FOR(k, n) {
        CHECK(3, k * n + j, len, k, j);
        sum += a[i * n + k] * b[k * n + j];
      }
      c[i * n + j] = alpha * sum + beta * c[i * n + j];
    }
}

// Puts `special` in every `stride`th element of a and c, and in the corner of b that padding would touch.
static void go(const char *name, double alpha, double beta, double special, i64 stride) {
  __typeof__(&kernel_scale_first) volatile kernels[] = {kernel_scale_first, kernel_scale_last};
  FOR(k, 2) {
    double *c = reals(T), *a = reals(T), *b = reals(T);
    FOR(x, T)
      b[x] = fabs(b[x]);
    for (i64 x = 0; x < T; x += stride)
      a[x] = c[T - 1 - x] = special;
    b[T - 1] = fabs(special);
    TRY(kernels[k](c, a, b, T, alpha, beta, N));
    forget_nan_bits(c, T);
    report(name);
  }
}

int main(void) {
  go("ok/plain", 1.5, 0.7, 0.25, 501);
  go("ok/nan", 1.5, 0.7, NAN, 501);
  go("ok/nan-alpha-0", 0, 1, NAN, 501);
  go("ok/nan-beta-0", 1, 0, NAN, 501);
  go("ok/infinity", 1.5, 0.7, INFINITY, 501);
  go("ok/infinity-alpha-0", 0, 1, INFINITY, 501);
  go("ok/infinity-beta-0", 1, 0, -INFINITY, 501);
  go("ok/all-minus-zero", 1, 1, -0.0, 1);
  go("ok/all-minus-zero-alpha-0", 0, 1, -0.0, 1);
  go("ok/all-minus-zero-beta-0", -1, 0, -0.0, 1);
  go("ok/alpha-and-beta-minus-zero", -0.0, -0.0, 0.25, 501);
}
