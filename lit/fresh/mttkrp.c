// A tensor times a Khatri-Rao product, the core of a CP decomposition.
// RUN: %differential %s -march=native
#include "Inputs/asserts.h"

typedef struct {
  double *data;
  size_t rows, cols;
} Matrix;
typedef struct {
  double *data;
  size_t dim[3];
} Tensor;

static double *cell(const Matrix *m, size_t r, size_t c) {
  assert(r < m->rows && c < m->cols);
  return &m->data[r * m->cols + c];
}

static double entry(const Tensor *t, size_t i, size_t j, size_t k) {
  assert(i < t->dim[0] && j < t->dim[1] && k < t->dim[2]);
  return t->data[(i * t->dim[1] + j) * t->dim[2] + k];
}

KERNEL void kernel(Matrix *a, const Tensor *x, const Matrix *b, const Matrix *c) {
  for (size_t i = 0; i < x->dim[0]; i++)
    for (size_t j = 0; j < x->dim[1]; j++)
      for (size_t k = 0; k < x->dim[2]; k++)
        for (size_t r = 0; r < a->cols; r++)
          *cell(a, i, r) += entry(x, i, j, k) * *cell(b, j, r) * *cell(c, k, r);
}

static Matrix factor(size_t rows) { return (Matrix){reals(rows * 16), rows, 16}; }

static void go(const char *name, size_t rows) {
  Tensor x = {reals(80 * 90 * 100), {80, 90, 100}};
  Matrix a = factor(80), b = factor(rows), c = factor(100);
  RUN(name, OPAQUE(kernel)(&a, &x, &b, &c));
}

int main(void) {
  go("ok/factors", 90);
  go("fail/short-factor", 89);
}
