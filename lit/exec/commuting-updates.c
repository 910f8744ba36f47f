// Integer updates with one operator may run in any order, which lets interval tables run in blocks.
// RUN: %differential %s -march=native
// RUN: %differential %s --options=versions=none
// RUN: %clang -O3 -march=native -I%S/../support -Rpass=polyguard \
// RUN:   -c %s -o %t.o 2>&1 | FileCheck %s
#include "Inputs/shapes.h"

#define T(i, j) AT2(t, n, i, j)

// CHECK: `kernel_max` ({{.*}}blocked
KERNEL void kernel_max(ARRAY(uint32_t, t), i64 n) {
  for (i64 i = n - 1; i >= 0; i--)
    for (i64 j = i + 1; j < n; j++) {
      T(i, j) = MAX(T(i, j), T(i + 1, j - 1));
      for (i64 k = i + 1; k < j; k++)
        T(i, j) = MAX(T(i, j), T(i, k) + T(k + 1, j));
    }
}

// CHECK: `kernel_sum` ({{.*}}blocked
KERNEL void kernel_sum(ARRAY(uint32_t, t), i64 n) {
  for (i64 i = n - 1; i >= 0; i--)
    for (i64 j = i + 1; j < n; j++)
      for (i64 k = i + 1; k < j; k++)
        T(i, j) += T(i, k) * T(k + 1, j);
}

// CHECK: `kernel_xor` ({{.*}}blocked
KERNEL void kernel_xor(ARRAY(uint32_t, t), i64 n) {
  for (i64 i = n - 1; i >= 0; i--)
    for (i64 j = i + 1; j < n; j++)
      for (i64 k = i + 1; k < j; k++)
        T(i, j) ^= T(i, k) + T(k + 1, j);
}

// Terms alternate in sign along k, so the source's order never overflows. Another order may.
// CHECK: `kernel_signed_sum` ({{.*}}blocked
KERNEL void kernel_signed_sum(ARRAY(int32_t, t), ARRAY(const int32_t, w), i64 n) {
  for (i64 i = n - 1; i >= 0; i--)
    for (i64 j = i + 1; j < n; j++)
      for (i64 k = i + 1; k < j; k++)
        T(i, j) += ((T(i, k) ^ T(k + 1, j)) & 7) + AT(w, k);
}

// The xor must stay before the sums.
KERNEL void kernel_two_operators(ARRAY(uint32_t, t), i64 n) {
  for (i64 i = n - 1; i >= 0; i--)
    for (i64 j = i + 1; j < n; j++) {
      T(i, j) ^= T(i, j - 1);
      for (i64 k = i + 1; k < j; k++)
        T(i, j) += T(i, k) * T(k + 1, j);
    }
}

static __typeof__(&kernel_max) volatile kernel;

static void square(const char *name, i64 n, i64 m, i64 cut) {
  RUN(name, kernel(unsigneds(n * n), cut ? n * n / 2 : n * n, n));
}

static void signed_sum(const char *name, i64 n, i64 m, i64 cut) {
  int32_t *t = block(n * n * sizeof *t), *w = block(n * sizeof *w);
  FOR(x, n * n)
    t[x] = rnd() % 100;
  FOR(k, n)
    w[k] = k % 2 ? 2000000000 : -2000000000;
  RUN(name, OPAQUE(kernel_signed_sum)(t, cut ? n * n / 2 : n * n, w, n, n));
}

int main(void) {
  kernel = kernel_max;
  at_all_shapes("max", square, 211, 211);
  kernel = kernel_sum;
  at_all_shapes("sum", square, 211, 211);
  kernel = kernel_xor;
  at_all_shapes("xor", square, 211, 211);
  kernel = kernel_two_operators;
  at_all_shapes("two-operators", square, 211, 211);
  at_all_shapes("signed-sum", signed_sum, 211, 211);
}
