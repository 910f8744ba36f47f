// A scalar that is used after the nest is a statement of its own, and the fast path returns it.
//
// RUN: %plain_clang --target=x86_64-linux-gnu -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<polyguard>' -disable-output %t.ll 2>&1 | FileCheck %s
// RUN: %opt -passes=polyguard -S %t.ll | FileCheck %s --check-prefix=IR

// CHECK:     rescheduled a nest in `with_trace`
// CHECK:     statements:
// CHECK-DAG: S{{[0-9]}}(i, j, k): c[i][j] =
// CHECK-DAG: S{{[0-9]}}(i): [[SUM:trace[^ ]*]] = [[SUM]] + c[i][i];
// CHECK:     code:
//
// IR: [[PAIR:%[0-9]+]] = call { i1, float } @with_trace.polyguard(
// IR: extractvalue { i1, float } [[PAIR]], 1
float with_trace(long n, float *c, const float *a, const float *b) {
  float trace = 0;
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
    trace += c[i * n + i];
  }
  return trace;
}
