// t[max(k, 0)] is not t[k], although the guard reads t[k] and the two agree for most k.
// RUN: %differential %s
#include "harness.h"

KERNEL long kernel(long *a, long *t, long k, long n) {
  for (long i = 0; i < n; i++) {
    if (i >= t[k])
      oob(1, i, t[k], i, 0);
    if (t[k > 0 ? k : 0] > a[i])
      a[i] = 7;
  }
  return a[0];
}

static void go(const char *name, long k) {
  long *a = block(100 * sizeof(long)), t[] = {1000, 1, 1000};
  a[0] = 5;
  RUN(name, out.result = OPAQUE(kernel)(a, t + 1, k, 100));
}

int main(void) {
  go("trap/negative", -1);
  go("trap/positive", 1);
  go("fail/zero", 0);
}
