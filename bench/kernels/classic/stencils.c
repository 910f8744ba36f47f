// Stencils that step through time. In those with two grids, a step goes there and back.
#include "../checks.h"

static void jacobi_1d(OUT(double, a), OUT(double, b), long steps, long n) {
  for (long t = 0; t < steps; t++) {
    for (long i = 1; i < n - 1; i++)
      AT(b, i) = (1.0 / 3) * (AT(a, i - 1) + AT(a, i) + AT(a, i + 1));
    for (long i = 1; i < n - 1; i++)
      AT(a, i) = (1.0 / 3) * (AT(b, i - 1) + AT(b, i) + AT(b, i + 1));
  }
}

static void jacobi_2d(OUT(double, a), OUT(double, b), long steps, long n, long m) {
  for (long t = 0; t < steps; t++) {
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < m - 1; j++)
        AT2(b, m, i, j) = 0.2 * (AT2(a, m, i, j) + AT2(a, m, i, j - 1) + AT2(a, m, i, j + 1) +
                                 AT2(a, m, i + 1, j) + AT2(a, m, i - 1, j));
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < m - 1; j++)
        AT2(a, m, i, j) = 0.2 * (AT2(b, m, i, j) + AT2(b, m, i, j - 1) + AT2(b, m, i, j + 1) +
                                 AT2(b, m, i + 1, j) + AT2(b, m, i - 1, j));
  }
}

// Replaces each point by the mean of the nine around it, in place.
static void seidel_2d(OUT(double, a), long steps, long n, long m) {
  for (long t = 0; t < steps; t++)
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < m - 1; j++)
        AT2(a, m, i, j) = (AT2(a, m, i - 1, j - 1) + AT2(a, m, i - 1, j) + AT2(a, m, i - 1, j + 1) +
                           AT2(a, m, i, j - 1) + AT2(a, m, i, j) + AT2(a, m, i, j + 1) +
                           AT2(a, m, i + 1, j - 1) + AT2(a, m, i + 1, j) + AT2(a, m, i + 1, j + 1)) /
                          9;
}

// The heat equation, by explicit Euler steps.
static void heat_3d(OUT(double, a), OUT(double, b), long steps, long n, long m, long p) {
#define A(i, j, k) AT3(a, m, p, i, j, k)
#define B(i, j, k) AT3(b, m, p, i, j, k)
  for (long t = 0; t < steps; t++) {
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < m - 1; j++)
        for (long k = 1; k < p - 1; k++)
          B(i, j, k) = 0.125 * (A(i + 1, j, k) - 2 * A(i, j, k) + A(i - 1, j, k)) +
                       0.125 * (A(i, j + 1, k) - 2 * A(i, j, k) + A(i, j - 1, k)) +
                       0.125 * (A(i, j, k + 1) - 2 * A(i, j, k) + A(i, j, k - 1)) + A(i, j, k);
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < m - 1; j++)
        for (long k = 1; k < p - 1; k++)
          A(i, j, k) = 0.125 * (B(i + 1, j, k) - 2 * B(i, j, k) + B(i - 1, j, k)) +
                       0.125 * (B(i, j + 1, k) - 2 * B(i, j, k) + B(i, j - 1, k)) +
                       0.125 * (B(i, j, k + 1) - 2 * B(i, j, k) + B(i, j, k - 1)) + B(i, j, k);
  }
#undef A
#undef B
}

// Maxwell's equations on a Yee grid, driven by a source along the first row.
static void fdtd_2d(OUT(double, ex), OUT(double, ey), OUT(double, hz), IN(double, source), long steps, long n,
                    long m) {
  for (long t = 0; t < steps; t++) {
    for (long j = 0; j < m; j++)
      AT2(ey, m, 0, j) = AT(source, t);
    for (long i = 1; i < n; i++)
      for (long j = 0; j < m; j++)
        AT2(ey, m, i, j) -= 0.5 * (AT2(hz, m, i, j) - AT2(hz, m, i - 1, j));
    for (long i = 0; i < n; i++)
      for (long j = 1; j < m; j++)
        AT2(ex, m, i, j) -= 0.5 * (AT2(hz, m, i, j) - AT2(hz, m, i, j - 1));
    for (long i = 0; i < n - 1; i++)
      for (long j = 0; j < m - 1; j++)
        AT2(hz, m, i, j) -=
            0.7 * (AT2(ex, m, i, j + 1) - AT2(ex, m, i, j) + AT2(ey, m, i + 1, j) - AT2(ey, m, i, j));
  }
}
