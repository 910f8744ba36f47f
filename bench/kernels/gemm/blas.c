// The kernels of checked.c as OpenBLAS calls.
#include "gemm.h"
#include <cblas.h>

#define BLAS(name, a_layout, lda, b_layout, ldb, beta)                                                       \
  static GEMM(name) {                                                                                        \
    _Generic((T)0, float: cblas_sgemm, double: cblas_dgemm)(CblasRowMajor, a_layout, b_layout, n, m, p, 1,   \
                                                            a, lda, b, ldb, beta, c, m);                     \
  }

BLAS(gemm_ijk, CblasNoTrans, p, CblasNoTrans, m, 1)
BLAS(gemm_ikj, CblasNoTrans, p, CblasNoTrans, m, 1)
BLAS(gemm_jik, CblasNoTrans, p, CblasNoTrans, m, 1)
BLAS(gemm_jki, CblasNoTrans, p, CblasNoTrans, m, 1)
BLAS(gemm_kij, CblasNoTrans, p, CblasNoTrans, m, 1)
BLAS(gemm_kji, CblasNoTrans, p, CblasNoTrans, m, 1)
BLAS(gemm_ijk_sum, CblasNoTrans, p, CblasNoTrans, m, 0)
BLAS(gemm_jik_sum, CblasNoTrans, p, CblasNoTrans, m, 1)
BLAS(gemm_at, CblasTrans, n, CblasNoTrans, m, 1)
BLAS(gemm_bt, CblasNoTrans, p, CblasTrans, p, 1)
