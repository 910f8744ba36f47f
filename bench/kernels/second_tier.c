// Loops that keep their order, so that polyguard can only remove checks.
#include "checks.h"

// A sparse matrix in compressed rows, times a vector. The check of the gather depends on data.
static void spmv(OUT(double, y), IN(size_t, starts), IN(size_t, columns), IN(double, values), IN(double, x),
                 size_t rows) {
  for (size_t i = 0; i < rows; i++) {
    double sum = 0;
    for (size_t k = AT(starts, i), end = AT(starts, i + 1); k < end; k++)
      sum += AT(values, k) * AT(x, AT(columns, k));
    AT(y, i) = sum;
  }
}

// The histogram of an image. The check of the bin depends on data.
static void histogram(OUT(int32_t, bins), IN(uint8_t, image), size_t height, size_t width) {
  for (size_t y = 0; y < height; y++)
    for (size_t x = 0; x < width; x++)
      AT(bins, AT(image, y * width + x))++;
}

// One radix-2 pass of an FFT, in place. All checks are affine.
static void butterflies(OUT(T, re), OUT(T, im), IN(T, wr), IN(T, wi), size_t groups, size_t half) {
  for (size_t g = 0; g < groups; g++)
    for (size_t k = 0; k < half; k++) {
      size_t top = 2 * half * g + k, bottom = top + half;
      T tr = AT(wr, k) * AT(re, bottom) - AT(wi, k) * AT(im, bottom);
      T ti = AT(wr, k) * AT(im, bottom) + AT(wi, k) * AT(re, bottom);
      AT(re, bottom) = AT(re, top) - tr;
      AT(im, bottom) = AT(im, top) - ti;
      AT(re, top) += tr;
      AT(im, top) += ti;
    }
}

// Finds the first place of a key in a grid, and stops there. All checks are affine.
static void search(OUT(size_t, found), IN(int32_t, grid), int32_t key, size_t height, size_t width) {
  for (size_t y = 0; y < height; y++)
    for (size_t x = 0; x < width; x++)
      if (AT(grid, y * width + x) == key) {
        AT(found, 0) = y * width + x;
        return;
      }
}
