#pragma once

#include <numbers>

#include "core/model/fused/cpu/products.h"

// How Winograd's method cuts pictures into tiles and transforms them.
namespace flowcurve::winograd {

/// F(4, 3) interpolates at 0, ±a, ±b and infinity. These round several times less than the usual 1 and 2, and ab = 1.
inline constexpr float kA = std::numbers::sqrt2_v<float> / 2;
inline constexpr float kB = std::numbers::sqrt2_v<float>;

/// Where a tile's first output is.
struct Place {
  std::int64_t pixel;  ///< Over the whole batch.
  std::int64_t row;
  std::int64_t column;
};

inline std::int64_t tile_count(const Pictures& x, int side) {
  return x.samples * divide_up(x.height, side) * divide_up(x.width, side);
}

template <int Tile>
Place place_of(const Pictures& x, std::int64_t tile) {
  const std::int64_t across = divide_up(x.width, Tile);
  const std::int64_t down = divide_up(x.height, Tile);
  const std::int64_t row = tile / across % down * Tile;
  const std::int64_t column = tile % across * Tile;
  return {(tile / (across * down) * x.height + row) * x.width + column, row, column};
}

/// A tile's rows lie together. The extra line keeps those of different tiles out of one set of the cache.
constexpr std::int64_t tile_stride(std::int64_t matrices, std::int64_t row) { return matrices * row + kLanes; }

// NOLINTBEGIN(modernize-avoid-c-arrays): a template argument would lose the attributes of Lanes.

/// Bᵀ·d.
template <class R, int Tile>
void spread(const typename R::Lanes (&d)[Tile + 2], typename R::Lanes (&to)[Tile + 2]) {
  if constexpr (Tile == 2) {
    to[0] = d[2] - d[0], to[1] = d[2] + d[1], to[2] = d[2] - d[1], to[3] = d[3] - d[1];
  } else {
    const auto even_a = d[4] - 2 * d[2], odd_a = d[3] - 2 * d[1];
    const auto even_b = d[4] - 0.5F * d[2], odd_b = d[3] - 0.5F * d[1];
    to[0] = d[0] + d[4] - 2.5F * d[2];
    to[1] = even_a + kA * odd_a, to[2] = even_a - kA * odd_a;
    to[3] = even_b + kB * odd_b, to[4] = even_b - kB * odd_b;
    to[5] = d[1] + d[5] - 2.5F * d[3];
  }
}

/// Aᵀ·m.
template <class R, int Tile>
void gather(const typename R::Lanes (&m)[Tile + 2], typename R::Lanes (&to)[Tile]) {
  if constexpr (Tile == 2) {
    to[0] = m[0] + m[1] + m[2], to[1] = m[1] - m[2] + m[3];
  } else {
    const auto even_a = m[1] + m[2], odd_a = kA * (m[1] - m[2]);
    const auto even_b = m[3] + m[4], odd_b = kB * (m[3] - m[4]);
    to[0] = m[0] + even_a + even_b;
    to[1] = odd_a + odd_b;
    to[2] = 0.5F * even_a + 2 * even_b;
    to[3] = m[5] + 0.5F * odd_a + 2 * odd_b;
  }
}

/// A·y, the adjoint of `gather`.
template <class R, int Tile>
void spread(const typename R::Lanes (&y)[Tile], typename R::Lanes (&to)[Tile + 2]) {
  if constexpr (Tile == 2) {
    to[0] = y[0], to[1] = y[0] + y[1], to[2] = y[0] - y[1], to[3] = y[1];
  } else {
    const auto even_a = y[0] + 0.5F * y[2], odd_a = kA * (y[1] + 0.5F * y[3]);
    const auto even_b = y[0] + 2 * y[2], odd_b = kB * (y[1] + 2 * y[3]);
    to[0] = y[0];
    to[1] = even_a + odd_a, to[2] = even_a - odd_a;
    to[3] = even_b + odd_b, to[4] = even_b - odd_b;
    to[5] = y[3];
  }
}

/// Spreads a tile along both axes, and writes a row of `to` for each matrix. An input's tile has a margin of one pixel,
/// and an output's has none.
template <class R, int Tile, int Margin>
void spread_tile(const Pictures& x, const Place& place, const float* zeros, Strided<float> to) {
  constexpr int kFrom = Tile + 2 * Margin;
  constexpr int kSide = Tile + 2;
  const std::int64_t channels = x.channels;
  const float* end = x.data + x.pixels() * channels;
  const float* patch[kFrom][kFrom];
  for (int i = 0; i < kFrom; ++i) {
    for (int j = 0; j < kFrom; ++j) {
      const std::int64_t row = place.row + i - Margin, column = place.column + j - Margin;
      const bool inside = row >= 0 && row < x.height && column >= 0 && column < x.width;
      const float* pixel = inside ? x.data + (place.pixel + (i - Margin) * x.width + j - Margin) * channels : zeros;
      // Lanes past the last channel reach no result, but must not be read from past the batch.
      if (inside && end - pixel < whole_lanes(channels))
        pixel = std::copy_n(pixel, channels, to[i * kSide + j]) - channels;
      patch[i][j] = pixel;
    }
  }
  for (std::int64_t c = 0; c < channels; c += R::kWidth) {
    typename R::Lanes columns[kFrom][kSide], line[kFrom], done[kSide];
#pragma GCC unroll 6
    for (int j = 0; j < kFrom; ++j) {
      for (int i = 0; i < kFrom; ++i) {
        line[i] = R::lanes(patch[i][j] + c);
        // The next tile's, which has left the cache by the time of a backward pass.
        if (j >= 2 * Margin) __builtin_prefetch(patch[i][j] + c + Tile * channels);
      }
      spread<R, Tile>(line, columns[j]);
    }
#pragma GCC unroll 6
    for (int i = 0; i < kSide; ++i) {
      for (int j = 0; j < kFrom; ++j) line[j] = columns[j][i];
      spread<R, Tile>(line, done);
      for (int j = 0; j < kSide; ++j) R::lanes(to[i * kSide + j] + c) = done[j];
    }
  }
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace flowcurve::winograd
