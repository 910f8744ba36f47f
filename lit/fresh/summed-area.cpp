// A summed-area table, through a view that checks the row and the column.
// RUN: %differential %s -march=native
#include "harness.h"
#include <stdexcept>

template <class T> struct Grid {
  T *cells;
  int rows, cols;
  T &operator()(int r, int c) const {
    if (r < 0 || r >= rows || c < 0 || c >= cols)
      throw std::out_of_range("outside the grid");
    return cells[r * cols + c];
  }
};

KERNEL void kernel(const Grid<double> &sums, const Grid<float> &image) {
  for (int r = 0; r < image.rows; ++r)
    for (int c = 0; c < image.cols; ++c)
      sums(r + 1, c + 1) = image(r, c) + sums(r, c + 1) + sums(r + 1, c) - sums(r, c);
}

static void go(const char *name, int rows) {
  try {
    OPAQUE(kernel)({reals(rows * 111), rows, 111}, {floats(100 * 110), 100, 110});
  } catch (const std::out_of_range &error) {
    puts(error.what());
    record_failure(1, 0, 0, 0, 0);
  }
  report(name);
}

int main() {
  go("ok/table", 101);
  go("fail/missing-row", 100);
}
