// Runs the idioms of a C, C++ or Fortran driver. lit/README.md describes the command line.
#pragma once
#include "harness.h"
#include <signal.h>
#include <time.h>
#ifdef __cplusplus
#include <stdexcept>
#endif

struct idiom {
  const char *kernel;
  // `lack` is 0 for ordinary input, and otherwise what to take off one length.
  void (*run)(int lack);
  // The category of the scenario with a lack: "fail", "trap" if this build does not notice, or none.
  const char *when_short;
};
#define IDIOM(name, when_short) {"k_" #name, name, when_short}

static int n = 97, m = 113, p = 75;
static double seconds;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

#ifdef __cplusplus
#define CATCHING(...)                                                                                        \
  try {                                                                                                      \
    __VA_ARGS__;                                                                                             \
  } catch (const std::out_of_range &error) {                                                                 \
    puts(error.what());                                                                                      \
    record_failure(1, 0, 0, 0, 0);                                                                           \
  }
#else
#define CATCHING(...) __VA_ARGS__
#endif

// Calls a kernel, and survives its exception, abort or trap.
#define CALL(...)                                                                                            \
  do {                                                                                                       \
    seconds = -now();                                                                                        \
    TRY(CATCHING(__VA_ARGS__));                                                                              \
    seconds += now();                                                                                        \
  } while (0)

static void on_signal(int number, siginfo_t *info, void *context) {
  int kind = 0;
#ifdef __x86_64__
  // A sanitizer's trap is `ud1`, whose displacement, if it has one, tells the kind of check.
  const unsigned char *code = (const unsigned char *)info->si_addr;
  if (number == SIGILL && code[0] == 0x67 && code[3] == 0x40)
    kind = code[4];
#endif
  oob(number, kind, 0, 0, 0);
}

// Adds n to the diagonal, which keeps solvers away from infinities and NaNs.
static inline double *dominant(double *matrix) {
  FOR(i, n)
    matrix[i * n + i] += n;
  return matrix;
}

static void run_scenario(const char *category, const struct idiom *idiom, int lack) {
  char name[64];
  snprintf(name, sizeof name, "%s/%s", category, idiom->kernel);
  idiom->run(lack);
  report(name);
}

static int run_idioms(const struct idiom *idioms, size_t count, int argc, char **argv) {
  struct sigaction action = {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  if (sigaction(SIGABRT, &action, 0) || sigaction(SIGILL, &action, 0) || sigaction(SIGTRAP, &action, 0))
    return 1;
  if (argc > 2)
    n = m = p = atoi(argv[2]);
  for (const struct idiom *idiom = idioms; idiom < idioms + count; idiom++) {
    if (argc > 1 && strcmp(argv[1], idiom->kernel))
      continue;
    run_scenario("ok", idiom, 0);
    if (argc > 1)
      printf("seconds=%.9f\n", seconds);
    else if (idiom->when_short)
      run_scenario(idiom->when_short, idiom, 5);
  }
  return 0;
}
#define RUN_IDIOMS(idioms) run_idioms(idioms, sizeof idioms / sizeof *idioms, argc, argv)
