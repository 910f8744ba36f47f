// An invariant load follows a call that does not return if its pointer is null. The guard must not load
// first.
// RUN: %differential %s %S/Inputs/load-after-call.ll -Wno-override-module
#include "harness.h"

void kernel(const i64 *len, u64 *a, i64 n, i64 m);

void validate(const i64 *len) {
  if (!len)
    oob(1, 0, 0, 0, 0);
}

int main(void) {
  i64 len = 100;
  RUN("trap/valid", kernel(&len, words(100), 100, 100));
  RUN("fail/null", kernel(NULL, words(100), 100, 100));
}
