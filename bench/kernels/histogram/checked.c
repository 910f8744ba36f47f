// The histogram of an image. The check of the bin depends on data.
#include "../checks.h"
#include <stdint.h>

static void histogram(int32_t *bins, size_t bins_len, const T *image, size_t image_len, size_t height,
                      size_t width) {
  for (size_t y = 0; y < height; y++)
    for (size_t x = 0; x < width; x++)
      AT(bins, AT(image, y * width + x))++;
}
