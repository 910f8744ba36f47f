// Only k_transpose_stop has a check: flang has no bounds checking.
#include "../scenarios.h"
#include <ISO_Fortran_binding.h>

// flang passes an assumed-shape array as a C descriptor.
typedef CFI_CDESC_T(2) Array;

void k_gemm_(Array *a, Array *b, Array *c);
void k_gemm_explicit_(int *n, double *a, double *b, double *c);
void k_jacobi_(int *t, Array *a, Array *b);
void k_trsv_(Array *u, Array *x);
void k_transpose_stop_(Array *a, Array *b);

// Stands in for the run-time library's ERROR STOP, which would end the program.
void _FortranAStopStatementText(const char *text, size_t length, _Bool is_error, _Bool is_quiet) {
  printf("%.*s\n", (int)length, text);
  oob(1, is_error, is_quiet, 0, 0);
}

static Array matrix(int rows, int columns) {
  return (Array){.base_addr = reals(rows * columns),
                 .elem_len = sizeof(double),
                 .version = CFI_VERSION,
                 .rank = 2,
                 .type = CFI_type_double,
                 .dim = {{1, rows, sizeof(double)}, {1, columns, rows * sizeof(double)}}};
}

static void gemm(int lack) {
  Array a = matrix(n, p), b = matrix(p, m), c = matrix(n, m);
  CALL(k_gemm_(&a, &b, &c));
}

static void gemm_explicit(int lack) {
  double *a = reals(n * n), *b = reals(n * n), *c = reals(n * n);
  CALL(k_gemm_explicit_(&n, a, b, c));
}

static void jacobi(int lack) {
  Array a = matrix(n, m), b = matrix(n, m);
  CALL(k_jacobi_(&(int){3}, &a, &b));
}

static void trsv(int lack) {
  Array u = matrix(n, n), x = matrix(n, 1);
  dominant(u.base_addr);
  x.rank = 1;
  CALL(k_trsv_(&u, &x));
}

static void transpose_stop(int lack) {
  Array a = matrix(n, m), b = matrix(m - lack, n);
  CALL(k_transpose_stop_(&a, &b));
}

int main(int argc, char **argv) {
  static const struct idiom idioms[] = {
      IDIOM(gemm, 0), IDIOM(gemm_explicit, 0),       IDIOM(jacobi, 0),
      IDIOM(trsv, 0), IDIOM(transpose_stop, "fail"),
  };
  return RUN_IDIOMS(idioms);
}
