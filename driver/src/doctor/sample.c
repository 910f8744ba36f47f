void clear(double *a, long len, long n, long stride) {
  for (long i = 0; i < n; i++) {
    if (i * stride >= len)
      __builtin_trap();
    a[i * stride] = 0;
  }
}
