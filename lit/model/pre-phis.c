// LLVM carries a stencil's neighbours from one iteration to the next in phis. The model loads them again.
//
// RUN: %plain_clang --target=x86_64-linux-gnu -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes='print<polyguard>' -disable-output %t.ll 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=INPUT < %t.ll
//
// INPUT: phi float

// CHECK:      statements:
// CHECK-NEXT: S0({{.*}}): a[{{.*}}] = {{\(?}}a[{{.*}}] + a[{{.*}}]{{\)?}} + a[{{.*}}];
// CHECK-NEXT: where
// CHECK-NEXT: code:
void stencil(long n, float a[][1024]) {
  for (long i = 1; i < n; i++)
    for (long j = 1; j < n; j++)
      a[i][j] = a[i - 1][j] + a[i][j - 1] + a[i][j + 1];
}
