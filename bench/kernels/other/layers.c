// Layers of neural networks. Images are stored channel by channel.
#include "../checks.h"
#include <math.h>

// A convolution without padding, with a bias and a rectifier.
static void conv_layer(OUT(float, out), IN(float, in), IN(float, weights), IN(float, bias), long filters,
                       long channels, long height, long width, long window) {
  long in_height = height + window - 1, in_width = width + window - 1;
  for (long f = 0; f < filters; f++)
    for (long y = 0; y < height; y++)
      for (long x = 0; x < width; x++) {
        float sum = AT(bias, f);
        for (long c = 0; c < channels; c++)
          for (long dy = 0; dy < window; dy++)
            for (long dx = 0; dx < window; dx++)
              sum += AT4(weights, channels, window, window, f, c, dy, dx) *
                     AT3(in, in_height, in_width, c, y + dy, x + dx);
        AT3(out, height, width, f, y, x) = sum > 0 ? sum : 0;
      }
}

// The greatest of each 3 by 3 window, at a stride of 2.
static void max_pool(OUT(float, out), IN(float, in), long channels, long height, long width) {
  long in_height = 2 * height + 1, in_width = 2 * width + 1;
  for (long c = 0; c < channels; c++)
    for (long y = 0; y < height; y++)
      for (long x = 0; x < width; x++) {
        float best = -INFINITY;
        for (long dy = 0; dy < 3; dy++)
          for (long dx = 0; dx < 3; dx++) {
            float value = AT3(in, in_height, in_width, c, 2 * y + dy, 2 * x + dx);
            if (value > best)
              best = value;
          }
        AT3(out, height, width, c, y, x) = best;
      }
}

// Gives each row a mean of 0 and a variance of 1, then scales and shifts each column.
static void layer_norm(OUT(float, out), IN(float, in), IN(float, gain), IN(float, bias), long n, long m) {
  for (long i = 0; i < n; i++) {
    float mean = 0, variance = 0;
    for (long j = 0; j < m; j++)
      mean += AT2(in, m, i, j);
    mean /= m;
    for (long j = 0; j < m; j++) {
      float deviation = AT2(in, m, i, j) - mean;
      variance += deviation * deviation;
    }
    float scale = 1 / sqrtf(variance / m + 1e-5f);
    for (long j = 0; j < m; j++)
      AT2(out, m, i, j) = (AT2(in, m, i, j) - mean) * scale * AT(gain, j) + AT(bias, j);
  }
}

// A batched product: in each head, the scaled dot product of every query with every key.
static void attention_scores(OUT(float, scores), IN(float, queries), IN(float, keys), float scale, long heads,
                             long n, long depth) {
  for (long h = 0; h < heads; h++)
    for (long i = 0; i < n; i++)
      for (long j = 0; j < n; j++) {
        float sum = 0;
        for (long k = 0; k < depth; k++)
          sum += AT3(queries, n, depth, h, i, k) * AT3(keys, n, depth, h, j, k);
        AT3(scores, n, n, h, i, j) = sum * scale;
      }
}

// Unsigned 8-bit activations times signed 8-bit weights, summed in 32 bits.
static void quantised_matmul(OUT(int32_t, c), IN(uint8_t, a), IN(int8_t, b), long n, long m, long p) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) {
      int32_t sum = 0;
      for (long k = 0; k < p; k++)
        sum += AT2(a, p, i, k) * AT2(b, m, k, j);
      AT2(c, m, i, j) = sum;
    }
}
