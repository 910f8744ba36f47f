// A checked gemm. The tests name its lines.
_Noreturn void abort(void);

__attribute__((noinline)) void gemm(long n, float *c, const float *a, const float *b, long len) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++) {
        if (i * n + k >= len)
          abort();
        c[i * n + j] += a[i * n + k] * b[k * n + j];
      }
}
