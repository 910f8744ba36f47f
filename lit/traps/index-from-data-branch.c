// Each way of a branch on data has its own checked subscript, and a phi merges them. Both edges may be taken
// in every iteration, so the counters do not say which subscript it is.
// At -O3, LLVM would unswitch the store's checks first.
// RUN: %differential %s %S/Inputs/index-from-data-branch.ll -Wno-override-module -O2
#include "harness.h"

enum { N = 67, T = N * N };

// LLVM has merged two stores into one, whose address depends on data.
void kernel_store(double *out, const double *x, i64 columns, i64 n);
void shift_fails(void) { oob(1, 0, 0, 0, 0); }
void stay_fails(void) { oob(2, 0, 0, 0, 0); }

// Here a later check sees the merged subscript, and only one of the ways fails it.
#define GATHER(name, first, second)                                                                          \
  KERNEL void name(double *restrict out, const double *x, i64 len, i64 limit, i64 n) {                       \
    FOR(i, n) {                                                                                              \
      i64 at;                                                                                                \
      if (x[i] >= 0) {                                                                                       \
        CHECK(3, first, limit, i, 0);                                                                        \
        at = first;                                                                                          \
      } else {                                                                                               \
        CHECK(4, second, limit, i, 0);                                                                       \
        at = second;                                                                                         \
      }                                                                                                      \
      CHECK(5, at, len, i, 0);                                                                               \
      out[i] = x[at];                                                                                        \
    }                                                                                                        \
  }
GATHER(kernel_far_first, 2 * i, i)
GATHER(kernel_far_second, i, 2 * i)

int main(void) {
  RUN("trap/store", kernel_store(reals(T), reals(T), N, N));
  RUN("fail/far-first", OPAQUE(kernel_far_first)(reals(T), reals(2 * T), T, 2 * T, T));
  RUN("fail/far-second", OPAQUE(kernel_far_second)(reals(T), reals(2 * T), T, 2 * T, T));
}
