// Bounds checks for the C kernels. An array `a` comes with its length `a_len`.
// -DUNCHECKED gives a kernel's check-free twin.
#pragma once
#include <stddef.h>

// Defined by the program that calls the kernel.
_Noreturn void out_of_bounds(const char *array, size_t index, size_t len);

static inline size_t checked(const char *array, size_t index, size_t len) {
  if (index >= len)
    out_of_bounds(array, index, len);
  return index;
}

#ifdef UNCHECKED
#define AT(array, index) array[index]
#else
#define AT(array, index) array[checked(#array, index, array##_len)]
#endif
