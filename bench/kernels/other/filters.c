// Filters for images and signals.
#include "../checks.h"
#include "../integers.h"
#include <stdlib.h>

// A square window of weights. The input is larger than the output, so that the window always fits.
static void filter_2d(OUT(float, out), IN(float, in), IN(float, weights), long height, long width,
                      long window) {
  long stride = width + window - 1;
  for (long y = 0; y < height; y++)
    for (long x = 0; x < width; x++) {
      float sum = 0;
      for (long dy = 0; dy < window; dy++)
        for (long dx = 0; dx < window; dx++)
          sum += AT2(weights, window, dy, dx) * AT2(in, stride, y + dy, x + dx);
      AT2(out, width, y, x) = sum;
    }
}

// The strength of the edges in an 8-bit image.
static void sobel(OUT(uint8_t, out), IN(uint8_t, in), long height, long width) {
#define PIXEL(dy, dx) AT2(in, width, y + dy, x + dx)
  for (long y = 1; y < height - 1; y++)
    for (long x = 1; x < width - 1; x++) {
      int gx = PIXEL(-1, 1) + 2 * PIXEL(0, 1) + PIXEL(1, 1) - PIXEL(-1, -1) - 2 * PIXEL(0, -1) - PIXEL(1, -1);
      int gy = PIXEL(1, -1) + 2 * PIXEL(1, 0) + PIXEL(1, 1) - PIXEL(-1, -1) - 2 * PIXEL(-1, 0) - PIXEL(-1, 1);
      AT2(out, width, y, x) = min(abs(gx) + abs(gy), 255);
    }
#undef PIXEL
}

// A finite impulse response. The input starts with taps - 1 samples of history.
static void fir(OUT(float, out), IN(float, in), IN(float, response), long n, long taps) {
  for (long i = 0; i < n; i++) {
    float sum = 0;
    for (long k = 0; k < taps; k++)
      sum += AT(response, k) * AT(in, i + taps - 1 - k);
    AT(out, i) = sum;
  }
}

// One second-order section for each channel, in transposed direct form II.
static void biquads(OUT(float, out), IN(float, in), IN(float, coefficients), long channels, long n) {
  for (long c = 0; c < channels; c++) {
    float b0 = AT2(coefficients, 5, c, 0), b1 = AT2(coefficients, 5, c, 1), b2 = AT2(coefficients, 5, c, 2);
    float a1 = AT2(coefficients, 5, c, 3), a2 = AT2(coefficients, 5, c, 4);
    float s1 = 0, s2 = 0;
    for (long i = 0; i < n; i++) {
      float x = AT2(in, n, c, i);
      float y = b0 * x + s1;
      s1 = b1 * x - a1 * y + s2;
      s2 = b2 * x - a2 * y;
      AT2(out, n, c, i) = y;
    }
  }
}
