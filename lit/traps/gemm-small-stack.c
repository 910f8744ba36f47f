// Packing buffers on the stack overflow a 128 KiB thread, even if only the fallback loop runs.
// RUN: %differential %s -march=native
#include "Inputs/gemm.h"

static struct job {
  double *c, *a, *b;
  i64 cut, n, m, kk;
  struct outcome out;
} job;

static void *work(void *unused) {
  i64 n = job.n, m = job.m, kk = job.kk;
  TRY(OPAQUE(kernel)(job.c, n * m - job.cut, m, job.a, n * kk, job.b, kk * m, n, m, kk));
  job.out = out;
  return unused;
}

static void go(const char *name, size_t stack, i64 cut, i64 n, i64 m, i64 kk) {
  job = (struct job){.cut = cut, .n = n, .m = m, .kk = kk};
  job.c = reals(n * m), job.a = reals(n * kk), job.b = reals(kk * m);
  on_stack(stack, work, NULL);
  out = job.out;
  report(name);
}

int main(void) {
  go("ok/16-MiB-stack", 16 << 20, 0, 101, 103, 107);
  go("trap/128-KiB-tiny", 128 << 10, 0, 3, 5, 7);
  go("trap/128-KiB-big", 128 << 10, 0, 203, 251, 299);
  go("fail/128-KiB-short", 128 << 10, 5000, 101, 103, 107);
}
