// The harness of the execution tests, for C and C++. Each scenario prints one line: its name, a hash of all
// the memory that it allocated, its result, and the check that failed, if one did.
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <inttypes.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef int64_t i64;
typedef uint64_t u64;

#define KERNEL __attribute__((noinline))
// The function, behind a pointer that hides every argument from its optimiser.
#define OPAQUE(f)                                                                                            \
  ({                                                                                                         \
    __typeof__(&f) volatile opaque = f;                                                                      \
    opaque;                                                                                                  \
  })
#define FOR(i, n) for (i64 i = 0; i < (n); i++)
// Fails unless 0 <= x < len. The site and the counters tell one failure from another.
#define CHECK(site, x, len, i, j) ((u64)(x) >= (u64)(len) ? oob(site, x, len, i, j) : (void)0)
// Runs statements until they finish or a check fails.
#define TRY(...)                                                                                             \
  do {                                                                                                       \
    if (!setjmp(on_failure)) {                                                                               \
      __VA_ARGS__;                                                                                           \
    }                                                                                                        \
  } while (0)
#define RUN(name, ...)                                                                                       \
  do {                                                                                                       \
    TRY(__VA_ARGS__);                                                                                        \
    report(name);                                                                                            \
  } while (0)

enum {
  PAGE = 65536, // a multiple of every common page size
  MAX_BLOCKS = 16,
};

struct outcome {
  u64 result;
  i64 site, x, len, i, j; // the failed check, unless site is 0
};

static __thread jmp_buf on_failure;
static __thread struct outcome out;
static struct {
  char *p;
  size_t size;
} blocks[MAX_BLOCKS];
static int nblocks, at_page_start;
static u64 seed;

static inline void record_failure(int site, i64 x, i64 len, i64 i, i64 j) {
  out = (struct outcome){out.result, site, x, len, i, j};
}

__attribute__((noreturn, noinline, cold)) static void oob(int site, i64 x, i64 len, i64 i, i64 j) {
  record_failure(site, x, len, i, j);
  longjmp(on_failure, 1);
}

static inline u64 mix(u64 hash, u64 value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
  return hash ^ hash >> 29;
}

static inline u64 rnd(void) { return seed = mix(seed, 0x5851f42d4c957f2du); }

// Between -1 and 1.
static inline double rnd_real(void) { return (i64)rnd() * 0x1p-63; }

// The bits of a double, with all NaNs alike: LLVM leaves their sign and payload unspecified.
static inline u64 bits(double real) {
  u64 word;
  memcpy(&word, &real, sizeof word);
  return real == real ? word : 1;
}

// Makes the NaNs of an array alike, before it is hashed.
static inline void forget_nan_bits(double *p, i64 n) {
  FOR(i, n)
    if (p[i] != p[i])
      p[i] = __builtin_nan("");
}

// Zeroed memory between two inaccessible pages. It touches the upper one, or the lower if at_page_start.
static inline void *block(size_t bytes) {
  size_t size = (bytes + PAGE - 1) / PAGE * PAGE;
  char *p = (char *)mmap(0, size + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (p == MAP_FAILED || nblocks == MAX_BLOCKS)
    abort();
  p += PAGE;
  if (size && mprotect(p, size, PROT_READ | PROT_WRITE)) // qemu-user rejects an empty range
    abort();
  blocks[nblocks].p = p;
  blocks[nblocks++].size = size;
  return at_page_start ? p : p + size - bytes;
}

// Defines a function that returns a block of n random elements.
#define RANDOM_ARRAY(name, type, random)                                                                     \
  static inline type *name(i64 n) {                                                                          \
    type *p = (type *)block(n * sizeof(type));                                                               \
    FOR(i, n)                                                                                                \
      p[i] = random();                                                                                       \
    return p;                                                                                                \
  }
RANDOM_ARRAY(words, u64, rnd)
RANDOM_ARRAY(reals, double, rnd_real)
RANDOM_ARRAY(floats, float, rnd_real)

// Runs a function on a new thread whose stack has this size, and waits for it.
static inline void on_stack(size_t bytes, void *(*function)(void *), void *argument) {
  pthread_attr_t attr;
  pthread_t thread;
  if (pthread_attr_init(&attr) || pthread_attr_setstacksize(&attr, bytes) ||
      pthread_attr_setguardsize(&attr, 64 << 20) || // too wide for a large frame to step over
      pthread_create(&thread, &attr, function, argument) || pthread_join(thread, NULL))
    abort();
  pthread_attr_destroy(&attr);
}

// Prints the scenario's line, then frees all blocks and resets the harness.
static void report(const char *name) {
  u64 hash = 0;
  FOR(b, nblocks) {
    for (size_t offset = 0; offset < blocks[b].size; offset += sizeof(u64)) {
      u64 word;
      memcpy(&word, blocks[b].p + offset, sizeof word);
      hash = mix(hash, word);
    }
    munmap(blocks[b].p - PAGE, blocks[b].size + 2 * PAGE);
  }
  printf("%-36s mem=%016" PRIx64 " result=%016" PRIx64, name, hash, out.result);
  if (out.site)
    printf(" oob#%" PRId64 "(%" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 ")", out.site, out.x, out.len,
           out.i, out.j);
  putchar('\n');
  fflush(stdout);
  memset(&out, 0, sizeof out);
  nblocks = at_page_start = seed = 0;
}
