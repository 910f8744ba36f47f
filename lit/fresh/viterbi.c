// Viterbi's forward pass, with back pointers.
// RUN: %differential %s -march=native
#include "Inputs/asserts.h"

#define AT(array, i) (*(assert((i) >= 0 && (i) < array##_len), &array[i]))

KERNEL void kernel(double *score, int score_len, int *back, int back_len, const double *transition,
                   int transition_len, const double *emission, int emission_len, int steps, int states) {
  for (int t = 1; t < steps; t++)
    for (int s = 0; s < states; s++) {
      double best = -1e300;
      int from = 0;
      for (int p = 0; p < states; p++) {
        double candidate = AT(score, (t - 1) * states + p) + AT(transition, p * states + s);
        if (candidate > best) {
          best = candidate;
          from = p;
        }
      }
      AT(score, t * states + s) = best + AT(emission, t * states + s);
      AT(back, t * states + s) = from;
    }
}

enum { STEPS = 100, STATES = 90, CELLS = STEPS * STATES, PAIRS = STATES * STATES };

static void go(const char *name, int emissions) {
  double *score = reals(CELLS), *transition = reals(PAIRS), *emission = reals(emissions);
  int *back = block(CELLS * sizeof(int));
  RUN(name, OPAQUE(kernel)(score, CELLS, back, CELLS, transition, PAIRS, emission, emissions, STEPS, STATES));
}

int main(void) {
  go("ok/path", CELLS);
  go("fail/few-emissions", CELLS - 200);
}
