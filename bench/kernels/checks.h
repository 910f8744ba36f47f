// Bounds checks for the C kernels. An array `a` comes with its length `a_len`.
// -DUNCHECKED gives a kernel's check-free twin.
#pragma once
#include <stddef.h>
#include <stdint.h>

// Defined by the program that calls the kernel.
_Noreturn void out_of_bounds(const char *array, size_t index, size_t len);

static inline size_t checked(const char *array, size_t index, size_t len) {
  if (index >= len)
    out_of_bounds(array, index, len);
  return index;
}

// Parameters for an array that is only read, and for one that is written too.
#define IN(type, array) const type *array, size_t array##_len
#define OUT(type, array) type *array, size_t array##_len

// An element of a row-major array: first every extent but the outermost, then the subscripts.
#ifdef UNCHECKED
// Variable-length array types are the form from which Polly best recovers the dimensions.
#define AT(array, index) array[index]
#define AT2(array, n1, i, j) ((__typeof__ (*array)(*)[n1])array)[i][j]
#define AT3(array, n1, n2, i, j, k) ((__typeof__ (*array)(*)[n1][n2])array)[i][j][k]
#define AT4(array, n1, n2, n3, i, j, k, l) ((__typeof__ (*array)(*)[n1][n2][n3])array)[i][j][k][l]
#else
#define AT(array, index) array[checked(#array, index, array##_len)]
#define AT2(array, n1, i, j) AT(array, (i) * (n1) + (j))
#define AT3(array, n1, n2, i, j, k) AT2(array, n2, (i) * (n1) + (j), k)
#define AT4(array, n1, n2, n3, i, j, k, l) AT3(array, n2, n3, (i) * (n1) + (j), k, l)
#endif
