// Classic kernels as calls to OpenBLAS. Its LAPACK is column-major, and so sees each matrix transposed.
#include "../checks.h"
#include <cblas.h>
#include <stdlib.h>

void dgetrf_(const int *rows, const int *columns, double *a, const int *stride, int *pivots, int *info);
void dpotrf_(const char *triangle, const int *n, double *a, const int *stride, int *info);

static void gemm_scaled(OUT(double, c), IN(double, a), IN(double, b), double alpha, double beta, int n, int m,
                        int p) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, m, p, alpha, a, p, b, m, beta, c, m);
}

static void syrk(OUT(double, c), IN(double, a), double alpha, double beta, int n, int m) {
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, m, alpha, a, m, beta, c, n);
}

static void trmm(OUT(double, b), IN(double, a), double alpha, int n, int m) {
  cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasTrans, CblasUnit, n, m, alpha, a, n, b, m);
}

static void trsm(OUT(double, b), IN(double, l), int n, int m) {
  cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, n, m, 1, l, n, b, m);
}

// Factoring the transpose gives the unit diagonal to U and not to L, so the output is not the kernel's.
// The work is the same as long as no rows are exchanged.
static void lu(OUT(double, a), int n) {
  int pivots[n], info;
  dgetrf_(&n, &n, a, &n, pivots, &info);
  for (int i = 0; i < n; i++)
    if (info != 0 || pivots[i] != i + 1)
      abort();
}

static void cholesky(OUT(double, a), int n) {
  int info;
  dpotrf_("U", &n, a, &n, &info);
}
