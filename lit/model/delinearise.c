// A written array gets its dimensions back from flat subscripts. The guard tests that rows stay apart.
//
// RUN: %plain_clang --target=x86_64-linux-gnu -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<polyguard>' -disable-output %t.ll 2>&1 | FileCheck %s

// CHECK-LABEL: rescheduled a nest in `leading_dimension`
// CHECK:       shape: ld >= m{{$}}
// CHECK:       S0(j, i): a[i][j] =
void leading_dimension(long n, long m, long ld, float *a) {
  for (long j = 0; j < m; j++)
    for (long i = 0; i < n; i++)
      a[i * ld + j] *= 3;
}

// CHECK-LABEL: rescheduled a nest in `three_dimensions`
// CHECK:       S0(k, j, i): a[i][j][k] =
void three_dimensions(long n, long m, long o, float *a) {
  for (long k = 0; k < o; k++)
    for (long j = 0; j < m; j++)
      for (long i = 0; i < n; i++)
        a[(i * m + j) * o + k] *= 3;
}
