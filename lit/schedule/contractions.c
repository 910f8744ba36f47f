// Register tiles follow from strides and dependences, whatever the operator or the type.
//
// RUN: %plain_clang --target=x86_64-linux-gnu -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o %t.ll -mavx2
// RUN: %opt -passes=polyguard -pass-remarks=polyguard -S %t.ll 2>&1 | FileCheck %s

#define NEST                                                                                                 \
  for (long i = 0; i < n; i++)                                                                               \
    for (long j = 0; j < n; j++)                                                                             \
      for (long k = 0; k < n; k++)

// CHECK: rescheduled a nest in `min_plus` (register tiles)
void min_plus(long n, float *c, const float *a, const float *b) {
  NEST {
    float path = a[i * n + k] + b[k * n + j];
    c[i * n + j] = path < c[i * n + j] ? path : c[i * n + j];
  }
}

// CHECK: rescheduled a nest in `integers` (register tiles)
void integers(long n, unsigned *c, const unsigned *a, const unsigned *b) {
  NEST c[i * n + j] += a[i * n + k] * b[k * n + j];
}

// CHECK: rescheduled a nest in `widening` (register tiles)
void widening(long n, int *c, const short *a, const short *b) {
  NEST c[i * n + j] += a[i * n + k] * b[j * n + k];
}

// CHECK-LABEL: define internal {{.*}} @min_plus.polyguard(
// CHECK:       fcmp olt <8 x float>
// CHECK-LABEL: define internal {{.*}} @integers.polyguard(
// CHECK:       mul <8 x i32>
// CHECK-LABEL: define internal {{.*}} @widening.polyguard(
// CHECK:       mul <8 x i32>
