// If scratch cannot be allocated the original nest runs. Either way errno is kept and nothing leaks.
// RUN: %differential %s -march=native
#include "Inputs/gemm.h"
#include <errno.h>

enum { N = 203, M = 251, K = 299 };

void *__libc_malloc(size_t);
void __libc_free(void *);

// Volatile, since the compiler takes it that malloc and free touch no variable of ours.
static volatile i64 allowance = INT64_MAX, live;

// Both change errno even when they succeed, as a C library may.
void *malloc(size_t bytes) {
  errno = ENOMEM;
  if (allowance-- <= 0)
    return NULL;
  live++;
  return __libc_malloc(bytes);
}

void free(void *p) {
  errno = EINVAL;
  live -= p != NULL;
  __libc_free(p);
}

static void go(const char *name, i64 allocations, i64 cut) {
  double *c = reals(N * M), *a = reals(N * K), *b = reals(K * M);
  allowance = allocations;
  live = 0;
  errno = EDOM;
  TRY(OPAQUE(kernel)(c, N * M - cut, M, a, N * K, b, K * M, N, M, K));
  out.result = live << 32 | errno;
  allowance = INT64_MAX;
  report(name);
}

int main(void) {
  go("ok/memory-to-spare", INT64_MAX, 0);
  go("trap/no-memory:scratch", 0, 0);
  go("trap/one-allocation-only", 1, 0);
  go("ok/memory-is-back", INT64_MAX, 0);
  go("fail/short-array", INT64_MAX, 1);
  go("fail/short-array-and-no-memory", 0, 1);
}
