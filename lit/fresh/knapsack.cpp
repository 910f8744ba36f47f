// The 0/1 knapsack table, with vector::at.
// RUN: %differential %s -march=native
#include "harness.h"
#include <algorithm>
#include <stdexcept>
#include <vector>

using Row = std::vector<int>;

KERNEL void kernel(std::vector<Row> &best, const Row &weight, const Row &value, int capacity) {
  for (size_t i = 1; i <= weight.size(); ++i)
    for (int w = 0; w <= capacity; ++w) {
      best.at(i).at(w) = best.at(i - 1).at(w);
      if (weight.at(i - 1) <= w)
        best.at(i).at(w) =
            std::max(best.at(i).at(w), best.at(i - 1).at(w - weight.at(i - 1)) + value.at(i - 1));
    }
}

static void go(const char *name, int capacity) {
  Row weight(100), value(100);
  FOR(i, 100) {
    weight[i] = 1 + rnd() % 20;
    value[i] = rnd() % 100;
  }
  std::vector<Row> best(101, Row(121));
  try {
    OPAQUE(kernel)(best, weight, value, capacity);
  } catch (const std::out_of_range &error) {
    puts(error.what());
    record_failure(1, 0, 0, 0, 0);
  }
  for (const Row &row : best)
    for (int cell : row)
      out.result = mix(out.result, cell);
  report(name);
}

int main() {
  go("ok/table", 120);
  go("fail/narrow-table", 121);
}
