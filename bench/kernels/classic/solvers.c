// Factorisations and linear systems. None pivots.
#include "../checks.h"
#include <math.h>

// A = L U in place, where L has a unit diagonal
static void lu(OUT(double, a), long n) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < i; j++) {
      for (long k = 0; k < j; k++)
        AT2(a, n, i, j) -= AT2(a, n, i, k) * AT2(a, n, k, j);
      AT2(a, n, i, j) /= AT2(a, n, j, j);
    }
    for (long j = i; j < n; j++)
      for (long k = 0; k < i; k++)
        AT2(a, n, i, j) -= AT2(a, n, i, k) * AT2(a, n, k, j);
  }
}

// A = L L' in place, in the lower triangle
static void cholesky(OUT(double, a), long n) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < i; j++) {
      for (long k = 0; k < j; k++)
        AT2(a, n, i, j) -= AT2(a, n, i, k) * AT2(a, n, j, k);
      AT2(a, n, i, j) /= AT2(a, n, j, j);
    }
    for (long k = 0; k < i; k++)
      AT2(a, n, i, i) -= AT2(a, n, i, k) * AT2(a, n, i, k);
    AT2(a, n, i, i) = sqrt(AT2(a, n, i, i));
  }
}

// Solves A x = b by A = L U, L y = b and U x = y.
static void ludcmp(OUT(double, a), OUT(double, x), OUT(double, y), IN(double, b), long n) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < i; j++) {
      double w = AT2(a, n, i, j);
      for (long k = 0; k < j; k++)
        w -= AT2(a, n, i, k) * AT2(a, n, k, j);
      AT2(a, n, i, j) = w / AT2(a, n, j, j);
    }
    for (long j = i; j < n; j++) {
      double w = AT2(a, n, i, j);
      for (long k = 0; k < i; k++)
        w -= AT2(a, n, i, k) * AT2(a, n, k, j);
      AT2(a, n, i, j) = w;
    }
  }
  for (long i = 0; i < n; i++) {
    double w = AT(b, i);
    for (long j = 0; j < i; j++)
      w -= AT2(a, n, i, j) * AT(y, j);
    AT(y, i) = w;
  }
  for (long i = n - 1; i >= 0; i--) {
    double w = AT(y, i);
    for (long j = i + 1; j < n; j++)
      w -= AT2(a, n, i, j) * AT(x, j);
    AT(x, i) = w / AT2(a, n, i, i);
  }
}

// Solves L x = b.
static void trisolv(OUT(double, x), IN(double, l), IN(double, b), long n) {
  for (long i = 0; i < n; i++) {
    AT(x, i) = AT(b, i);
    for (long j = 0; j < i; j++)
      AT(x, i) -= AT2(l, n, i, j) * AT(x, j);
    AT(x, i) /= AT2(l, n, i, i);
  }
}

// Solves L X = B in place, for m right-hand sides.
static void trsm(OUT(double, b), IN(double, l), long n, long m) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      for (long k = 0; k < i; k++)
        AT2(b, m, i, j) -= AT2(l, n, i, k) * AT2(b, m, k, j);
      AT2(b, m, i, j) /= AT2(l, n, i, i);
    }
}

// Solves the Yule-Walker equations T y = -r, where T is the Toeplitz matrix of 1, r[0], r[1], ...
static void durbin(OUT(double, y), OUT(double, next), IN(double, r), long n) {
  double reflection = -AT(r, 0), error = 1;
  AT(y, 0) = reflection;
  for (long k = 1; k < n; k++) {
    error *= 1 - reflection * reflection;
    double sum = 0;
    for (long i = 0; i < k; i++)
      sum += AT(r, k - 1 - i) * AT(y, i);
    reflection = -(AT(r, k) + sum) / error;
    for (long i = 0; i < k; i++)
      AT(next, i) = AT(y, i) + reflection * AT(y, k - 1 - i);
    for (long i = 0; i < k; i++)
      AT(y, i) = AT(next, i);
    AT(y, k) = reflection;
  }
}

// A = Q R by the modified Gram-Schmidt process, which overwrites the n by m matrix A
static void gramschmidt(OUT(double, a), OUT(double, q), OUT(double, r), long n, long m) {
  for (long k = 0; k < m; k++) {
    double squares = 0;
    for (long i = 0; i < n; i++)
      squares += AT2(a, m, i, k) * AT2(a, m, i, k);
    AT2(r, m, k, k) = sqrt(squares);
    for (long i = 0; i < n; i++)
      AT2(q, m, i, k) = AT2(a, m, i, k) / AT2(r, m, k, k);
    for (long j = k + 1; j < m; j++) {
      AT2(r, m, k, j) = 0;
      for (long i = 0; i < n; i++)
        AT2(r, m, k, j) += AT2(q, m, i, k) * AT2(a, m, i, j);
      for (long i = 0; i < n; i++)
        AT2(a, m, i, j) -= AT2(q, m, i, k) * AT2(r, m, k, j);
    }
  }
}
