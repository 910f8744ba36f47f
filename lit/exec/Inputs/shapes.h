// Checked arrays for the tests of the scheduler's mechanisms, and the scenarios that they share.
#pragma once
#include "harness.h"

// An array comes with its length.
#define ARRAY(type, a) type *restrict a, i64 a##_len
#define AT(a, x) (*(CHECK(__LINE__, x, a##_len, 0, 0), &a[x]))
#define AT2(a, width, i, j) AT(a, (i) * (width) + (j))
#define MIN(a, b) __builtin_elementwise_min(a, b)
#define MAX(a, b) __builtin_elementwise_max(a, b)

RANDOM_ARRAY(bytes, uint8_t, rnd)
RANDOM_ARRAY(unsigneds, uint32_t, rnd)

// Names a scenario such as `ok/lu-97x97`. The name lasts until the next call.
static inline const char *named(const char *category, const char *kernel, i64 n, i64 m) {
  static char name[80];
  snprintf(name, sizeof name, "%s/%s-%" PRId64 "x%" PRId64, category, kernel, n, m);
  return name;
}

// Allocates arrays of exactly these sizes, claims `cut` elements less for one, runs a kernel and reports.
typedef void Scenario(const char *name, i64 n, i64 m, i64 cut);

// Runs a large shape against each inaccessible page and with a failing check, and then small shapes that end
// at every place in a small tile.
static inline void at_all_shapes(const char *kernel, Scenario *volatile scenario, i64 n, i64 m) {
  scenario(named("ok", kernel, n, m), n, m, 0);
  at_page_start = 1;
  scenario(named("ok", kernel, n + 1, m - 1), n + 1, m - 1, 0);
  scenario(named("fail", kernel, n, m), n, m, m + 2);
  FOR(size, 36) {
    at_page_start = size % 2;
    scenario(named("trap", kernel, size, size * 7 % 36), size, size * 7 % 36, 0);
  }
}
