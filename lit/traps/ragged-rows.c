// Rows may differ in length if only checks see the lengths, and then each row must pass on its own.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 97, M = 83, SPARE = 5 };

typedef struct {
  u64 *data;
  i64 len;
} Row;

KERNEL void kernel_checked(const Row *restrict t, u64 *restrict sums, i64 n, i64 m) {
  FOR(i, n)
    FOR(j, m) {
      CHECK(1, j, t[i].len, i, j);
      sums[j] += t[i].data[j];
    }
}

KERNEL void kernel_product(const Row *restrict t, u64 *restrict sums, i64 n, i64 m) {
  FOR(i, m)
    FOR(j, m)
      FOR(k, n) {
        CHECK(2, i, t[k].len, i, k);
        CHECK(3, j, t[k].len, j, k);
        sums[i * m + j] += t[k].data[i] * t[k].data[j];
      }
}

// In the rest the length is more than a limit.
KERNEL void kernel_bound(const Row *restrict t, u64 *restrict sums, i64 n, i64 m) {
  FOR(i, n)
    FOR(j, t[i].len) {
      CHECK(4, j, m + SPARE, i, j);
      sums[j] += t[i].data[j];
    }
}

KERNEL void kernel_subscript(const Row *restrict t, u64 *restrict sums, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      CHECK(5, t[i].len - 1 - j, t[i].len, i, j);
      sums[j] += t[i].data[t[i].len - 1 - j];
    }
}

KERNEL void kernel_previous(const Row *restrict t, u64 *restrict sums, i64 n, i64 m) {
  FOR(i, n - 1)
    FOR(j, m) {
      CHECK(6, j + t[i].len - t[i + 1].len, m, i, j);
      sums[j] += t[i].data[j];
    }
}

// Row `odd` is longer by `change`, and with `spread` the others differ too.
static void go(const char *name, __typeof__(&kernel_checked) volatile k, i64 spread, i64 odd, i64 change) {
  Row t[N];
  u64 *all = words(N * (M + SPARE)), *sums = words(M * M);
  FOR(i, N)
    t[i] = (Row){all + i * (M + SPARE), M + (i == odd ? change : (i + 3) % spread)};
  RUN(name, k(t, sums, N, M));
}

int main(void) {
  go("ok/checked-ragged", kernel_checked, SPARE, 0, SPARE);
  go("ok/product-ragged", kernel_product, SPARE, 0, 0);
  go("ok/bound-even", kernel_bound, 1, 0, 0);
  go("trap/checked-huge-length", kernel_checked, SPARE, 50, (i64)1 << 62);
  go("trap/bound-ragged", kernel_bound, SPARE, 0, 0);
  go("trap/subscript-ragged", kernel_subscript, SPARE, 0, 0);
  go("trap/previous-even", kernel_previous, 1, 0, 0);
  go("fail/checked-first-short", kernel_checked, SPARE, 0, -1);
  go("fail/checked-middle-short", kernel_checked, SPARE, 50, -1);
  go("fail/checked-last-short", kernel_checked, SPARE, N - 1, -1);
  go("fail/product-last-short", kernel_product, SPARE, N - 1, -1);
  go("fail/previous-one-longer", kernel_previous, 1, 50, 1);
}
