// Makes a failed assert end its scenario, not the program.
#pragma once
#include "harness.h"
#include <assert.h>
#include <signal.h>

static void on_abort(int number) { oob(number, 0, 0, 0, 0); }

__attribute__((constructor)) static void survive_asserts(void) {
  sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort, .sa_flags = SA_NODEFER}, NULL);
}
