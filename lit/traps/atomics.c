// Atomics keep their order and number, and what is loaded after an acquire is not invariant.
// RUN: %differential %s -march=native
// A nest of atomics need not be rewritten at all.
// ANY-PATH: ok/*
#include "harness.h"
#include <sched.h>
#include <stdatomic.h>

enum { N = 113, M = 139, T = N * M, HANDOVER = 70 };

struct shared {
  _Atomic u64 ticket, columns_done, reply;
  i64 len; // plain, and changed by the other thread during the handover
  u64 *a, seen;
};

KERNEL void kernel_tickets(u64 *restrict a, struct shared *s, i64 n, i64 m) {
  FOR(j, m)
    FOR(i, n) {
      CHECK(1, i * m + j, s->len, i, j);
      a[i * m + j] = atomic_fetch_add_explicit(&s->ticket, 1, memory_order_relaxed);
    }
}

__attribute__((noinline)) static void await(_Atomic u64 *counter, u64 value) {
  while (atomic_load_explicit(counter, memory_order_acquire) < value)
    sched_yield();
}

// Publishes each column, and after one of them spins until the other thread has replied.
KERNEL void kernel_publish(u64 *a, struct shared *s, i64 n, i64 m) {
  FOR(j, m) {
    FOR(i, n) {
      CHECK(2, i * m + j, s->len, i, j);
      a[i * m + j] += j;
    }
    atomic_store_explicit(&s->columns_done, j + 1, memory_order_release);
    if (j + 1 == HANDOVER)
      while (!atomic_load_explicit(&s->reply, memory_order_acquire))
        continue;
  }
}

static i64 next_len;

// Looks at the array while the kernel waits, then changes its length.
static void *observe(void *shared) {
  struct shared *s = shared;
  await(&s->columns_done, HANDOVER);
  FOR(x, T)
    s->seen = mix(s->seen, s->a[x]);
  s->len = next_len;
  atomic_store_explicit(&s->reply, 1, memory_order_release);
  return NULL;
}

static void tickets(const char *name, i64 len) {
  struct shared s = {.len = len, .a = words(T)};
  TRY(OPAQUE(kernel_tickets)(s.a, &s, N, M));
  out.result = s.ticket;
  report(name);
}

static void publish(const char *name, i64 len_before, i64 len_after) {
  struct shared s = {.len = len_before, .a = words(T)};
  pthread_t thread;
  next_len = len_after;
  if (pthread_create(&thread, NULL, observe, &s))
    abort();
  TRY(OPAQUE(kernel_publish)(s.a, &s, N, M));
  if (pthread_join(thread, NULL))
    abort();
  out.result = s.seen;
  report(name);
}

int main(void) {
  tickets("ok/tickets", T);
  publish("ok/observed-midway", T, T);
  publish("trap/length-grows-in-time", T - M + HANDOVER, T);
  tickets("fail/tickets-one-short", T - 1);
  publish("fail/length-shrinks", T, T / 2);
}
