// The loop's bound is a phi of two values. A guard that sees only the smaller one skips a failing check.
// RUN: %differential %s
#include "harness.h"

KERNEL void kernel(long *a, long len, const char *flag, long *log, long n, long m) {
  long i = 0, limit;
  do {
    limit = n;
    if (flag[i]) {
      limit = m;
      log[i] = 1;
    }
    if (i >= len)
      oob(1, i, len, i, 0);
    a[i] = i;
    i++;
  } while (i < limit);
}

static void go(const char *name, long len, int flags, long n, long m) {
  long *a = block(8000), *log = block(8000);
  char *flag = memset(block(1000), flags, 1000);
  RUN(name, OPAQUE(kernel)(a, len, flag, log, n, m));
}

int main(void) {
  go("fail/first-bound", 100, 0, 500, 50);
  go("fail/second-bound", 100, 1, 50, 500);
  go("trap/long-bound-unused", 100, 1, 500, 50);
}
