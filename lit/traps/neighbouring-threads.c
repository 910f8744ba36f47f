// Another thread owns the gaps between the rows of c. Writing a gap back unchanged still loses its updates.
// RUN: %differential %s -march=native
#include "Inputs/gemm.h"
#include <stdatomic.h>

enum { N = 37, M = 53, K = 211, ROUNDS = 100 };

static struct {
  volatile double *c;
  i64 ld;
  double passes;
  atomic_bool stop;
} neighbour;

// Counts in every gap until it is told to stop.
static void *count(void *unused) {
  do {
    FOR(i, N)
      neighbour.c[i * neighbour.ld + M] += 1;
    neighbour.passes++;
  } while (!neighbour.stop);
  return unused;
}

// The result is the number of gaps that lost an update.
static void race(const char *name, i64 ld) {
  double *c = block(N * ld * sizeof *c), *a = reals(N * K), *b = reals(K * M);
  pthread_t thread;
  neighbour.c = c, neighbour.ld = ld, neighbour.passes = 0, neighbour.stop = 0;
  if (pthread_create(&thread, NULL, count, NULL))
    abort();
  TRY(FOR(round, ROUNDS) OPAQUE(kernel)(c, N * ld, ld, a, N * K, b, K * M, N, M, K));
  neighbour.stop = 1;
  if (pthread_join(thread, NULL))
    abort();
  FOR(i, N) {
    out.result += c[i * ld + M] != neighbour.passes;
    c[i * ld + M] = 0;
  }
  report(name);
}

// A race may miss the fault. Here each row ends at a read-only page, so that any such write is caught.
static void read_only_gaps(const char *name) {
  const i64 page = PAGE / sizeof(double), ld = 2 * page;
  double *rows = block(N * ld * sizeof *rows), *a = reals(N * K), *b = reals(K * M);
  FOR(i, N)
    if (mprotect(rows + i * ld + page, PAGE, PROT_READ))
      abort();
  RUN(name, OPAQUE(kernel)(rows + page - M, (N - 1) * ld + M, ld, a, N * K, b, K * M, N, M, K));
}

int main(void) {
  race("ok/gap-of-one", M + 1);
  race("ok/gap-fills-the-vector", 64);
  read_only_gaps("ok/read-only-gaps");
}
