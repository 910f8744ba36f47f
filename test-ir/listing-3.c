// Each element depends on its neighbours above and to the left, over a trapezium. Tiles must follow both.
void listing_3(long n, long m, double A[][m]) {
  for (long i = 1; i <= n; i++)
    for (long j = 1; j <= i + 2; j++)
      A[i][j] = A[i - 1][j] + A[i][j - 1];
}
