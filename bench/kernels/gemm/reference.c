// The results of checked.c, bit for bit, in a fraction of the time: each element of c sees the same
// operations in the same order.
#include "gemm.h"
#include <stdlib.h>

enum { PANEL = 64 };

// How the products reach c.
enum update { ADD_EACH, STORE_SUM, ADD_SUM };

struct operand {
  const T *data;
  size_t row_stride, column_stride;
};

static T element(struct operand x, size_t row, size_t column) {
  return x.data[row * x.row_stride + column * x.column_stride];
}

static void multiply(T *c, struct operand a, struct operand b, enum update update, size_t n, size_t m,
                     size_t p) {
  T(*panel)[PANEL] = calloc(p, sizeof *panel);
  if (!panel)
    abort();
  for (size_t left = 0; left < m; left += PANEL) {
    size_t width = m - left < PANEL ? m - left : PANEL;
    for (size_t k = 0; k < p; k++)
      for (size_t j = 0; j < width; j++)
        panel[k][j] = element(b, k, left + j);
    for (size_t i = 0; i < n; i++) {
      T *row = c + i * m + left, sum[PANEL] = {0};
      for (size_t j = 0; j < width; j++)
        sum[j] = update == ADD_EACH ? row[j] : 0;
      for (size_t k = 0; k < p; k++)
        for (size_t j = 0; j < PANEL; j++)
          sum[j] += element(a, i, k) * panel[k][j];
      for (size_t j = 0; j < width; j++)
        row[j] = update == ADD_SUM ? row[j] + sum[j] : sum[j];
    }
  }
  free(panel);
}

#define PLAIN(x, stride) ((struct operand){x, stride, 1})
#define TRANSPOSED(x, stride) ((struct operand){x, 1, stride})
#define REFERENCE(name, a, b, update)                                                                        \
  static GEMM(name) { multiply(c, a, b, update, n, m, p); }

REFERENCE(gemm_ijk, PLAIN(a, p), PLAIN(b, m), ADD_EACH)
REFERENCE(gemm_ikj, PLAIN(a, p), PLAIN(b, m), ADD_EACH)
REFERENCE(gemm_jik, PLAIN(a, p), PLAIN(b, m), ADD_EACH)
REFERENCE(gemm_jki, PLAIN(a, p), PLAIN(b, m), ADD_EACH)
REFERENCE(gemm_kij, PLAIN(a, p), PLAIN(b, m), ADD_EACH)
REFERENCE(gemm_kji, PLAIN(a, p), PLAIN(b, m), ADD_EACH)
REFERENCE(gemm_ijk_sum, PLAIN(a, p), PLAIN(b, m), STORE_SUM)
REFERENCE(gemm_jik_sum, PLAIN(a, p), PLAIN(b, m), ADD_SUM)
REFERENCE(gemm_at, TRANSPOSED(a, n), PLAIN(b, m), ADD_EACH)
REFERENCE(gemm_bt, PLAIN(a, p), TRANSPOSED(b, p), ADD_EACH)
