// Checked gemm over flat arrays of `T`, in the ways people write it.
#include "../checks.h"
#include "gemm.h"

static GEMM(gemm_ijk) {
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < m; j++)
      for (size_t k = 0; k < p; k++)
        AT(c, i * m + j) += AT(a, i * p + k) * AT(b, k * m + j);
}

static GEMM(gemm_ikj) {
  for (size_t i = 0; i < n; i++)
    for (size_t k = 0; k < p; k++)
      for (size_t j = 0; j < m; j++)
        AT(c, i * m + j) += AT(a, i * p + k) * AT(b, k * m + j);
}

static GEMM(gemm_jik) {
  for (size_t j = 0; j < m; j++)
    for (size_t i = 0; i < n; i++)
      for (size_t k = 0; k < p; k++)
        AT(c, i * m + j) += AT(a, i * p + k) * AT(b, k * m + j);
}

static GEMM(gemm_jki) {
  for (size_t j = 0; j < m; j++)
    for (size_t k = 0; k < p; k++)
      for (size_t i = 0; i < n; i++)
        AT(c, i * m + j) += AT(a, i * p + k) * AT(b, k * m + j);
}

static GEMM(gemm_kij) {
  for (size_t k = 0; k < p; k++)
    for (size_t i = 0; i < n; i++)
      for (size_t j = 0; j < m; j++)
        AT(c, i * m + j) += AT(a, i * p + k) * AT(b, k * m + j);
}

static GEMM(gemm_kji) {
  for (size_t k = 0; k < p; k++)
    for (size_t j = 0; j < m; j++)
      for (size_t i = 0; i < n; i++)
        AT(c, i * m + j) += AT(a, i * p + k) * AT(b, k * m + j);
}

static GEMM(gemm_ijk_sum) {
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < m; j++) {
      T sum = 0;
      for (size_t k = 0; k < p; k++)
        sum += AT(a, i * p + k) * AT(b, k * m + j);
      AT(c, i * m + j) = sum;
    }
}

static GEMM(gemm_jik_sum) {
  for (size_t j = 0; j < m; j++)
    for (size_t i = 0; i < n; i++) {
      T sum = 0;
      for (size_t k = 0; k < p; k++)
        sum += AT(a, i * p + k) * AT(b, k * m + j);
      AT(c, i * m + j) += sum;
    }
}

static GEMM(gemm_at) {
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < m; j++)
      for (size_t k = 0; k < p; k++)
        AT(c, i * m + j) += AT(a, k * n + i) * AT(b, k * m + j);
}

static GEMM(gemm_bt) {
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < m; j++)
      for (size_t k = 0; k < p; k++)
        AT(c, i * m + j) += AT(a, i * p + k) * AT(b, j * p + k);
}
