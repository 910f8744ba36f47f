// The forces between all pairs of bodies, with vector::at.
// RUN: %differential %s -march=native
// LLVM itself takes the checks out of the inner loop, so the nest gets no guard.
// ANY-PATH: ok/bodies
#include "harness.h"
#include <cmath>
#include <stdexcept>
#include <vector>

struct Vec3 {
  double x, y, z;
};
struct Body {
  Vec3 position;
  double mass;
};

KERNEL void kernel(std::vector<Vec3> &force, const std::vector<Body> &bodies, double softening) {
  for (size_t i = 0; i < bodies.size(); ++i)
    for (size_t j = 0; j < i; ++j) {
      const Body &a = bodies.at(i), &b = bodies.at(j);
      Vec3 d{b.position.x - a.position.x, b.position.y - a.position.y, b.position.z - a.position.z};
      double r2 = d.x * d.x + d.y * d.y + d.z * d.z + softening;
      double scale = a.mass * b.mass / (r2 * std::sqrt(r2));
      force.at(i).x += scale * d.x;
      force.at(i).y += scale * d.y;
      force.at(i).z += scale * d.z;
      force.at(j).x -= scale * d.x;
      force.at(j).y -= scale * d.y;
      force.at(j).z -= scale * d.z;
    }
}

static void go(const char *name, size_t forces) {
  std::vector<Body> bodies(100);
  for (Body &body : bodies)
    body = {{rnd_real(), rnd_real(), rnd_real()}, 2 + rnd_real()};
  std::vector<Vec3> force(forces);
  try {
    OPAQUE(kernel)(force, bodies, 0.01);
  } catch (const std::out_of_range &error) {
    puts(error.what());
    record_failure(1, 0, 0, 0, 0);
  }
  for (Vec3 f : force)
    out.result = mix(mix(mix(out.result, bits(f.x)), bits(f.y)), bits(f.z));
  report(name);
}

int main() {
  go("ok/bodies", 100);
  go("fail/few-forces", 70);
}
