// A nest in a Windows catch handler is refused: a call added there would need the handler's funclet token.
// RUN: %clangxx --target=x86_64-pc-windows-msvc -O2 -S %s -o %t.s 2>&1 | FileCheck %s
// CHECK: remark: left a function as it is: {{.*}}exceptions use funclets
void may_throw();
void f(long n, float *__restrict c, float *a, float *b) {
  try {
    may_throw();
  } catch (...) {
    for (long long i = 0; i < n; i++)
      for (long long j = 0; j < n; j++)
        for (long long k = 0; k < n; k++)
          c[i * n + j] += a[i * n + k] * b[k * n + j];
  }
}
