// A pointer is null until the nest stores to it, so the guard must not follow it.
// RUN: %differential %s
#include "harness.h"

KERNEL void kernel(void **t, void **w, void *v, long n) {
  for (long i = 0; i < n; i++) {
    w[i] = v;
    long index = *(long *)t[0];
    if (i >= (long)t[index])
      oob(1, i, index, i, 0);
  }
}

static void go(const char *name, long len) {
  static long index = 200;
  void *table[300] = {[200] = (void *)len};
  TRY(OPAQUE(kernel)(table, table, &index, 100));
  FOR(i, 300)
    out.result += table[i] == &index;
  report(name);
}

int main(void) {
  go("trap/null-at-first", 1000);
  go("fail/null-at-first", 60);
}
