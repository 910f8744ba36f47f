// `trace` prints each decision of a guard, `stats` counts them, and by default a program prints nothing.
//
// RUN: env POLYGUARD_OPTIONS='trace;versions=none' %clang -O2 %s %S/Inputs/gemm.c -o %t
// RUN: %t 2>&1 | FileCheck %s --check-prefix=TRACE --match-full-lines --implicit-check-not=polyguard
// RUN: env POLYGUARD_OPTIONS='stats;versions=none' %clang -O2 %s %S/Inputs/gemm.c -o %t
// RUN: %t 2>&1 | FileCheck %s --check-prefix=STATS --match-full-lines --implicit-check-not=polyguard
// RUN: %if x86-64-v3 %{ env POLYGUARD_OPTIONS='stats;versions=v3' %clang -O2 %s %S/Inputs/gemm.c -o %t \
// RUN:   && %t 2>&1 | FileCheck %s --check-prefix=VERSION --match-full-lines %}
// RUN: %clang -O2 %s %S/Inputs/gemm.c -o %t
// RUN: %t 2>&1 | count 0

#include <stdlib.h>

void gemm(long n, float *c, const float *a, const float *b, long len);

// A failed check ends the program in a way that runs its exit handlers.
void abort(void) { exit(0); }

enum { N = 100 };
float a[N * N], b[N * N], c[N * N];

int main(void) {
  // TRACE: polyguard: gemm nest 1: fast
  gemm(N, c, a, b, N * N);
  // TRACE: polyguard: gemm nest 1: fast
  gemm(N, c, a, a, N * N);
  // TRACE: polyguard: gemm nest 1: fallback (work)
  gemm(1, c, a, b, N * N);
  // TRACE: polyguard: gemm nest 1: fallback (overlap)
  gemm(N, c, c, b, N * N);
  // TRACE: polyguard: gemm nest 1: fallback (bounds)
  gemm(N, c, a, b, N * N - 1);
  // STATS: polyguard: gemm nest 1: fast=2 fallback=3 work=1 bounds=1 overlap=1
  // VERSION: polyguard: gemm nest 1: fast=2 fallback=3 work=1 bounds=1 overlap=1 x86-64-v3=2
  return 1;
}
