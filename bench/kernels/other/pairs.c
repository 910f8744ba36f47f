// Computations over all pairs.
#include "../checks.h"
#include "../integers.h"
#include <math.h>

// The matrix product with min for the sum and + for the product.
static void min_plus(OUT(int32_t, c), IN(int32_t, a), IN(int32_t, b), long n, long m, long p) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      int32_t best = INT32_MAX;
      for (long k = 0; k < p; k++)
        best = min(best, AT2(a, p, i, k) + AT2(b, m, k, j));
      AT2(c, m, i, j) = best;
    }
}

// The Manhattan distance from each of n points to each of m others.
static void distances(OUT(float, out), IN(float, a), IN(float, b), long n, long m, long dimensions) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      float sum = 0;
      for (long k = 0; k < dimensions; k++)
        sum += fabsf(AT2(a, dimensions, i, k) - AT2(b, dimensions, j, k));
      AT2(out, m, i, j) = sum;
    }
}

// The softened pull of m bodies at each of n places. A body is x, y, z and a mass.
static void nbody(OUT(double, pull), IN(double, places), IN(double, bodies), double softening, long n,
                  long m) {
  for (long i = 0; i < n; i++) {
    double ax = 0, ay = 0, az = 0;
    for (long j = 0; j < m; j++) {
      double dx = AT2(bodies, 4, j, 0) - AT2(places, 3, i, 0);
      double dy = AT2(bodies, 4, j, 1) - AT2(places, 3, i, 1);
      double dz = AT2(bodies, 4, j, 2) - AT2(places, 3, i, 2);
      double squared = dx * dx + dy * dy + dz * dz + softening;
      double weight = AT2(bodies, 4, j, 3) / (squared * sqrt(squared));
      ax += weight * dx;
      ay += weight * dy;
      az += weight * dz;
    }
    AT2(pull, 3, i, 0) = ax;
    AT2(pull, 3, i, 1) = ay;
    AT2(pull, 3, i, 2) = az;
  }
}

// The assignment step of k-means: the nearest centre to each point.
static void kmeans_assign(OUT(int32_t, labels), IN(float, points), IN(float, centres), long n, long clusters,
                          long dimensions) {
  for (long i = 0; i < n; i++) {
    float least = INFINITY;
    int32_t nearest = 0;
    for (long c = 0; c < clusters; c++) {
      float squared = 0;
      for (long k = 0; k < dimensions; k++) {
        float difference = AT2(points, dimensions, i, k) - AT2(centres, dimensions, c, k);
        squared += difference * difference;
      }
      if (squared < least) {
        least = squared;
        nearest = c;
      }
    }
    AT(labels, i) = nearest;
  }
}
