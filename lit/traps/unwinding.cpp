// A failing check throws: destructors and handlers must see the partial writes and the scalars of that
// moment.
// RUN: %differential %s -march=native
#include "harness.h"

enum { N = 137, M = 155, T = N * M };

struct OutOfBounds {
  i64 x, len;
};

struct Span {
  u64 *p;
  i64 len;
  u64 &at(i64 x) const {
    if ((u64)x >= (u64)len)
      throw OutOfBounds{x, len};
    return p[x];
  }
};

// Folds an array into the result as it stands when the scope ends.
struct Witness {
  Span seen;
  __attribute__((noinline)) ~Witness() {
    FOR(x, seen.len)
      out.result = mix(out.result, seen.p[x]);
  }
};

KERNEL void kernel_destructor(Span d, Span s, i64 n, i64 m) {
  Witness witness{d};
  FOR(j, m)
    FOR(i, n)
      d.at(i * m + j) += s.at(j * n + i);
}

// The handler reads the counters, and then rejoins the normal exit.
KERNEL void kernel_catch(Span d, Span s, i64 n, i64 m) {
  i64 i = -1, j = -1;
  try {
    for (j = 0; j < m; j++)
      for (i = 0; i < n; i++)
        d.at(i * m + j) += s.at(j * n + i);
  } catch (const OutOfBounds &error) {
    record_failure(2, error.x, error.len, i, j);
  }
  d.p[0] ^= i * M + j;
}

// The handler resumes the outer loop, so a failure does not end the nest.
KERNEL void kernel_resume(Span d, Span s, i64 n, i64 m) {
  FOR(j, m) {
    try {
      FOR(i, n)
        d.at(i * m + j) += s.at(j * n + i);
    } catch (const OutOfBounds &error) {
      out.result = mix(out.result, error.x);
    }
  }
}

static void go(const char *name, decltype(&kernel_catch) volatile k, i64 dn, i64 sn) {
  Span d{words(dn), dn}, s{words(sn), sn};
  try {
    k(d, s, N, M);
  } catch (const OutOfBounds &error) {
    record_failure(1, error.x, error.len, 0, 0);
  }
  report(name);
}

int main() {
  go("ok/destructor", kernel_destructor, T, T);
  go("ok/catch", kernel_catch, T, T);
  go("trap/resume-never", kernel_resume, T, T);
  go("trap/resume-in-some-columns", kernel_resume, T - 40, T);
  go("trap/resume-in-every-column", kernel_resume, 70 * M, T);
  go("fail/destructor-midway", kernel_destructor, T, T / 2);
  go("fail/destructor-last-iteration", kernel_destructor, T - 1, T);
  go("fail/catch-midway", kernel_catch, T, T / 2);
  go("fail/catch-last-iteration", kernel_catch, T - 1, T);
}
