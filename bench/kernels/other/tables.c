// Loops that fill a table, most of them from its earlier entries.
#include "../checks.h"
#include "../integers.h"
#include <math.h>

// The Levenshtein distance between all prefixes of two strings.
static void edit_distance(OUT(int32_t, d), IN(uint8_t, a), IN(uint8_t, b), long n, long m) {
  long width = m + 1;
  for (long i = 0; i <= n; i++)
    AT2(d, width, i, 0) = i;
  for (long j = 0; j <= m; j++)
    AT2(d, width, 0, j) = j;
  for (long i = 1; i <= n; i++)
    for (long j = 1; j <= m; j++) {
      int32_t replace = AT2(d, width, i - 1, j - 1) + (AT(a, i - 1) != AT(b, j - 1));
      AT2(d, width, i, j) = min(replace, min(AT2(d, width, i - 1, j), AT2(d, width, i, j - 1)) + 1);
    }
}

// Dynamic time warping: the cost of the best alignment of all prefixes of two signals.
static void time_warp(OUT(float, cost), IN(float, a), IN(float, b), long n, long m) {
  AT2(cost, m, 0, 0) = fabsf(AT(a, 0) - AT(b, 0));
  for (long i = 1; i < n; i++)
    AT2(cost, m, i, 0) = fabsf(AT(a, i) - AT(b, 0)) + AT2(cost, m, i - 1, 0);
  for (long j = 1; j < m; j++)
    AT2(cost, m, 0, j) = fabsf(AT(a, 0) - AT(b, j)) + AT2(cost, m, 0, j - 1);
  for (long i = 1; i < n; i++)
    for (long j = 1; j < m; j++) {
      float best = fminf(fminf(AT2(cost, m, i - 1, j - 1), AT2(cost, m, i - 1, j)), AT2(cost, m, i, j - 1));
      AT2(cost, m, i, j) = fabsf(AT(a, i) - AT(b, j)) + best;
    }
}

// The sum of the pixels above and to the left of each point. The first row and column are already zero.
static void summed_area(OUT(int32_t, sums), IN(uint8_t, image), long height, long width) {
  long stride = width + 1;
  for (long y = 0; y < height; y++)
    for (long x = 0; x < width; x++)
      AT2(sums, stride, y + 1, x + 1) = AT2(sums, stride, y, x + 1) - AT2(sums, stride, y, x) +
                                        AT2(sums, stride, y + 1, x) + AT2(image, width, y, x);
}

static void transpose(OUT(float, out), IN(float, in), long n, long m) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++)
      AT2(out, n, j, i) = AT2(in, m, i, j);
}
