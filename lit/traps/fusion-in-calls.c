// Baseline x86-64 never fuses. Nor may a version for a newer CPU, in a callee that the linker could inline
// into it, or in a call that the back end expands to products.
// RUN: %differential %s %S/Inputs/polynomial.c -flto -fuse-ld=lld
// RUN: %differential %s %S/Inputs/polynomial.c -ffp-contract=fast
#include "harness.h"

__attribute__((const)) double polynomial(double);

enum { N = 67, T = N * N };

#define NEST(name, result)                                                                                   \
  KERNEL void name(double *c, const double *a, const double *b, i64 n) {                                     \
    FOR(i, n)                                                                                                \
      FOR(j, n) {                                                                                            \
        double sum = 0;                                                                                      \
        FOR(k, n)                                                                                            \
          sum += a[i * n + k] * b[k * n + j];                                                                \
        c[i * n + j] += result;                                                                              \
      }                                                                                                      \
  }
NEST(kernel_callee, polynomial(sum))
NEST(kernel_power, __builtin_powi(sum, 3))

int main(void) {
  RUN("ok/callee", OPAQUE(kernel_callee)(reals(T), reals(T), reals(T), N));
  RUN("ok/power", OPAQUE(kernel_power)(reals(T), reals(T), reals(T), N));
}
