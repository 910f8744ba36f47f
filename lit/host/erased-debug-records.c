// A nest that needs no guard is erased. Its debug records must go with it: LLVM would hand any that
// stay behind to a later block at the same address.
// RUN: %clang -O3 -g -fno-unroll-loops -fverify-intermediate-code -Rpass=polyguard -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s
// CHECK-COUNT-16: rescheduled a nest {{.*}} with no guard

#define TABLE(n)                                                                                             \
  unsigned table##n[2048];                                                                                   \
  void fill##n(void) {                                                                                       \
    for (int i = 0; i < 2048; i++) {                                                                         \
      unsigned crc = i;                                                                                      \
      for (int bit = 8; bit > 0; bit--)                                                                      \
        crc = crc & 1 ? (crc >> 1) ^ 0x##n : crc >> 1;                                                       \
      table##n[i] = crc;                                                                                     \
    }                                                                                                        \
  }
#define FOUR(n) TABLE(n##1) TABLE(n##2) TABLE(n##3) TABLE(n##4)
FOUR(1) FOUR(2) FOUR(3) FOUR(4)
