// An ordinary matrix multiplication, with every subscript checked against its array's length.
#include "gemm.h"

static inline size_t check(size_t index, size_t len) {
  if (index >= len)
    out_of_bounds(index, len);
  return index;
}

void gemm(double *c, size_t c_len, const double *a, size_t a_len, const double *b, size_t b_len, size_t n) {
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < n; j++)
      for (size_t k = 0; k < n; k++)
        c[check(i * n + j, c_len)] += a[check(i * n + k, a_len)] * b[check(k * n + j, b_len)];
}
