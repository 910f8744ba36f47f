#pragma once
#include <stddef.h>

_Noreturn void out_of_bounds(size_t index, size_t len);

// c += a * b, for n by n matrices.
void gemm(double *c, size_t c_len, const double *a, size_t a_len, const double *b, size_t b_len, size_t n);
