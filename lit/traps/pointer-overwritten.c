// The nest overwrites the data pointer that it reads through, so that load is not invariant.
// RUN: %differential %s -march=native -fno-strict-aliasing
#include "harness.h"

enum { N = 139, M = 149, T = N * M };
struct vec {
  u64 *p;
  i64 len;
};

KERNEL void kernel(u64 *d, const struct vec *s, i64 len, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      CHECK(1, i * m + j, len, i, j);
      CHECK(2, i * m + j, s->len, i, j);
      d[i * m + j] = s->p[i * m + j];
    }
}

// The descriptor lives at d[at]. When the nest gets there, it comes to point to a second array.
static void go(const char *name, i64 at, i64 second_len) {
  u64 *d = words(T + 2), *first = words(T + 2), *second = words(T + 2);
  struct vec *s = (struct vec *)(d + at);
  *s = (struct vec){first, T};
  first[at] = (u64)second;
  second[at + 1] = second_len;
  TRY(OPAQUE(kernel)(d, s, T, N, M));
  // Addresses differ from run to run, so keep them out of the hash.
  out.result = s->p == second;
  d[at] = first[at] = 0;
  report(name);
}

int main(void) {
  go("ok/just-past-the-data", T, T);
  go("trap/first-store", 0, T);
  go("trap/midway", 70 * M + 33, T);
  go("trap/last-store", T - 1, T);
  go("fail/second-array-is-short", 70 * M + 33, T - 5);
}
