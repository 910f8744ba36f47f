// Finds the first place of a key in a grid, and stops there. All checks are affine.
#include "../checks.h"

static void search(size_t *found, size_t found_len, const T *grid, size_t grid_len, size_t height,
                   size_t width, T key) {
  for (size_t y = 0; y < height; y++)
    for (size_t x = 0; x < width; x++)
      if (AT(grid, y * width + x) == key) {
        AT(found, 0) = y * width + x;
        return;
      }
}
