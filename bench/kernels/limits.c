// Probes for the most that one core can do.
#include "checks.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

// Overrides a CPU's preference for narrower vectors.
#define WIDE __attribute__((min_vector_width(8 * VECTOR_BYTES)))

typedef T vector __attribute__((ext_vector_type(VECTOR_BYTES / sizeof(T))));

// Enough chains to hide any latency, and few enough for 16 registers.
enum { LANES = VECTOR_BYTES / sizeof(T), CHAINS = 12, STREAMS = 4 };

// Multiplies and adds floats, or adds integers and takes minima.
WIDE static void arithmetic(T a, T b, long operations) {
  vector chains[CHAINS], sum = 0;
  for (int c = 0; c < CHAINS; c++)
    chains[c] = c;
  for (long step = 0; step < operations / (2 * CHAINS * LANES); step++)
#pragma unroll
    for (int c = 0; c < CHAINS; c++)
      chains[c] = _Generic(a,
          int32_t: __builtin_elementwise_min(chains[c] + a, (vector)b),
          default: chains[c] * a + b);
  for (int c = 0; c < CHAINS; c++)
    sum += chains[c];
  volatile vector all = sum;
}

// Reads an array in several streams, which keeps more loads in flight than one does.
WIDE static void bandwidth(IN(T, array), long len) {
  const vector *start = (const vector *)__builtin_align_up(array, VECTOR_BYTES);
  long stream_len = (len / LANES - 1) / STREAMS;
  vector sums[STREAMS] = {};
  for (long i = 0; i < stream_len; i++)
    for (int s = 0; s < STREAMS; s++)
      sums[s] += start[s * stream_len + i];
  for (int s = 0; s < STREAMS; s++) {
    volatile vector all = sums[s];
  }
}
