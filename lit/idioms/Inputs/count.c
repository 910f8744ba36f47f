// Counts the checks that an instrumented kernel executes (support/checks.py).
#include <stdio.h>

static unsigned long checks;

void count_check(void) { checks++; }

__attribute__((destructor)) static void print_count(void) { printf("checks=%lu\n", checks); }
