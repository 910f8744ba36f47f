// A length is poison when no iteration reads it. A guard that tests it unfrozen lets LLVM delete the
// other tests, or take it that the length exists.
// RUN: %differential %s %S/Inputs/poison-parameter.ll -march=native -Wno-override-module
#include "harness.h"

enum { N = 167, M = 145, T = N * M };

void kernel(u64 *a, i64 len, const u64 *t, const i64 *t_len, i64 gap, i64 n, i64 m);

void out_of_bounds(int site, i64 x, i64 i, i64 j) { oob(site, x, 0, i, j); }

// A negative t_len stands for no table at all.
static void go(const char *name, i64 len, i64 t_len, i64 gap) {
  u64 *a = words(len), *t = t_len < 0 ? NULL : words(t_len);
  RUN(name, kernel(a, len, t, t ? &t_len : NULL, gap, N, M));
}

int main(void) {
  go("ok/table", T, N, 0);
  go("trap/no-table", T, -1, N);
  go("fail/table-one-short", T, N - 1, 0);
  go("fail/no-table-and-one-short", T - 1, -1, N);
  go("fail/no-table-and-half", T / 2, -1, N);
}
