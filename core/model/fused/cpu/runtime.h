#pragma once

#include <cstdint>
#include <functional>

// What the CPU loops take from LibTorch, without its headers.
namespace flowcurve {

/// A matrix whose rows are `stride` values apart.
template <class Value>
struct Strided {
  Value* data;
  std::int64_t stride;

  Value* operator[](std::int64_t row) const { return data + row * stride; }
  [[nodiscard]] Strided from(std::int64_t row, std::int64_t column = 0) const {
    return {(*this)[row] + column, stride};
  }
  operator Strided<const Value>() const { return {data, stride}; }
};

/// Of the product [rows, depth] × [depth, columns].
struct ProductShape {
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t columns;
};

/// c = a·b or c += a·b on this thread, by oneDNN's kernel for small matrices, which is compiled for each shape.
void multiply(ProductShape shape, Strided<const float> a, Strided<const float> b, Strided<float> c, bool add = false);

/// In floats. It is LibTorch's choice, which ATEN_CPU_CAPABILITY can lower.
int register_width();

/// The threads that `share_out` would use: one, where each core already has samples of its own.
int free_threads();
void share_out(std::int64_t tasks, const std::function<void(std::int64_t)>& work);

/// Aligned memory of this thread's, valid until it asks again.
float* scratch(std::int64_t values);

}  // namespace flowcurve
