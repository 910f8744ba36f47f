#pragma once
#include <algorithm>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>
#if __has_include(<mdspan>)
#include <mdspan>
#endif
using std::size_t;
using V = std::vector<double>;
using VV = std::vector<V>;
struct Matrix {
  size_t rows, cols;
  V d;
  void check(size_t i, size_t j) const {
    if (i >= rows || j >= cols)
      throw std::out_of_range("Matrix index");
  }
  double &operator()(size_t i, size_t j) {
    check(i, j);
    return d[i * cols + j];
  }
  double operator()(size_t i, size_t j) const {
    check(i, j);
    return d[i * cols + j];
  }
};

extern "C" {
void k_gemm(size_t n, const V &a, const V &b, V &c);
void k_gemm_dtor(int n, const V &a, const V &b, V &out);
void k_jacobi(int t, int n, V &a, V &b);
void k_conv_u8(size_t w, size_t h, const std::vector<uint8_t> &s, std::vector<uint8_t> &d);
void k_vv_gemm(const VV &a, const VV &b, VV &c);
void k_vv_lcs(const std::string &a, const std::string &b, std::vector<std::vector<int>> &t);
#ifdef AT
void k_throw_gemm(const Matrix &a, const Matrix &b, Matrix &c);
bool k_catch_transpose(size_t n, const V &a, V &b);
#else
void k_span_lu(size_t n, std::span<double> a);
void k_span_transpose(size_t n, size_t m, std::span<const double> a, std::span<double> b);
#if __has_include(<mdspan>)
using M = std::mdspan<double, std::dextents<size_t, 2>>;
void k_mdspan_gemm(M a, M b, M c);
void k_mdspan_transpose(M a, M b);
#endif
#endif
}
