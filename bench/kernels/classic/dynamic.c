// Dynamic programming.
#include "../checks.h"
#include "../integers.h"

// Turns the lengths of a graph's edges into those of its shortest paths.
static void floyd_warshall(OUT(int32_t, d), long n) {
  for (long k = 0; k < n; k++)
    for (long i = 0; i < n; i++)
      for (long j = 0; j < n; j++)
        AT2(d, n, i, j) = min(AT2(d, n, i, j), AT2(d, n, i, k) + AT2(d, n, k, j));
}

// The most base pairs into which each stretch i..j of an RNA can fold. Two bases pair if their codes add
// up to 3, unless they are neighbours.
static void nussinov(OUT(int32_t, best), IN(int8_t, bases), long n) {
  for (long i = n - 1; i >= 0; i--)
    for (long j = i + 1; j < n; j++) {
      AT2(best, n, i, j) = max(AT2(best, n, i, j), AT2(best, n, i, j - 1));
      AT2(best, n, i, j) = max(AT2(best, n, i, j), AT2(best, n, i + 1, j));
      if (i < j - 1)
        AT2(best, n, i, j) =
            max(AT2(best, n, i, j), AT2(best, n, i + 1, j - 1) + (AT(bases, i) + AT(bases, j) == 3));
      else
        AT2(best, n, i, j) = max(AT2(best, n, i, j), AT2(best, n, i + 1, j - 1));
      for (long k = i + 1; k < j; k++)
        AT2(best, n, i, j) = max(AT2(best, n, i, j), AT2(best, n, i, k) + AT2(best, n, k + 1, j));
    }
}
