// Threads give the same bits however many there are, pass on errno, and stay asleep for small work.
// DEFINE: %{flags} = -O3 -march=native -I%S/../support %s -lm -lgomp
// DEFINE: %{run} = env OMP_WAIT_POLICY=passive
// RUN: %plain_clang %{flags} -o %t.plain
// RUN: env POLYGUARD_OPTIONS='threads;trace' %clang %{flags} -Rpass=polyguard -o %t.default 2>&1 \
// RUN:   | FileCheck %s
// RUN: env POLYGUARD_OPTIONS='threads;no-threshold;small-tiles' %clang %{flags} -o %t.eager
// RUN: %{run} %t.plain > %t.expected
// RUN: %{run} %t.eager | diff %t.expected -
// RUN: %{run} %t.default > %t.traced 2>&1
// RUN: grep -v polyguard: %t.traced | diff %t.expected -
// RUN: FileCheck %s --check-prefix=FAST < %t.traced
// RUN: %{run} %t.default count | FileCheck %s --check-prefix=COUNT
// RUN: %{run} %differential %s --aarch64 --options=threads -lgomp
// RUN: %{run} %differential %s --options=threads -lgomp
#include "Inputs/shapes.h"
#include <errno.h>
#include <math.h>
#include <sys/stat.h>

// libgomp's interface, since clang may have no omp.h.
void GOMP_parallel(void (*)(void *), void *, unsigned, unsigned);
void omp_set_num_threads(int);
int omp_get_thread_num(void);

// CHECK: `kernel_gemm` ({{.*}}threads
KERNEL void kernel_gemm(ARRAY(double, c), ARRAY(const double, a), i64 n, i64 m) {
  FOR(i, n)
    FOR(j, m)
      FOR(k, n)
        AT2(c, m, i, j) += AT2(a, m, k, j) * AT2(a, n, i, k);
}

// CHECK: `kernel_roots` ({{.*}}threads
KERNEL void kernel_roots(ARRAY(double, sums), ARRAY(const double, x), i64 n, i64 m) {
  FOR(i, n) {
    double sum = 0;
    FOR(j, m)
      sum += sqrt(AT2(x, m, i, j));
    AT(sums, i) = sum;
  }
}

// CHECK: `kernel_jacobi` ({{.*}}threads
KERNEL void kernel_jacobi(ARRAY(double, a), ARRAY(double, b), i64 steps, i64 n, i64 m) {
  FOR(t, steps) {
    for (i64 i = 1; i < n - 1; i++)
      for (i64 j = 1; j < m - 1; j++)
        AT2(b, m, i, j) = (AT2(a, m, i - 1, j) + AT2(a, m, i + 1, j + 1)) / 2;
    for (i64 i = 1; i < n - 1; i++)
      for (i64 j = 1; j < m - 1; j++)
        AT2(a, m, i, j) = (AT2(b, m, i + 1, j) + AT2(b, m, i - 1, j - 1)) / 2;
  }
}

// The threads get invariants that are wider than a word.
// CHECK: `kernel_wide` ({{.*}}threads
KERNEL void kernel_wide(ARRAY(double, c), ARRAY(const double, a), i64 n, i64 m) {
  long double scale = (long double)n / 3, shift = (long double)m / 7;
  FOR(i, n)
    FOR(j, m)
      AT2(c, m, i, j) = AT2(a, m, i, j) * scale + shift;
}

// The shared loop comes after a serial one that has held its sum in a register.
// CHECK: `kernel_after_sum` ({{.*}}threads
KERNEL void kernel_after_sum(ARRAY(double, a), ARRAY(const double, c), double *sums, i64 n) {
  FOR(t, 3) {
    double sum = 0;
    FOR(i, n)
      sum += AT(a, i) * AT(a, i);
    sums[t] = sum;
    FOR(i, n)
      FOR(j, n)
        AT(a, i) += AT2(c, n, i, j) / sums[t];
  }
}

static void gemm(const char *name, i64 n, i64 m, i64 cut) {
  i64 len = n * MAX(n, m);
  double *c = reals(n * m), *a = reals(len);
  RUN(name, OPAQUE(kernel_gemm)(c, n * m - cut, a, len, n, m));
}

static void jacobi(const char *name, i64 n, i64 m, i64 cut) {
  double *a = reals(n * m), *b = reals(n * m);
  RUN(name, OPAQUE(kernel_jacobi)(a, n * m - cut, b, n * m, 19, n, m));
}

// Only one row, if any, has a negative element, so only one thread meets the error.
static void roots(const char *name, i64 negative_row) {
  enum { N = 401, M = 403 };
  double *sums = reals(N), *x = reals(N * M);
  FOR(at, N * M)
    x[at] += at == negative_row * M ? -2 : 2;
  errno = EINTR;
  OPAQUE(kernel_roots)(sums, N, x, N * M, N, M);
  out.result = errno;
  forget_nan_bits(sums, N);
  report(name);
}

static void toggle_flushing(void) {
#ifdef __aarch64__
  __builtin_arm_wsr64("fpcr", __builtin_arm_rsr64("fpcr") ^ 1 << 24);
#else
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() ^ 1 << 15);
#endif
}

// The workers exist by now, with a floating-point mode of their own.
static void flush_to_zero(void) {
  enum { N = 150, SIZE = N * N };
  double *c = reals(SIZE), *a = reals(SIZE);
  FOR(at, SIZE)
    c[at] = 0, a[at] = 1e-160;
  toggle_flushing();
  RUN("ok/flush-to-zero", OPAQUE(kernel_gemm)(c, SIZE, a, SIZE, N, N));
  toggle_flushing();
}

enum { TEAM = 3, SIDE = 101, AREA = SIDE * SIDE };

// Each member has an output of its own, after the shared input.
static void member(void *matrices) {
  double *a = matrices;
  OPAQUE(kernel_gemm)(a + (1 + omp_get_thread_num()) * AREA, AREA, a, AREA, SIDE, SIDE);
}

static int live_threads(void) {
  struct stat tasks;
  return stat("/proc/self/task", &tasks) ? -1 : tasks.st_nlink - 2;
}

// The runtime starts its threads on first use, and keeps them.
// COUNT: threads after small work: 1
// COUNT: threads after large work: 3
static void count_threads(void) {
  omp_set_num_threads(3);
  gemm("small/gemm", 20, 20, 0);
  printf("threads after small work: %d\n", live_threads());
  gemm("ok/gemm", 131, 150, 0);
  printf("threads after large work: %d\n", live_threads());
}

// FAST: kernel_gemm nest {{[0-9]+}}: fast
// FAST-NEXT: ok/gemm
// FAST: kernel_jacobi nest {{[0-9]+}}: fast
// FAST-NEXT: ok/jacobi
// FAST: kernel_roots nest {{[0-9]+}}: fast
// FAST-NEXT: ok/errno-stays
int main(int argc, char **argv) {
  if (argc > 1)
    return count_threads(), 0;
  for (int threads = 1; threads <= 5; threads += threads == 3 ? 2 : 1) {
    omp_set_num_threads(threads);
    at_all_shapes("gemm", gemm, 131, 150);
    at_all_shapes("jacobi", jacobi, 101, 333);
    roots("ok/errno-stays", -1);
    roots("ok/errno-from-the-first-row", 0);
    roots("ok/errno-from-the-last-row", 400);
    RUN("ok/wide", OPAQUE(kernel_wide)(reals(400 * 400), 400 * 400, reals(400 * 400), 400 * 400, 400, 400));
    RUN("ok/after-sum",
        OPAQUE(kernel_after_sum)(reals(400), 400, reals(400 * 400), 400 * 400, reals(3), 400));
    flush_to_zero();
    RUN("ok/inside-a-parallel-region", GOMP_parallel(member, reals((1 + TEAM) * AREA), TEAM, 0));
  }
}
