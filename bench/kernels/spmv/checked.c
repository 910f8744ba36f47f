// A sparse matrix in compressed rows, times a vector. The check of the gather depends on data.
#include "../checks.h"

static void spmv(T *y, size_t y_len, const size_t *starts, size_t starts_len, const size_t *columns,
                 size_t columns_len, const T *values, size_t values_len, const T *x, size_t x_len,
                 size_t rows) {
  for (size_t i = 0; i < rows; i++) {
    T sum = 0;
    for (size_t k = AT(starts, i), end = AT(starts, i + 1); k < end; k++)
      sum += AT(values, k) * AT(x, AT(columns, k));
    AT(y, i) = sum;
  }
}
