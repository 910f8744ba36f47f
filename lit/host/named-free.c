// The program's own `free` is a variable, so a packed gemm must not call it.
// RUN: env POLYGUARD_OPTIONS=trace %clang -O2 -w -Rpass=polyguard %s -o %t 2>&1 | FileCheck %s
// RUN: %t 2>&1 | FileCheck %s --check-prefix=OUTPUT
// CHECK: rescheduled a nest in `kernel` (register tiles)
// OUTPUT: kernel nest 1: fast
// OUTPUT: product 600
int printf(const char *, ...);

static volatile int free;
float a[100 * 100], b[100 * 100], c[100 * 100];

__attribute__((noinline)) void kernel(long n, float *restrict c, float *a, float *b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(void) {
  free = 100;
  for (int i = 0; i < 100 * 100; i++)
    a[i] = 2, b[i] = 3;
  kernel(free, c, a, b);
  printf("product %g\n", c[9999]);
}
