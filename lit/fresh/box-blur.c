// A box blur of any radius, which repeats the image's border.
// RUN: %differential %s -march=native
#include "Inputs/asserts.h"

struct image {
  float *pixels;
  int width, height;
  size_t len;
};

static int clamp(int v, int low, int high) { return v < low ? low : v > high ? high : v; }

static float *pixel(const struct image *im, int x, int y) {
  size_t index = (size_t)y * im->width + x;
  assert(index < im->len);
  return im->pixels + index;
}

KERNEL void kernel(struct image *dst, const struct image *src, int radius) {
  int side = 2 * radius + 1;
  for (int y = 0; y < src->height; y++)
    for (int x = 0; x < src->width; x++) {
      float sum = 0;
      for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
          sum += *pixel(src, clamp(x + dx, 0, src->width - 1), clamp(y + dy, 0, src->height - 1));
      *pixel(dst, x, y) = sum / (side * side);
    }
}

static void go(const char *name, size_t len) {
  struct image dst = {floats(12000), 120, 100, 12000}, src = {floats(len), 120, 100, len};
  RUN(name, OPAQUE(kernel)(&dst, &src, 2));
}

int main(void) {
  go("ok/blur", 12000);
  go("fail/short-source", 11900);
}
