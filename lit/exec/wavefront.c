// Tables that depend on their neighbours in both directions run with lagging rows in lanes.
// RUN: %differential %s -march=native
// RUN: %differential %s --options=versions=none
// RUN: %clang -O3 -march=native -I%S/../support -Rpass=polyguard \
// RUN:   -c %s -o %t.o 2>&1 | FileCheck %s
#include "Inputs/shapes.h"

// CHECK: `kernel_edit_distance` ({{.*}}wavefront
KERNEL void kernel_edit_distance(ARRAY(uint32_t, d), ARRAY(const uint8_t, a), ARRAY(const uint8_t, b), i64 n,
                                 i64 m) {
  for (i64 i = 1; i < n; i++)
    for (i64 j = 1; j < m; j++) {
      uint32_t replace = AT2(d, m, i - 1, j - 1) + (AT(a, i) % 4 != AT(b, j) % 4);
      AT2(d, m, i, j) = MIN(replace, MIN(AT2(d, m, i - 1, j), AT2(d, m, i, j - 1)) + 1);
    }
}

// The neighbour above and to the right makes each row lag by two.
// CHECK: `kernel_seidel` ({{.*}}wavefront
KERNEL void kernel_seidel(ARRAY(double, a), i64 n, i64 m) {
  for (i64 i = 1; i < n - 1; i++)
    for (i64 j = 1; j < m - 1; j++)
      AT2(a, m, i, j) =
          (AT2(a, m, i - 1, j + 1) + AT2(a, m, i, j - 1) + AT2(a, m, i, j + 1) + AT2(a, m, i + 1, j + 1)) / 4;
}

// Each row needs a scalar of its own, whichever order is chosen.
KERNEL void kernel_carried(ARRAY(float, a), i64 n, i64 m) {
  for (i64 i = 1; i < n; i++) {
    float left = 0;
    FOR(j, m) {
      left = (0.3f * left + 0.6f * AT2(a, m, i - 1, j)) / (2 + left * left) + AT2(a, m, i, j);
      AT2(a, m, i, j) = left;
    }
  }
}

static void edit_distance(const char *name, i64 n, i64 m, i64 cut) {
  uint32_t *d = block(n * m * sizeof *d);
  uint8_t *a = bytes(n), *b = bytes(m);
  FOR(i, n)
    FOR(j, m)
      d[i * m + j] = i + j;
  RUN(name, OPAQUE(kernel_edit_distance)(d, n * m - cut, a, n, b, m, n, m));
}

static void seidel(const char *name, i64 n, i64 m, i64 cut) {
  RUN(name, OPAQUE(kernel_seidel)(reals(n * m), n * m - cut, n, m));
}

static void carried(const char *name, i64 n, i64 m, i64 cut) {
  RUN(name, OPAQUE(kernel_carried)(floats(n * m), n * m - cut, n, m));
}

int main(void) {
  at_all_shapes("edit-distance", edit_distance, 101, 333);
  at_all_shapes("seidel", seidel, 101, 333);
  at_all_shapes("carried", carried, 101, 333);
}
