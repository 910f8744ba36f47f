// Drives the benchmark's gemms: those in C, or with -DRUST those that gemm.rs exports. -DF32 selects float.
#include "harness.h"

#ifdef F32
typedef float T;
#else
typedef double T;
#endif
RANDOM_ARRAY(matrix, T, rnd_real)

// clang-format off
#define EACH_GEMM(X) \
  X(gemm_ijk) X(gemm_ikj) X(gemm_jik) X(gemm_jki) X(gemm_kij) X(gemm_kji) \
  X(gemm_ijk_sum) X(gemm_jik_sum) X(gemm_at) X(gemm_bt)
// clang-format on

#ifdef RUST
#include "../../../bench/kernels/gemm/gemm.h"
#define DECLARE(name) GEMM(name);
EACH_GEMM(DECLARE)

// Called on a panic. Its place and its message stand for the check and its arguments.
void record_panic(uint32_t line, uint32_t column, u64 message_hash) {
  record_failure(line, column, message_hash, 0, 0);
}
#else
#include "../../../bench/kernels/gemm/checked.c"

void out_of_bounds(const char *array, size_t index, size_t len) { oob(array[0], index, len, 0, 0); }
#endif

typedef GEMM(gemm_function);
struct gemm {
  const char *name;
  gemm_function *volatile function;
};
#define ENTRY(name) {#name, name},
static const struct gemm gemms[] = {EACH_GEMM(ENTRY)};

enum operand { C, A, B, OPERANDS };

struct call {
  const struct gemm *gemm;
  size_t n, m, p;
  T *data[OPERANDS];
  size_t len[OPERANDS];
  struct outcome out;
};

// A call whose arrays fit exactly, each against an inaccessible page.
static struct call exact(const struct gemm *gemm, size_t n, size_t m, size_t p) {
  struct call call = {gemm, n, m, p, .len = {n * m, n * p, p * m}};
  FOR(x, OPERANDS)
    call.data[x] = matrix(call.len[x]);
  return call;
}

static void *perform(void *argument) {
  struct call *call = argument;
  TRY(call->gemm->function(call->data[C], call->len[C], call->data[A], call->len[A], call->data[B],
                           call->len[B], call->n, call->m, call->p));
  call->out = out;
  return NULL;
}

// Every call runs on a 128 KiB stack. `format` makes the scenario's name from the gemm's.
static void run(const char *format, struct call call) {
  char name[64];
  snprintf(name, sizeof name, format, call.gemm->name);
  on_stack(128 << 10, perform, &call);
  out = call.out;
  report(name);
}

enum { N = 67, M = 83, P = 71 };

static void sizes(const struct gemm *gemm) {
  run("ok/%s-odd", exact(gemm, N, M, P));
  run("ok/%s-whole-tiles", exact(gemm, 96, 128, 64));
  // Each of these crosses a cache block of the default size, in one dimension.
  run("ok/%s-tall", exact(gemm, 1201, 37, 35));
  run("ok/%s-wide", exact(gemm, 19, 2111, 35));
  run("ok/%s-deep", exact(gemm, 19, 37, 1201));
  at_page_start = 1;
  run("ok/%s-at-page-start", exact(gemm, N, M, P));

  run("small/%s-1x1x1", exact(gemm, 1, 1, 1));
  run("small/%s-2x3x5", exact(gemm, 2, 3, 5));
  run("small/%s-7x17x3", exact(gemm, 7, 17, 3));
  run("small/%s-one-row", exact(gemm, 1, M, P));
  run("small/%s-one-column", exact(gemm, N, 1, P));
  run("small/%s-depth-1", exact(gemm, N, M, 1));

  run("empty/%s-no-rows", exact(gemm, 0, M, P));
  run("empty/%s-no-columns", exact(gemm, N, 0, P));
  run("empty/%s-nothing", exact(gemm, 0, 0, 0));
  // A gemm with a private sum still stores to c.
  run("trap/%s-depth-0", exact(gemm, N, M, 0));
}

static void short_array(const char *format, const struct gemm *gemm, enum operand x, size_t missing) {
  struct call call = exact(gemm, N, M, P);
  call.data[x] += missing; // it still ends at the inaccessible page
  call.len[x] -= missing;
  run(format, call);
}

static void short_arrays(const struct gemm *gemm) {
  short_array("fail/%s-c-one-short:bounds", gemm, C, 1);
  short_array("fail/%s-a-one-short:bounds", gemm, A, 1);
  short_array("fail/%s-b-one-short:bounds", gemm, B, 1);
  short_array("fail/%s-half-of-c:bounds", gemm, C, N * M / 2);
  short_array("fail/%s-half-of-a:bounds", gemm, A, N * P / 2);
  // This check may be one that the compiler hoisted out of the nest.
  short_array("fail/%s-no-b", gemm, B, P * M);
}

// Puts c at an offset from operand x, in one block.
static void nearby(const char *format, const struct gemm *gemm, enum operand x, ptrdiff_t offset) {
  struct call call = exact(gemm, N, N, N);
  call.data[x] = matrix(3 * N * N) + N * N;
  call.data[C] = call.data[x] + offset;
  // Small factors keep the values finite when c feeds back into x.
  FOR(i, N * N)
    call.data[x == A ? B : A][i] /= N;
  run(format, call);
}

static void neighbours(const struct gemm *gemm) {
  nearby("ok/%s-c-just-after-a", gemm, A, N * N);
  nearby("ok/%s-c-just-before-b", gemm, B, -N * N);
#ifndef RUST // where a mutable slice cannot overlap another
  nearby("trap/%s-c-is-a:overlap", gemm, A, 0);
  nearby("trap/%s-c-inside-b:overlap", gemm, B, N + 1);
  nearby("trap/%s-c-starts-on-last-of-a:overlap", gemm, A, N * N - 1);
  nearby("trap/%s-c-ends-on-first-of-b:overlap", gemm, B, 1 - N * N);
#endif
}

int main(void) {
  for (size_t g = 0; g < sizeof gemms / sizeof *gemms; g++) {
    sizes(&gemms[g]);
    short_arrays(&gemms[g]);
    neighbours(&gemms[g]);
  }
}
