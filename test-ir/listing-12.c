// Gemm with a check for each dimension. The loop bounds are separate from the arrays' extents, so the
// checks can fail.
#ifndef NAME
#define NAME listing_12
#define B_EXTENTS [o][m]
#endif

_Noreturn void out_of_bounds(void);

static inline void check(long index, long extent) {
  if (index < 0)
    out_of_bounds();
  if (index >= extent)
    out_of_bounds();
}

void NAME(long n, long m, long o, float A[n][o], float B B_EXTENTS, float C[n][m], long n2, long m2,
          long o2) {
  for (long i = 0; i < n2; i++)
    for (long j = 0; j < m2; j++)
      for (long k = 0; k < o2; k++) {
        check(i, n);
        check(j, m);
        check(k, o);
        C[i][j] += A[i][k] * B[k][j];
      }
}
