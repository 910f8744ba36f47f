// Products of matrices.
#include "../checks.h"

// C = alpha A B + beta C
static void gemm_scaled(OUT(double, c), IN(double, a), IN(double, b), double alpha, double beta, long n,
                        long m, long p) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < m; j++)
      AT2(c, m, i, j) *= beta;
    for (long k = 0; k < p; k++)
      for (long j = 0; j < m; j++)
        AT2(c, m, i, j) += alpha * AT2(a, p, i, k) * AT2(b, m, k, j);
  }
}

// D = alpha A B C + beta D
static void two_mm(OUT(double, d), OUT(double, ab), IN(double, a), IN(double, b), IN(double, c), double alpha,
                   double beta, long n, long m, long p, long q) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      AT2(ab, m, i, j) = 0;
      for (long k = 0; k < p; k++)
        AT2(ab, m, i, j) += alpha * AT2(a, p, i, k) * AT2(b, m, k, j);
    }
  for (long i = 0; i < n; i++)
    for (long j = 0; j < q; j++) {
      AT2(d, q, i, j) *= beta;
      for (long k = 0; k < m; k++)
        AT2(d, q, i, j) += AT2(ab, m, i, k) * AT2(c, q, k, j);
    }
}

// E = (A B) (C D)
static void three_mm(OUT(double, e), OUT(double, ab), OUT(double, cd), IN(double, a), IN(double, b),
                     IN(double, c), IN(double, d), long n, long m, long p, long q, long r) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      AT2(ab, m, i, j) = 0;
      for (long k = 0; k < p; k++)
        AT2(ab, m, i, j) += AT2(a, p, i, k) * AT2(b, m, k, j);
    }
  for (long i = 0; i < m; i++)
    for (long j = 0; j < q; j++) {
      AT2(cd, q, i, j) = 0;
      for (long k = 0; k < r; k++)
        AT2(cd, q, i, j) += AT2(c, r, i, k) * AT2(d, q, k, j);
    }
  for (long i = 0; i < n; i++)
    for (long j = 0; j < q; j++) {
      AT2(e, q, i, j) = 0;
      for (long k = 0; k < m; k++)
        AT2(e, q, i, j) += AT2(ab, m, i, k) * AT2(cd, q, k, j);
    }
}

// Multiplies each row of the tensor A by the square matrix C, in place.
static void doitgen(OUT(double, a), OUT(double, sum), IN(double, c), long n, long m, long p) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      for (long k = 0; k < p; k++) {
        AT(sum, k) = 0;
        for (long l = 0; l < p; l++)
          AT(sum, k) += AT3(a, m, p, i, j, l) * AT2(c, p, l, k);
      }
      for (long k = 0; k < p; k++)
        AT3(a, m, p, i, j, k) = AT(sum, k);
    }
}

// The lower triangle of C = alpha A A' + beta C
static void syrk(OUT(double, c), IN(double, a), double alpha, double beta, long n, long m) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j <= i; j++)
      AT2(c, n, i, j) *= beta;
    for (long k = 0; k < m; k++)
      for (long j = 0; j <= i; j++)
        AT2(c, n, i, j) += alpha * AT2(a, m, i, k) * AT2(a, m, j, k);
  }
}

// The lower triangle of C = alpha (B A' + A B') + beta C
static void syr2k(OUT(double, c), IN(double, a), IN(double, b), double alpha, double beta, long n, long m) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j <= i; j++)
      AT2(c, n, i, j) *= beta;
    for (long k = 0; k < m; k++)
      for (long j = 0; j <= i; j++)
        AT2(c, n, i, j) +=
            AT2(a, m, j, k) * alpha * AT2(b, m, i, k) + AT2(b, m, j, k) * alpha * AT2(a, m, i, k);
  }
}

// C = alpha A B + beta C, where A is symmetric and only its lower triangle is stored
static void symm(OUT(double, c), IN(double, a), IN(double, b), double alpha, double beta, long n, long m) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      double temp = 0;
      for (long k = 0; k < i; k++) {
        AT2(c, m, k, j) += alpha * AT2(b, m, i, j) * AT2(a, n, i, k);
        temp += AT2(b, m, k, j) * AT2(a, n, i, k);
      }
      AT2(c, m, i, j) = beta * AT2(c, m, i, j) + alpha * AT2(b, m, i, j) * AT2(a, n, i, i) + alpha * temp;
    }
}

// B = alpha A' B, where A is lower triangular with a unit diagonal
static void trmm(OUT(double, b), IN(double, a), double alpha, long n, long m) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      for (long k = i + 1; k < n; k++)
        AT2(b, m, i, j) += AT2(a, n, k, i) * AT2(b, m, k, j);
      AT2(b, m, i, j) *= alpha;
    }
}
