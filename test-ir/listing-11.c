// A two-dimensional access with one check, on its flat index, against the whole array.
_Noreturn void out_of_bounds(void);

void listing_11(int *A, long n, long m, long x) {
  for (long i = 1; i <= x; i++) {
    long flat = (i - 1) * m + (2 * i - 1);
    if (flat < 0 || flat >= n * m)
      out_of_bounds();
    A[flat] = i;
  }
}
