// An interrupt handler may take no arguments, so the function made for its nest must not be a handler too.
// RUN: %clang --target=riscv64-linux-gnu -O2 -Rpass=polyguard -S %s -o - 2>&1 | FileCheck %s
// CHECK:     rescheduled a nest in `isr`
// CHECK:     {{^}}isr:
// CHECK:     mret
// CHECK:     {{^}}isr.polyguard:
// CHECK-NOT: mret
float a[256][256], b[256][256], c[256][256];
__attribute__((interrupt)) void isr(void) {
  for (long i = 0; i < 256; i++)
    for (long j = 0; j < 256; j++)
      for (long k = 0; k < 256; k++)
        c[i][j] += a[i][k] * b[k][j];
}
