// The nest overwrites the length and the loop bound it reads, so neither load is invariant.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 139, M = 149, T = N * M };
struct shape {
  u64 len, cols;
};

KERNEL void kernel(u64 *a, const struct shape *sh, const u64 *src, u64 sn, u64 n, u64 ld) {
  for (u64 i = 0; i < n; i++)
    for (u64 j = 0; j < sh->cols; j++) {
      u64 x = i * ld + j;
      CHECK(1, x, sn, i, j);
      CHECK(2, x, sh->len, i, j);
      a[x] = src[x] + 1;
    }
}

// The shape lives at a[at] and is replaced by `after` when the nest gets there.
static void go(const char *name, i64 at, struct shape before, struct shape after) {
  u64 *a = words(T + 2), *src = words(T + 2);
  struct shape *sh = (struct shape *)(a + at);
  *sh = before;
  src[at] = after.len - 1, src[at + 1] = after.cols - 1;
  RUN(name, OPAQUE(kernel)(a, sh, src, T, N, M));
}

int main(void) {
  struct shape full = {T, M};
  go("ok/just-past-the-data", T, full, full);
  go("trap/rewritten-unchanged", 5 * M + 9, full, full);
  go("trap/length-grows-in-time", 5 * M + 9, (struct shape){T / 2, M}, full);
  go("trap/columns-shrink", 70 * M + 9, full, (struct shape){T, 33});
  go("trap/columns-grow", 70 * M + 9, (struct shape){T, 101}, full);
  go("trap/columns-become-0", 70 * M + 9, full, (struct shape){T, 0});
  go("trap/last-store-hits-length", T - 1, full, (struct shape){0, M});
  go("fail/length-shrinks", 5 * M + 9, full, (struct shape){T / 2, M});
  go("fail/length-becomes-0", 0, full, (struct shape){0, M});
  go("fail/only-last-check-sees-it", T - 2, full, (struct shape){T - 1, M});
}
