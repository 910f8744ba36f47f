// Products of n by m matrices and vectors.
#include "../checks.h"

// y = alpha A x + beta B x
static void gesummv(OUT(double, y), OUT(double, ax), IN(double, a), IN(double, b), IN(double, x),
                    double alpha, double beta, long n, long m) {
  for (long i = 0; i < n; i++) {
    AT(ax, i) = 0;
    AT(y, i) = 0;
    for (long j = 0; j < m; j++) {
      AT(ax, i) += AT2(a, m, i, j) * AT(x, j);
      AT(y, i) += AT2(b, m, i, j) * AT(x, j);
    }
    AT(y, i) = alpha * AT(ax, i) + beta * AT(y, i);
  }
}

// y = A' A x
static void atax(OUT(double, y), OUT(double, ax), IN(double, a), IN(double, x), long n, long m) {
  for (long j = 0; j < m; j++)
    AT(y, j) = 0;
  for (long i = 0; i < n; i++) {
    AT(ax, i) = 0;
    for (long j = 0; j < m; j++)
      AT(ax, i) += AT2(a, m, i, j) * AT(x, j);
    for (long j = 0; j < m; j++)
      AT(y, j) += AT2(a, m, i, j) * AT(ax, i);
  }
}

// s = A' r and q = A p, as in a step of the biconjugate gradient method
static void bicg(OUT(double, s), OUT(double, q), IN(double, a), IN(double, r), IN(double, p), long n,
                 long m) {
  for (long j = 0; j < m; j++)
    AT(s, j) = 0;
  for (long i = 0; i < n; i++) {
    AT(q, i) = 0;
    for (long j = 0; j < m; j++) {
      AT(s, j) += AT(r, i) * AT2(a, m, i, j);
      AT(q, i) += AT2(a, m, i, j) * AT(p, j);
    }
  }
}

// x += A u and y += A' v
static void mvt(OUT(double, x), OUT(double, y), IN(double, a), IN(double, u), IN(double, v), long n, long m) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++)
      AT(x, i) += AT2(a, m, i, j) * AT(u, j);
  for (long i = 0; i < m; i++)
    for (long j = 0; j < n; j++)
      AT(y, i) += AT2(a, m, j, i) * AT(v, j);
}

// A += u1 v1' + u2 v2', then x += beta A' y + z, then w += alpha A x
static void gemver(OUT(double, a), OUT(double, x), OUT(double, w), IN(double, u1), IN(double, v1),
                   IN(double, u2), IN(double, v2), IN(double, y), IN(double, z), double alpha, double beta,
                   long n, long m) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++)
      AT2(a, m, i, j) = AT2(a, m, i, j) + AT(u1, i) * AT(v1, j) + AT(u2, i) * AT(v2, j);
  for (long i = 0; i < m; i++)
    for (long j = 0; j < n; j++)
      AT(x, i) += beta * AT2(a, m, j, i) * AT(y, j);
  for (long i = 0; i < m; i++)
    AT(x, i) += AT(z, i);
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++)
      AT(w, i) += alpha * AT2(a, m, i, j) * AT(x, j);
}
