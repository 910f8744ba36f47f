#include "../scenarios.h"
#include "kernels.h"
#include <limits.h>

// Where only an assertion sees the lack, the memory is all there, so that a build without it stays defined.
#ifdef NDEBUG
#define ASSERTED "trap"
#else
#define ASSERTED "fail"
#endif

static void struct_gemm(int lack) {
  Mat a = {n, p, reals(n * p)}, b = {p, m, reals(p * m)}, c = {n - lack, m, reals(n * m)};
  CALL(k_struct_gemm(&a, &b, &c));
}

RANDOM_ARRAY(flat, real, rnd_real)

static void flat_gemm(int lack) {
  real *a = flat(n * n), *b = flat(n * n), *c = flat(n * n);
  CALL(k_flat_gemm(n, n * n - lack, a, b, c));
}

static void vla_gemm(int lack) {
  void *a = floats(n * p), *b = floats(p * m), *c = floats(n * m);
  CALL(k_vla_gemm(n, m - lack, p, a, b, c, n, m, p));
}

static void global_jacobi(int lack) {
  FOR(i, 512)
    FOR(j, 512)
      A[i][j] = B[i][j] = rnd_real();
  CALL(k_global_jacobi(3, lack ? 512 + lack : n));
  memcpy(block(sizeof A), A, sizeof A);
  memcpy(block(sizeof B), B, sizeof B);
}

static void vla_trsv(int lack) {
  void *u = dominant(reals(n * n)), *x = reals(n);
  CALL(k_vla_trsv(n, n - lack, u, x));
}

static void vla_transpose(int lack) {
  void *a = floats(n * m), *b = floats(m * n);
  CALL(k_vla_transpose(n, m, m - lack, a, b));
}

#ifdef TRAPS_OVERFLOW
// The subscript of c(1, 1) overflows. Only the pages of c(0, *) and c(1, 0) are ever touched.
static void struct_gemm_overflow(void) {
  size_t bytes = (INT_MAX + 1ul) * sizeof(double);
  double *d = mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (d == MAP_FAILED)
    exit(1);
  Mat a = {n, p, reals(n * p)}, b = {p, m, reals(p * m)}, c = {n, INT_MAX, d};
  CALL(k_struct_gemm(&a, &b, &c));
  memcpy(reals(m), d, m * sizeof *d);
  out.result = bits(d[INT_MAX]);
  munmap(d, bytes);
}
#endif

int main(int argc, char **argv) {
  static const struct idiom idioms[] = {
      IDIOM(struct_gemm, ASSERTED), IDIOM(flat_gemm, ASSERTED), IDIOM(vla_gemm, "fail"),
      IDIOM(global_jacobi, "fail"), IDIOM(vla_trsv, ASSERTED),  IDIOM(vla_transpose, ASSERTED),
  };
  int status = RUN_IDIOMS(idioms);
#ifdef TRAPS_OVERFLOW
  if (argc == 1) {
    struct_gemm_overflow();
    report("fail/k_struct_gemm/overflow");
  }
#endif
  return status;
}
