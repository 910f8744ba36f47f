// Statistics of n samples of m variables. Both kernels leave the samples centred.
#include "../checks.h"
#include <math.h>

static void covariance(OUT(double, cov), OUT(double, x), OUT(double, mean), long n, long m) {
  double count = n;
  for (long j = 0; j < m; j++) {
    AT(mean, j) = 0;
    for (long i = 0; i < n; i++)
      AT(mean, j) += AT2(x, m, i, j);
    AT(mean, j) /= count;
  }
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++)
      AT2(x, m, i, j) -= AT(mean, j);
  for (long i = 0; i < m; i++)
    for (long j = i; j < m; j++) {
      AT2(cov, m, i, j) = 0;
      for (long k = 0; k < n; k++)
        AT2(cov, m, i, j) += AT2(x, m, k, i) * AT2(x, m, k, j);
      AT2(cov, m, i, j) /= count - 1;
      AT2(cov, m, j, i) = AT2(cov, m, i, j);
    }
}

static void correlation(OUT(double, corr), OUT(double, x), OUT(double, mean), OUT(double, sigma), long n,
                        long m) {
  double count = n;
  for (long j = 0; j < m; j++) {
    AT(mean, j) = 0;
    for (long i = 0; i < n; i++)
      AT(mean, j) += AT2(x, m, i, j);
    AT(mean, j) /= count;
  }
  for (long j = 0; j < m; j++) {
    AT(sigma, j) = 0;
    for (long i = 0; i < n; i++)
      AT(sigma, j) += (AT2(x, m, i, j) - AT(mean, j)) * (AT2(x, m, i, j) - AT(mean, j));
    AT(sigma, j) /= count;
    AT(sigma, j) = sqrt(AT(sigma, j));
    // A variable that hardly varies is left unscaled.
    AT(sigma, j) = AT(sigma, j) <= 0.1 ? 1 : AT(sigma, j);
  }
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      AT2(x, m, i, j) -= AT(mean, j);
      AT2(x, m, i, j) /= sqrt(count) * AT(sigma, j);
    }
  for (long i = 0; i < m - 1; i++) {
    AT2(corr, m, i, i) = 1;
    for (long j = i + 1; j < m; j++) {
      AT2(corr, m, i, j) = 0;
      for (long k = 0; k < n; k++)
        AT2(corr, m, i, j) += AT2(x, m, k, i) * AT2(x, m, k, j);
      AT2(corr, m, j, i) = AT2(corr, m, i, j);
    }
  }
  AT2(corr, m, m - 1, m - 1) = 1;
}
