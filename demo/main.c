// Usage: demo N MISSING
// Multiplies two N by N matrices, the first of which lacks its last MISSING elements. Writes the bytes
// of the product, complete or not, to stdout, and the time or the failure to stderr.
#include "gemm.h"
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double *c;
static size_t c_len;

static _Noreturn void finish(int status) {
  if (fwrite(c, sizeof *c, c_len, stdout) != c_len)
    abort();
  exit(status);
}

void out_of_bounds(size_t index, size_t len) {
  fprintf(stderr, "index %zu is out of bounds for length %zu\n", index, len);
  finish(EXIT_FAILURE);
}

static double *random_array(size_t len) {
  double *array = malloc(len * sizeof *array);
  if (!array)
    abort();
  for (size_t i = 0; i < len; i++)
    array[i] = drand48() - 0.5;
  return array;
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fputs("usage: demo N MISSING\n", stderr);
    return 2;
  }
  size_t n = strtoul(argv[1], NULL, 10), a_len = n * n - strtoul(argv[2], NULL, 10);
  double *a = random_array(a_len), *b = random_array(n * n);
  c_len = n * n;
  c = random_array(c_len);

  double start = milliseconds();
  gemm(c, c_len, a, a_len, b, n * n, n);
  fprintf(stderr, "%.1f ms\n", milliseconds() - start);
  finish(EXIT_SUCCESS);
}
