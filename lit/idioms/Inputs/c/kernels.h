#pragma once

// The benchmark also times k_flat_gemm over `float`.
#ifdef FLAT_FLOAT
typedef float real;
#else
typedef double real;
#endif

typedef struct {
  int rows, cols;
  double *d;
} Mat;
extern double A[512][512], B[512][512];

void k_struct_gemm(const Mat *a, const Mat *b, Mat *c);
void k_flat_gemm(int n, int len, const real *restrict a, const real *restrict b, real *restrict c);
void k_vla_gemm(long n, long m, long o, float a[n][o], float b[o][m], float c[n][m], long n2, long m2,
                long o2);
void k_global_jacobi(int t, int n);
void k_vla_trsv(int n, int len, double u[n][n], double *x);
void k_vla_transpose(int n, int m, int rows, float a[n][m], float b[rows][n]);
