// Loops are interchanged to walk along rows, unless that would reverse a dependence.
//
// RUN: %plain_clang --target=x86_64-linux-gnu -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<polyguard>' -disable-output %t.ll 2>&1 | FileCheck %s

// CHECK-LABEL: rescheduled a nest in `by_columns`
// CHECK:       code:
// CHECK:       for (long i =
// CHECK-NEXT:  for (long [[FIRST:t[0-9]+]] =
// CHECK-NEXT:  each (j = [[FIRST]] + {{.*}}) a[i*n + j] =
void by_columns(long n, float *a) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      a[i * n + j] *= 3;
}

// This reads the column before, in the row before: either order writes that first.
// CHECK-LABEL: rescheduled a nest in `allowed`
void allowed(long n, float a[][1024]) {
  for (long j = 1; j < n; j++)
    for (long i = 1; i < n; i++)
      a[i][j] = 3 * a[i - 1][j - 1];
}

// This reads the column before, in the row after: a walk along rows would not yet have written it.
// CHECK-LABEL: polyguard: nest at {{.*}} in forbidden
// CHECK-NEXT:  refused: there is no check to remove and no better loop order
void forbidden(long n, float a[][1024]) {
  for (long j = 1; j < n; j++)
    for (long i = 1; i < n; i++)
      a[i][j] = 3 * a[i + 1][j - 1];
}
