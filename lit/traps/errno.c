// sqrt and log set errno for some inputs, and the last such call in the source's order decides its value.
// RUN: %differential %s -march=native
#include "harness.h"
#include <errno.h>
#include <math.h>

enum { N = 131, M = 157, T = N * M, NOWHERE = T };

#define NEST(name, function)                                                                                 \
  KERNEL void name(double *restrict d, const double *restrict s, i64 len, i64 n, i64 m) {                    \
    FOR(j, m)                                                                                                \
      FOR(i, n) {                                                                                            \
        CHECK(1, i * m + j, len, i, j);                                                                      \
        d[i * m + j] = function(s[i * m + j]);                                                               \
      }                                                                                                      \
  }
NEST(kernel_sqrt, sqrt)
NEST(kernel_log, log)

// A negative input gives EDOM. Zero gives ERANGE, from log only.
static void go(const char *name, __typeof__(&kernel_sqrt) volatile k, i64 len, i64 negative, i64 zero) {
  double *d = reals(T), *s = reals(T + 1);
  FOR(x, T)
    s[x] = 2 + s[x];
  s[zero] = 0, s[negative] = -1;
  errno = EINTR;
  TRY(k(d, s, len, N, M));
  out.result = errno;
  forget_nan_bits(d, T);
  report(name);
}

int main(void) {
  go("ok/sqrt-leaves-errno", kernel_sqrt, T, NOWHERE, 5);
  go("ok/log-leaves-errno", kernel_log, T, NOWHERE, NOWHERE);
  go("trap/sqrt-of-first", kernel_sqrt, T, 0, NOWHERE);
  go("trap/sqrt-of-last", kernel_sqrt, T, T - 1, NOWHERE);
  // The nest visits the last row's first column before the first row's last column.
  go("trap/log-domain-error-last", kernel_log, T, M - 1, T - M);
  go("trap/log-range-error-last", kernel_log, T, T - M, M - 1);
  go("fail/after-the-error", kernel_sqrt, T - 1, 3, NOWHERE);
  go("fail/before-the-error", kernel_sqrt, T - M, 3, NOWHERE);
}
