// Floating-point sums and minima change if reordered, split into lanes, fused or started from +0.0.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 187, M = 173, T = N * M };
enum data { PLAIN, CANCEL, OVERFLOW, MINUS_ZERO, BOTH_ZEROS, WITH_NAN, SUBNORMAL };

KERNEL double kernel_total(const double *a, i64 len, double sum, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      CHECK(1, i * m + j, len, i, j);
      sum += a[i * m + j];
    }
  return sum;
}
KERNEL double kernel_min(const double *a, i64 len, double low, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      CHECK(2, i * m + j, len, i, j);
      low = low < a[i * m + j] ? low : a[i * m + j];
    }
  return low;
}
// Interchange is exact here; splitting a sum, using fma or multiplying by 1/w is not.
KERNEL void kernel_columns(double *restrict r, const double *a, i64 len, double w, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      CHECK(3, i * m + j, len, i, j);
      r[j] += a[i * m + j] * w + a[i * m + j] / w;
    }
}

static void go(const char *name, enum data kind, i64 len) {
  double *a = reals(T), *r = reals(M);
  FOR(j, M)
    r[j] = -0.0;
  FOR(x, T) {
    if (kind == CANCEL && x % M < 2)
      a[x] = x % M ? -0x1p70 : 0x1p70;
    if (kind == OVERFLOW && x % M < 2)
      a[x] = x % M ? -0x1p1022 : 0x1p1022;
    if (kind == MINUS_ZERO)
      a[x] = -0.0;
    if (kind == BOTH_ZEROS)
      a[x] = x == T - 2 ? 0.0 : x == T - 1 - M ? -0.0 : 1.0;
    if (kind == WITH_NAN && x == M - 1)
      a[x] = __builtin_nan("");
    if (kind == SUBNORMAL)
      a[x] *= 0x1p-1060;
  }
  TRY(OPAQUE(kernel_columns)(r, a, len, 1.7, N, M);
      out.result = bits(OPAQUE(kernel_total)(a, len, -0.0, N, M));
      out.result = mix(out.result, bits(OPAQUE(kernel_min)(a, len, 9.0, N, M))));
  forget_nan_bits(r, M);
  report(name);
}

int main(void) {
  go("ok/plain", PLAIN, T);
  go("trap/cancellation", CANCEL, T);
  go("trap/overflow-in-one-order", OVERFLOW, T);
  go("trap/all-minus-zero", MINUS_ZERO, T);
  go("trap/minimum-of-two-zeros", BOTH_ZEROS, T);
  go("trap/nan-resets-minimum", WITH_NAN, T);
  go("trap/subnormal", SUBNORMAL, T);
  go("fail/partial-sums", PLAIN, T - 50);
}
