#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "core/base/error.h"

namespace flowcurve {

using Shape = std::vector<std::int64_t>;

inline std::int64_t elements(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

inline std::string describe(std::span<const std::int64_t> shape) {
  std::string sizes;
  for (const auto size : shape) sizes += text(sizes.empty() ? "" : ", ", size);
  return "[" + sizes + "]";
}

/// Samples of one shape in host memory, one after the other.
template <class Value>
struct BatchOf {
  Shape shape;  ///< Of one sample.
  std::vector<Value> values;

  [[nodiscard]] std::int64_t count() const { return std::ssize(values) / elements(shape); }
  [[nodiscard]] std::span<const Value> operator[](std::int64_t index) const {
    return std::span(values).subspan(index * elements(shape), elements(shape));
  }
  [[nodiscard]] BatchOf slice(std::int64_t begin, std::int64_t end) const {
    return {shape, {values.begin() + begin * elements(shape), values.begin() + end * elements(shape)}};
  }
  void append(const BatchOf& more) {
    shape = more.shape;
    values.insert(values.end(), more.values.begin(), more.values.end());
  }
  bool operator==(const BatchOf&) const = default;
};

using Batch = BatchOf<float>;
/// Pictures of shape [height, width, 3], in RGB.
using Pixels = BatchOf<std::uint8_t>;

}  // namespace flowcurve
