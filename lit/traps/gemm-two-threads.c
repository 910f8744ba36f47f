// Concurrent calls break on shared scratch buffers and on writing back a neighbour's columns of C.
// RUN: %differential %s -march=native
#include "Inputs/gemm.h"

enum { N = 101, M = 103, K = 105, LD = 2 * M, ROUNDS = 3 };
struct job {
  double *c, *a, *b;
  i64 cn;
  struct outcome out;
};
static pthread_barrier_t start;

static void call(struct job *w) {
  TRY(OPAQUE(kernel)(w->c, w->cn, LD, w->a, N * K, w->b, K * M, N, M, K));
  w->out = out;
}
static void *work(void *job) {
  FOR(round, ROUNDS)
    pthread_barrier_wait(&start), call(job);
  return NULL;
}

static void go(const char *name, int threaded, int one_c, i64 cut) {
  struct job w[2];
  pthread_t thread;
  FOR(t, 2) {
    w[t] = (struct job){.cn = N * LD - M - t * cut};
    w[t].c = t && one_c ? w[0].c + M : reals(N * LD); // one_c: left and right halves of the same rows
    w[t].a = reals(N * K), w[t].b = reals(K * M);
  }
  if (threaded) {
    if (pthread_create(&thread, NULL, work, &w[1]))
      abort();
    work(&w[0]);
    if (pthread_join(thread, NULL))
      abort();
  } else
    FOR(t, 2)
      call(&w[t]);
  out = w[1].out, out.result = w[0].out.site;
  report(name);
}

int main(void) {
  if (pthread_barrier_init(&start, NULL, 2))
    abort();
  go("ok/one-after-the-other", 0, 0, 0);
  go("trap/separate-outputs", 1, 0, 0);
  go("trap/halves-of-one-output", 1, 1, 0);
  go("fail/second-thread-only", 1, 1, 50 * LD + 7);
}
