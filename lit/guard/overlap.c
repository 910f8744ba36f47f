// A written array is tested against each other array, unless `restrict` says that it stands apart.
//
// RUN: %plain_clang --target=x86_64-linux-gnu -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<polyguard>' -disable-output %t.ll 2>&1 | FileCheck %s

#define GEMM                                                                                                 \
  for (long i = 0; i < n; i++)                                                                               \
    for (long j = 0; j < n; j++)                                                                             \
      for (long k = 0; k < n; k++)                                                                           \
        C[i * n + j] += A[i * n + k] * B[k * n + j];

// Two arrays that are only read may overlap, so there are two clauses and not three.
// CHECK-LABEL: rescheduled a nest in `plain`
// CHECK:       overlap: ({{[^B&]*}}) && ({{[^A&]*}}){{$}}
void plain(long n, float *C, const float *A, const float *B) { GEMM }

// CHECK-LABEL: rescheduled a nest in `one_input`
// CHECK:       overlap: {{[^A&]*B[^A&]*$}}
void one_input(long n, float *C, const float *restrict A, const float *B) { GEMM }

// CHECK-LABEL: rescheduled a nest in `output`
// CHECK-NOT:   overlap:
// CHECK:       statements:
void output(long n, float *restrict C, const float *A, const float *B) { GEMM }
