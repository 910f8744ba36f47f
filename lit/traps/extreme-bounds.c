// With bounds at the ends of their type, a trip count or a tile's end overflows though no counter does.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 151, T = N * N };

#define NEST(name, type)                                                                                     \
  KERNEL void name(u64 *a, i64 len, type lo, type hi) {                                                      \
    for (type j = lo; j < hi; j++)                                                                           \
      for (type i = lo; i < hi; i++) {                                                                       \
        u64 x = ((u64)i - (u64)lo) * N + ((u64)j - (u64)lo);                                                 \
        CHECK(1, x, len, i, j);                                                                              \
        a[x] = a[x] * 3 + j;                                                                                 \
      }                                                                                                      \
  }
NEST(kernel_i64, i64)
NEST(kernel_u64, u64)
NEST(kernel_i32, int32_t)

// Includes hi, which has no successor if it is the type's greatest value.
KERNEL void kernel_inclusive(u64 *a, i64 len, u64 lo, u64 hi) {
  FOR(i, N)
    for (u64 j = lo;; j++) {
      CHECK(2, (j - lo) * N + i, len, i, j);
      a[(j - lo) * N + i] += j;
      if (j == hi)
        break;
    }
}

#define GO(name, kernel, lo, hi)                                                                             \
  do {                                                                                                       \
    u64 *a = words(T);                                                                                       \
    RUN(name, OPAQUE(kernel)(a, T, lo, hi));                                                                 \
  } while (0)

int main(void) {
  GO("ok/i64", kernel_i64, 0, N);
  GO("ok/u64", kernel_u64, 0, N);
  GO("ok/i32", kernel_i32, 0, N);
  GO("ok/inclusive", kernel_inclusive, 0, N - 1);
  GO("trap/i64-top", kernel_i64, INT64_MAX - N, INT64_MAX);
  GO("trap/i64-bottom", kernel_i64, INT64_MIN, INT64_MIN + N);
  GO("trap/i64-empty-by-the-most", kernel_i64, INT64_MAX, INT64_MIN);
  GO("trap/i64-empty-but-difference-is-n", kernel_i64, INT64_MAX - 50, INT64_MIN + N - 51);
  GO("trap/u64-top", kernel_u64, UINT64_MAX - N, UINT64_MAX);
  GO("trap/u64-across-the-sign-bit", kernel_u64, (1ull << 63) - 70, (1ull << 63) - 70 + N);
  GO("trap/u64-empty-but-signed-is-not", kernel_u64, -(u64)70, N - 70);
  GO("trap/i32-top", kernel_i32, INT32_MAX - N, INT32_MAX);
  GO("trap/i32-bottom", kernel_i32, INT32_MIN, INT32_MIN + N);
  GO("trap/i32-empty-by-the-most", kernel_i32, INT32_MAX, INT32_MIN);
  GO("trap/inclusive-top", kernel_inclusive, UINT64_MAX - N + 1, UINT64_MAX);
  GO("trap/inclusive-wraps", kernel_inclusive, -(u64)70, N - 71);
  GO("fail/i64-whole-range", kernel_i64, INT64_MIN, INT64_MAX);
  GO("fail/u64-whole-range", kernel_u64, 0, UINT64_MAX);
  GO("fail/i32-whole-range", kernel_i32, INT32_MIN, INT32_MAX);
  GO("fail/inclusive-count-wraps-to-0", kernel_inclusive, 0, UINT64_MAX);
}
