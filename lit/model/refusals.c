// Each reason to leave a nest as it is comes as a remark, on the line at fault.
// region/unstructured.ll, host/limits.test and host/sanitizers.test have the other reasons.
//
// RUN: %clang --target=x86_64-linux-gnu -O2 -Rpass=polyguard -fno-caret-diagnostics \
// RUN:   -fverify-intermediate-code -S -emit-llvm %s -o %t.ll 2>&1 | FileCheck %s

_Noreturn void fail(void);
void opaque(void);
__attribute__((noduplicate)) void barrier(void);

// CHECK: `unknown_trip_count` as it is: a loop has no bound that is affine in counters and parameters
void unknown_trip_count(long *a, long len) {
  for (long i = 0; a[i]; i++) {
    if (i >= len)
      fail();
    a[i] = i;
  }
}

void pinned(long n) {
  for (long i = 0; i < n; i++)
    // CHECK: :[[@LINE+1]]:{{.*}} `pinned` as it is: an instruction cannot be copied
    barrier();
}

void call(long n, float *a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      a[j * n + i] = 0;
      // CHECK: :[[@LINE+1]]:{{.*}} `call` as it is: a call, or a volatile or atomic access, must keep
      opaque();
    }
}

void unsupported_type(long n, long double *a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      // CHECK: :[[@LINE+1]]:{{.*}} `unsupported_type` as it is: a value is not a float, a double, a pointer
      a[j * n + i] = 1;
}

void data_dependent(long n, long *a, const long *index, long len) {
  for (long i = 0; i < n; i++) {
    // CHECK: :[[@LINE+1]]:{{.*}} `data_dependent` as it is: a branch or check depends on loaded data
    if (index[i] >= len)
      fail();
    a[index[i]] = i;
  }
}

// CHECK: `kept_check`, behind one guard
void kept_check(long n, long *restrict a, const long *index, long len, long index_len) {
  for (long i = 0; i < n; i++) {
    if (i >= index_len)
      fail();
    // CHECK: :[[@LINE+1]]:{{.*}} kept a check in `kept_check`: a branch or check depends on loaded data
    if (index[i] >= len)
      fail();
    a[index[i]] = i;
  }
}

void guard_repeats(long n, const long *ends, long *restrict a, long len) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < ends[i]; j++) {
      if (j >= len)
        fail();
      // CHECK: :[[@LINE+1]]:{{.*}} `guard_repeats` as it is: this check or exit depends on loaded data
      if (__builtin_add_overflow(a[j], i, &a[j]))
        fail();
    }
}

void conditional_row(long n, const long *keep, long **rows, const long *len) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      if (j >= *len)
        fail();
      if (keep[j])
        // CHECK: :[[@LINE+1]]:{{.*}} `conditional_row` as it is: this row of a table is read only after
        rows[i][j] = 0;
    }
}

// CHECK: `cold_checks` as it is: its checks are outside its innermost loops or beside a call
void cold_checks(long n, long len) {
  for (long i = 0; i < n; i++) {
    opaque();
    if (i >= len)
      fail();
  }
}

void subscript(long n, float *a, const long *index) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      // CHECK: :[[@LINE+1]]:{{.*}} `subscript` as it is: a subscript is not affine in the loop counters
      a[index[j] + i] = 0;
}

// CHECK: `shape` as it is: the accesses to a written array do not share one shape
void shape(long n, char *a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      *(int *)(a + 4 * j * n + 4 * i) = a[j + i];
}

void clobber(long n, long *a, const long *index, const long *len) {
  for (long i = 0; i < n; i++) {
    if (i >= *len)
      fail();
    // CHECK: :[[@LINE+1]]:{{.*}} `clobber` as it is: a write might change a length or pointer that the loop
    a[index[i]] = i;
  }
}

// CHECK: `never_passes` as it is: the run-time check could never pass
void never_passes(long n, long *a) {
  for (long i = 0; i < n; i++) {
    a[i] = i;
    if (2 * i >= n)
      fail();
  }
}

// CHECK: `no_gain` as it is: there is no check to remove and no better loop order
void no_gain(long n, long *a) {
  for (long i = 0; i < n; i++)
    a[i] = i;
}
