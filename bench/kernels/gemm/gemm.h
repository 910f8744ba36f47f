// The signature of every gemm: c is n by m, a is n by p, and b is p by m, all row-major.
// A transposed operand is stored with its extents swapped.
#pragma once
#include <stddef.h>

#define GEMM(name)                                                                                           \
  void name(T *c, size_t c_len, const T *a, size_t a_len, const T *b, size_t b_len, size_t n, size_t m,      \
            size_t p)
