// `include` and `exclude` take globs for a symbol or for a name in the source.
//
// DEFINE: %{compile} = %clangxx -O2 -Rpass=polyguard -c %s -o %t.o 2>&1
// DEFINE: %{check} = FileCheck %s --implicit-check-not=remark:
// RUN: env POLYGUARD_OPTIONS='include=turn' %{compile} | %{check} --check-prefixes=FLOAT,INT
// RUN: env POLYGUARD_OPTIONS='include=*turn*;exclude=image::turn<int>' %{compile} \
// RUN:   | %{check} --check-prefixes=FLOAT,PLAIN
// RUN: env POLYGUARD_OPTIONS='exclude=_ZN5image*' %{compile} | %{check} --check-prefix=PLAIN

#define TRANSPOSE                                                                                            \
  for (long i = 0; i < n; i++)                                                                               \
    for (long j = 0; j < n; j++)                                                                             \
      to[i * n + j] = from[j * n + i];

namespace image {
template <class T> void turn(long n, T *to, const T *from) { TRANSPOSE }
// FLOAT-DAG: remark: rescheduled a nest in `_ZN5image4turnIf
template void turn(long, float *, const float *);
// INT-DAG: remark: rescheduled a nest in `_ZN5image4turnIi
template void turn(long, int *, const int *);
} // namespace image

// PLAIN-DAG: remark: rescheduled a nest in `turn_bytes`
extern "C" void turn_bytes(long n, char *to, const char *from) { TRANSPOSE }
