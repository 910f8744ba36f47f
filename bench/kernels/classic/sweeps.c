// Recurrences that sweep a grid along its rows and its columns, forwards and backwards.
#include "../checks.h"
#include <math.h>

// The heat equation on the unit square, by alternating-direction implicit steps. Each half step solves a
// tridiagonal system for each line with the Thomas algorithm, whose coefficients are p and q.
static void adi(OUT(double, u), OUT(double, v), OUT(double, p), OUT(double, q), long steps, long n) {
  double dx = 1.0 / n, dt = 1.0 / steps;
  double rate_y = 2 * dt / (dx * dx), side_y = -rate_y / 2, middle_y = 1 + rate_y;
  double rate_x = dt / (dx * dx), side_x = -rate_x / 2, middle_x = 1 + rate_x;
  for (long t = 0; t < steps; t++) {
    for (long i = 1; i < n - 1; i++) {
      AT2(v, n, 0, i) = 1;
      AT2(p, n, i, 0) = 0;
      AT2(q, n, i, 0) = AT2(v, n, 0, i);
      for (long j = 1; j < n - 1; j++) {
        AT2(p, n, i, j) = -side_y / (side_y * AT2(p, n, i, j - 1) + middle_y);
        AT2(q, n, i, j) = (-side_x * AT2(u, n, j, i - 1) + (1 + 2 * side_x) * AT2(u, n, j, i) -
                           side_x * AT2(u, n, j, i + 1) - side_y * AT2(q, n, i, j - 1)) /
                          (side_y * AT2(p, n, i, j - 1) + middle_y);
      }
      AT2(v, n, n - 1, i) = 1;
      for (long j = n - 2; j >= 1; j--)
        AT2(v, n, j, i) = AT2(p, n, i, j) * AT2(v, n, j + 1, i) + AT2(q, n, i, j);
    }
    for (long i = 1; i < n - 1; i++) {
      AT2(u, n, i, 0) = 1;
      AT2(p, n, i, 0) = 0;
      AT2(q, n, i, 0) = AT2(u, n, i, 0);
      for (long j = 1; j < n - 1; j++) {
        AT2(p, n, i, j) = -side_x / (side_x * AT2(p, n, i, j - 1) + middle_x);
        AT2(q, n, i, j) = (-side_y * AT2(v, n, i - 1, j) + (1 + 2 * side_y) * AT2(v, n, i, j) -
                           side_y * AT2(v, n, i + 1, j) - side_x * AT2(q, n, i, j - 1)) /
                          (side_x * AT2(p, n, i, j - 1) + middle_x);
      }
      AT2(u, n, i, n - 1) = 1;
      for (long j = n - 2; j >= 1; j--)
        AT2(u, n, i, j) = AT2(p, n, i, j) * AT2(u, n, i, j + 1) + AT2(q, n, i, j);
    }
  }
}

// Deriche's smoothing: the sum of a causal and an anticausal filter along the rows, then the same along
// the columns. x1, x2, y1 and y2 are the inputs and outputs of one and two samples ago.
static void deriche(OUT(float, out), OUT(float, causal), OUT(float, anticausal), IN(float, in), float alpha,
                    long n, long m) {
  float decay = expf(-alpha);
  float gain = (1 - decay) * (1 - decay) / (1 + 2 * alpha * decay - decay * decay);
  float a0 = gain, a1 = gain * decay * (alpha - 1);
  float a2 = gain * decay * (alpha + 1), a3 = -gain * decay * decay;
  float b1 = 2 * decay, b2 = -decay * decay;

  for (long i = 0; i < n; i++) {
    float x1 = 0, y1 = 0, y2 = 0;
    for (long j = 0; j < m; j++) {
      AT2(causal, m, i, j) = a0 * AT2(in, m, i, j) + a1 * x1 + b1 * y1 + b2 * y2;
      x1 = AT2(in, m, i, j);
      y2 = y1;
      y1 = AT2(causal, m, i, j);
    }
  }
  for (long i = 0; i < n; i++) {
    float x1 = 0, x2 = 0, y1 = 0, y2 = 0;
    for (long j = m - 1; j >= 0; j--) {
      AT2(anticausal, m, i, j) = a2 * x1 + a3 * x2 + b1 * y1 + b2 * y2;
      x2 = x1;
      x1 = AT2(in, m, i, j);
      y2 = y1;
      y1 = AT2(anticausal, m, i, j);
    }
  }
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++)
      AT2(out, m, i, j) = AT2(causal, m, i, j) + AT2(anticausal, m, i, j);

  for (long j = 0; j < m; j++) {
    float x1 = 0, y1 = 0, y2 = 0;
    for (long i = 0; i < n; i++) {
      AT2(causal, m, i, j) = a0 * AT2(out, m, i, j) + a1 * x1 + b1 * y1 + b2 * y2;
      x1 = AT2(out, m, i, j);
      y2 = y1;
      y1 = AT2(causal, m, i, j);
    }
  }
  for (long j = 0; j < m; j++) {
    float x1 = 0, x2 = 0, y1 = 0, y2 = 0;
    for (long i = n - 1; i >= 0; i--) {
      AT2(anticausal, m, i, j) = a2 * x1 + a3 * x2 + b1 * y1 + b2 * y2;
      x2 = x1;
      x1 = AT2(out, m, i, j);
      y2 = y1;
      y1 = AT2(anticausal, m, i, j);
    }
  }
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++)
      AT2(out, m, i, j) = AT2(causal, m, i, j) + AT2(anticausal, m, i, j);
}
