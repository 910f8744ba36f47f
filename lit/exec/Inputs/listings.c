// Drives the paper's listings, from test-ir/.
#include "harness.h"

struct vector {
  u64 *data;
  i64 len;
};

typedef void gemm(long n, long m, long o, float *A, float *B, float *C, long n2, long m2, long o2);

void listing_3(long n, long m, double *A);
void listing_5(struct vector *A);
void listing_6(struct vector *A, i64 n);
void listing_11(int *A, long n, long m, long x);
gemm listing_12, listing_12_as_printed;

void throw_bounds_error(struct vector *A, i64 i) { oob(1, i, A->len, 0, 0); }
void out_of_bounds(void) { oob(2, 0, 0, 0, 0); }

static void run_3(const char *name, long n, long m) {
  double *A = reals(n * m + n + 3);
  RUN(name, listing_3(n, m, A));
}

static void run_5(const char *name, i64 len) {
  struct vector A = {words(len), len};
  RUN(name, listing_5(&A));
}

static void run_6(const char *name, i64 len, i64 n) {
  struct vector A = {words(len), len};
  RUN(name, listing_6(&A, n));
}

static void run_11(const char *name, long n, long m, long x) {
  int *A = block(n * m * sizeof *A);
  RUN(name, listing_11(A, n, m, x));
}

// The extents are n, m and o. The loops run past them by the given amounts.
static void run_12(const char *name, gemm *listing, long n, long m, long o, long past_n, long past_m,
                   long past_o) {
  long b_len = listing == listing_12 ? o * m : (o - 1) * o + m;
  float *A = floats(n * o), *B = floats(b_len), *C = floats(n * m);
  RUN(name, listing(n, m, o, A, B, C, n + past_n, m + past_m, o + past_o));
}

static void run_12_in_place(const char *name, long n) {
  float *A = floats(n * n), *B = floats(n * n);
  FOR(x, n * n)
    B[x] /= n; // keeps the values finite
  RUN(name, listing_12(n, n, n, A, B, A, n, n, n));
}

int main(void) {
  run_3("ok/3-exact-fit", 601, 604);
  run_3("small/3-tiny", 2, 5);
  run_3("empty/3", 0, 3);
  run_3("trap/3-rows-overlap:shape", 601, 300);

  // Listing 5 needs no guard, so it leaves no trace. lit/paper shows that its check goes.
  run_5("trap/5-odd", 100003);
  run_5("trap/5-tiny", 1);
  run_5("trap/5-empty", 0);

  run_6("ok/6-exact-fit", 100003, 100003);
  run_6("ok/6-room-to-spare", 100003, 70001);
  run_6("small/6-tiny", 1, 1);
  run_6("empty/6", 0, 0);
  run_6("empty/6-negative", 5, -1);
  run_6("fail/6-one-short:bounds", 100003, 100004);

  run_11("ok/11-within-rows", 1501, 3002, 1501);
  run_11("small/11-tiny", 1, 2, 1);
  run_11("empty/11", 3, 5, 0);
  run_11("trap/11-past-its-row", 1501, 1001, 1201);
  run_11("fail/11-one-short:bounds", 1501, 3001, 1501);

  run_12("ok/12-exact-fit", listing_12, 67, 83, 71, 0, 0, 0);
  run_12("ok/12-room-to-spare", listing_12, 67, 83, 71, -2, -3, -5);
  run_12("small/12-tiny", listing_12, 1, 2, 3, 0, 0, 0);
  run_12("empty/12-no-depth", listing_12, 67, 83, 71, 9, 9, -71);
  run_12("fail/12-one-row-over:bounds", listing_12, 67, 83, 71, 1, 0, 0);
  run_12("fail/12-one-column-over:bounds", listing_12, 67, 83, 71, 0, 1, 0);
  run_12("fail/12-one-too-deep:bounds", listing_12, 67, 83, 71, 0, 0, 1);
  run_12_in_place("trap/12-c-is-a:overlap", 67);

  run_12("ok/12-as-printed-square", listing_12_as_printed, 67, 71, 71, 0, 0, 0);
  run_12("ok/12-as-printed-narrow", listing_12_as_printed, 67, 53, 71, 0, 0, 0);
  run_12("trap/12-as-printed-rows-of-b-overlap", listing_12_as_printed, 67, 83, 71, 0, 0, 0);
  run_12("fail/12-as-printed-one-row-over:bounds", listing_12_as_printed, 67, 71, 71, 1, 0, 0);
}
