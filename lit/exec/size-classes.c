// A small or skinny product runs in place, and any other on packed copies. Shapes lie on both sides of each
// border.
// RUN: %differential %s -march=native
// RUN: %differential %s --options=versions=none
// RUN: %clang -O3 -march=native -I%S/../support -Rpass=polyguard \
// RUN:   -c %s -o %t.o 2>&1 | FileCheck %s
#include "Inputs/shapes.h"

// CHECK: `kernel_nn` ({{.*}}register tiles
KERNEL void kernel_nn(ARRAY(float, c), ARRAY(const float, a), ARRAY(const float, b), i64 n, i64 m, i64 p) {
  FOR(i, n)
    FOR(j, m)
      FOR(k, p)
        AT2(c, m, i, j) += AT2(a, p, i, k) * AT2(b, m, k, j);
}

// In place, b has to be turned.
// CHECK: `kernel_nt` ({{.*}}register tiles
KERNEL void kernel_nt(ARRAY(float, c), ARRAY(const float, a), ARRAY(const float, b), i64 n, i64 m, i64 p) {
  FOR(i, n)
    FOR(j, m)
      FOR(k, p)
        AT2(c, m, i, j) += AT2(a, p, i, k) * AT2(b, p, j, k);
}

static void go(const char *category, const char *kernel, __typeof__(&kernel_nn) volatile run, i64 n, i64 m,
               i64 p) {
  FOR(low, 2) {
    at_page_start = low;
    float *c = floats(n * m), *a = floats(n * p), *b = floats(p * m);
    out.result = p;
    RUN(named(category, kernel, n, m), run(c, n * m, a, n * p, b, p * m, n, m, p));
  }
}

static void both(const char *category, i64 n, i64 m, i64 p) {
  go(category, "nn", kernel_nn, n, m, p);
  go(category, "nt", kernel_nt, n, m, p);
}

int main(void) {
  // Whether the operands stay in cache.
  both("ok", 70, 64, 128);
  both("ok", 70, 65, 128);
  both("ok", 70, 64, 129);
  // Whether one extent is skinny. A turned operand moves the border to 16 rows.
  for (i64 extent = 2; extent < 19; extent++) {
    const char *category = extent < 8 ? "small" : "ok";
    both(category, extent, 131, 139);
    both(category, 131, extent, 139);
    both(category, 131, 139, extent);
    // The borders under small-tiles.
    both("small", 9, 6, extent);
    both("small", 9, 7, extent);
  }
}
