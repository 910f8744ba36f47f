// A small nest whose dependences are too costly to compute is refused, and the compiler goes on.
// RUN: %clang -O2 -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: remark: left a loop in `f` as it is: it needs more than {{[0-9]+}} isl operations
void f(long n, float *a) {
  for (long i0 = 0; i0 < n; i0++)
    for (long i1 = 0; i1 < n; i1++)
      for (long i2 = 0; i2 < n; i2++)
        for (long i3 = 0; i3 < n; i3++)
          for (long i4 = 0; i4 < n; i4++) {
            a[2 * i0 + 8 * i1 + 24 * i2 + 4 * i3 + 17 * i4] += 1;
            a[9 * i0 + 15 * i1 + 8 * i2 + 11 * i3 + 24 * i4] += 1;
            a[16 * i0 + 22 * i1 + 15 * i2 + 18 * i3 + 8 * i4] += 1;
            a[23 * i0 + 6 * i1 + 22 * i2 + 2 * i3 + 15 * i4] += 1;
            a[7 * i0 + 13 * i1 + 6 * i2 + 9 * i3 + 22 * i4] += 1;
            a[14 * i0 + 20 * i1 + 13 * i2 + 16 * i3 + 6 * i4] += 1;
            a[21 * i0 + 4 * i1 + 20 * i2 + 23 * i3 + 13 * i4] += 1;
            a[5 * i0 + 11 * i1 + 4 * i2 + 7 * i3 + 20 * i4] += 1;
            a[12 * i0 + 18 * i1 + 11 * i2 + 14 * i3 + 4 * i4] += 1;
            a[19 * i0 + 2 * i1 + 18 * i2 + 21 * i3 + 11 * i4] += 1;
            a[3 * i0 + 9 * i1 + 2 * i2 + 5 * i3 + 18 * i4] += 1;
            a[10 * i0 + 16 * i1 + 9 * i2 + 12 * i3 + 2 * i4] += 1;
          }
}
