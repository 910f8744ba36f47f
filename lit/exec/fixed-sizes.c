// Tiles are fitted to sizes that are known: rows to the loop's length, and an edge to a shorter vector.
// RUN: %differential %s -march=native -fno-unroll-loops
// RUN: %differential %s -fno-unroll-loops --options=versions=none
#include "Inputs/shapes.h"

// The operands lie by rows, and then `b` by columns, which has to be turned.
#define PRODUCT(name, type, B, N, M)                                                                         \
  KERNEL void kernel_##name(ARRAY(type, c), ARRAY(const type, a), ARRAY(const type, b), i64 p) {             \
    FOR(i, N)                                                                                                \
      FOR(j, M)                                                                                              \
        FOR(k, p)                                                                                            \
          AT2(c, M, i, j) += AT2(a, p, i, k) * B;                                                            \
  }
#define DEFINE(N, M)                                                                                         \
  PRODUCT(rows_##N##_##M, double, AT2(b, M, k, j), N, M)                                                     \
  PRODUCT(columns_##N##_##M, float, AT2(b, p, j, k), N, M)

enum { P = 101 };

#define CALL(name, array, N, M)                                                                              \
  RUN("ok/" #name, OPAQUE(kernel_##name)(array(N * M), N * M, array(N * P), N * P, array(M * P), M * P, P));
#define CALL_BOTH(N, M) CALL(rows_##N##_##M, reals, N, M) CALL(columns_##N##_##M, floats, N, M)
#define SIZES(each) each(6, 10) each(12, 12) each(13, 17) each(9, 18) each(7, 20) each(11, 23)

SIZES(DEFINE)

int main(void) {
  FOR(side, 2) {
    at_page_start = side;
    SIZES(CALL_BOTH)
  }
}
