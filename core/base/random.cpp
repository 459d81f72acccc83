#include "core/base/random.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace flowcurve {
namespace {

/// One 64-bit output, rounded to the nearest `Real` below 1.
template <class Real>
Real draw_fraction(RandomEngine& engine) {
  return std::min(static_cast<Real>(engine()) * Real{0x1p-64}, 1 - std::numeric_limits<Real>::epsilon() / 2);
}

}  // namespace

double draw_uniform(RandomEngine& engine) { return draw_fraction<double>(engine); }

// Lemire (2019): the high word of a 128-bit product, with the low words that would bias it rejected.
std::int64_t draw_index(RandomEngine& engine, std::int64_t count) {
  const auto range = static_cast<std::uint64_t>(count);
  const std::uint64_t rejection_limit = -range % range;
  for (;;) {
    const __uint128_t product = __uint128_t{engine()} * range;
    if (static_cast<std::uint64_t>(product) >= rejection_limit) return static_cast<std::int64_t>(product >> 64);
  }
}

// Marsaglia's polar method in float32. Each accepted point gives two values, y first.
void fill_normal(RandomEngine& engine, std::span<float> values) {
  for (std::size_t index = 0; index < values.size();) {
    const float x = 2 * draw_fraction<float>(engine) - 1;
    const float y = 2 * draw_fraction<float>(engine) - 1;
    const float squared_radius = x * x + y * y;
    if (squared_radius > 1 || squared_radius == 0) continue;
    const float scale = std::sqrt(-2 * std::log(squared_radius) / squared_radius);
    values[index++] = y * scale;
    if (index < values.size()) values[index++] = x * scale;
  }
}

// Fisher-Yates from the front, with the targets of two consecutive swaps taken from one draw.
void shuffle_indices(RandomEngine& engine, std::span<std::int64_t> indices) {
  const std::int64_t count = std::ssize(indices);
  if (count >= 2 && count % 2 == 0) std::swap(indices[1], indices[draw_index(engine, 2)]);
  for (std::int64_t i = 2 - count % 2; i < count; i += 2) {
    const std::int64_t targets = draw_index(engine, (i + 1) * (i + 2));
    std::swap(indices[i], indices[targets / (i + 2)]);
    std::swap(indices[i + 1], indices[targets % (i + 2)]);
  }
}

}  // namespace flowcurve
