// Whether a multiply and an add fuse is the input's decision, and is the same in tiles and at their edges.
// RUN: %differential %s -march=native -ffp-contract=off
// RUN: %differential %s -march=native -ffp-contract=on
// RUN: %differential %s -march=native -ffp-contract=fast
// Baseline x86-64 never fuses, and so neither may its versions for newer CPUs.
// RUN: %differential %s -ffp-contract=on
// RUN: %differential %s -ffp-contract=fast
// RUN: %differential %s -ffp-contract=fast --options=versions=v3
#include "harness.h"

enum { N = 67, T = N * N };

#define NEST(name, statement)                                                                                \
  KERNEL void name(double *c, const double *a, const double *b, i64 len, i64 n) {                            \
    FOR(i, n)                                                                                                \
      FOR(j, n)                                                                                              \
        FOR(k, n) {                                                                                          \
          CHECK(1, i * n + k, len, i, k);                                                                    \
          CHECK(2, k * n + j, len, k, j);                                                                    \
          double x = a[i * n + k], y = b[k * n + j], *z = &c[i * n + j];                                     \
          statement;                                                                                         \
        }                                                                                                    \
  }
NEST(kernel_one_expression, *z += x * y)
NEST(kernel_subtract, *z -= x * y)
// Only -ffp-contract=fast fuses across statements.
NEST(kernel_two_statements, double product = x * y; *z += product)
// This one is fused under every setting.
NEST(kernel_explicit, *z = __builtin_fma(x, y, *z))

static void go(const char *name, __typeof__(&kernel_subtract) volatile k) {
  double *c = reals(T), *a = reals(T), *b = reals(T);
  RUN(name, k(c, a, b, T, N));
}

int main(void) {
  go("ok/one-expression", kernel_one_expression);
  go("ok/subtract", kernel_subtract);
  go("ok/two-statements", kernel_two_statements);
  go("ok/explicit", kernel_explicit);
}
