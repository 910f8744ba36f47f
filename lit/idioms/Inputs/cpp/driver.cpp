#include "../scenarios.h"
#include "kernels.h"

// The harness hashes only its own blocks, so containers go into the result.
static void keep(double value) { out.result = mix(out.result, bits(value)); }
template <class T> static void keep(const std::vector<T> &values) {
  for (const T &value : values)
    keep(value);
}

static V vector(size_t size) {
  V values(size);
  std::generate(values.begin(), values.end(), rnd_real);
  return values;
}

static VV rows(size_t count, size_t size) {
  VV values;
  FOR(i, count)
    values.push_back(vector(size));
  return values;
}

template <class Bytes> static Bytes bytes(size_t size, unsigned bound) {
  Bytes values(size, 0);
  for (auto &value : values)
    value = rnd() % bound;
  return values;
}

static void gemm(int lack) {
  V a = vector(n * n), b = vector(n * n), c = vector(n * n - lack);
  CALL(k_gemm(n, a, b, c));
  keep(c);
}

static void gemm_dtor(int lack) {
  V a = vector(n * n - lack), b = vector(n * n), c = vector(3);
  CALL(k_gemm_dtor(n, a, b, c));
  keep(c);
}

static void jacobi(int lack) {
  V a = vector(n * n), b = vector(n * n - lack);
  CALL(k_jacobi(3, n, a, b));
  keep(a);
  keep(b);
}

static void conv_u8(int lack) {
  auto s = bytes<std::vector<uint8_t>>(n * m - lack, 256), d = bytes<std::vector<uint8_t>>(n * m, 256);
  CALL(k_conv_u8(m, n, s, d));
  keep(d);
}

static void vv_gemm(int lack) {
  VV a = rows(n, p), b = rows(p, m), c = rows(n, m);
  c[n / 2].resize(m - lack);
  CALL(k_vv_gemm(a, b, c));
  keep(c);
}

static void vv_lcs(int lack) {
  auto a = bytes<std::string>(n, 4), b = bytes<std::string>(m, 4);
  std::vector t(n + 1, std::vector<int>(m + 1));
  t[n / 2].resize(m + 1 - lack);
  CALL(k_vv_lcs(a, b, t));
  keep(t);
}

#ifdef AT
static Matrix matrix(size_t rows, size_t cols) { return {rows, cols, vector(rows * cols)}; }

static void throw_gemm(int lack) {
  Matrix a = matrix(n, p), b = matrix(p, m), c = matrix(n - lack, m);
  CALL(k_throw_gemm(a, b, c));
  keep(c.d);
}

static void catch_transpose(int lack) {
  V a = vector(n * n - lack), b = vector(n * n);
  CALL(if (!k_catch_transpose(n, a, b)) record_failure(2, 0, 0, 0, 0));
  keep(b);
}
#else
static void span_lu(int lack) {
  std::span a(dominant(reals(n * n)), n * n - lack);
  CALL(k_span_lu(n, a));
}

static void span_transpose(int lack) {
  std::span a(reals(n * m - lack), n * m - lack), b(reals(n * m), n * m);
  CALL(k_span_transpose(n, m, a, b));
}

#if __has_include(<mdspan>)
static M matrix(size_t rows, size_t cols) { return M(reals(rows * cols), rows, cols); }

static void mdspan_gemm(int lack) {
  M a = matrix(n - lack, p), b = matrix(p, m), c = matrix(n, m);
  CALL(k_mdspan_gemm(a, b, c));
}

static void mdspan_transpose(int lack) {
  M a = matrix(n, m), b = matrix(m, n - lack);
  CALL(k_mdspan_transpose(a, b));
}
#endif
#endif

int main(int argc, char **argv) {
  static const idiom idioms[] = {
      IDIOM(gemm, "fail"),       IDIOM(gemm_dtor, "fail"),       IDIOM(jacobi, "fail"),
      IDIOM(conv_u8, "fail"),    IDIOM(vv_gemm, "fail"),         IDIOM(vv_lcs, "fail"),
#ifdef AT
      IDIOM(throw_gemm, "fail"), IDIOM(catch_transpose, "fail"),
#else
      IDIOM(span_lu, "fail"),     IDIOM(span_transpose, "fail"),
#if __has_include(<mdspan>)
      IDIOM(mdspan_gemm, "fail"), IDIOM(mdspan_transpose, "fail"),
#endif
#endif
  };
  return RUN_IDIOMS(idioms);
}
