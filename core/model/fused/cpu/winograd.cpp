#include <array>

#include "core/model/fused/cpu/winograd_tiles.h"

namespace flowcurve {
namespace {
using namespace winograd;

/// Tiles that are transformed together: enough to pay for reading the weights, and few enough to stay in the cache.
constexpr std::int64_t kBlockTiles = 36;

// NOLINTBEGIN(modernize-avoid-c-arrays): a template argument would lose the attributes of Lanes.

/// Writes up to one register of channels of the output, from `channel` on.
template <class R, int Tile>
void transform_output(const ProductProblem& p, const Place& place, Strided<const float> from, std::int64_t channel) {
  constexpr int kSide = Tile + 2;
  const std::int64_t count = std::min<std::int64_t>(R::kWidth, p.weights.outputs - channel);
  typename R::Lanes columns[kSide][Tile], line[kSide], done[Tile];
#pragma GCC unroll 6
  for (int j = 0; j < kSide; ++j) {
    for (int i = 0; i < kSide; ++i) line[i] = R::lanes(from[i * kSide + j]);
    gather<R, Tile>(line, columns[j]);
  }
#pragma GCC unroll 4
  for (int i = 0; i < Tile; ++i) {
    for (int j = 0; j < kSide; ++j) line[j] = columns[j][i];
    gather<R, Tile>(line, done);
#pragma GCC unroll 4
    for (int j = 0; j < Tile; ++j) {
      if (place.row + i >= p.x.height || place.column + j >= p.x.width) continue;
      const std::int64_t at = (place.pixel + i * p.x.width + j) * p.weights.outputs + channel;
      if (count == R::kWidth) {
        if (p.bias) done[j] += R::lanes(p.bias + channel);
        R::lanes(p.y + at) = p.residual ? done[j] + R::lanes(p.residual + at) : done[j];
      } else {
        const auto part = done[j];
        for (int c = 0; c < count; ++c)
          p.y[at + c] = part[c] + (p.bias ? p.bias[channel + c] : 0) + (p.residual ? p.residual[at + c] : 0);
      }
    }
  }
}

// NOLINTEND(modernize-avoid-c-arrays)

struct Range {
  std::int64_t begin;
  std::int64_t end;
};

Range share_of(std::int64_t total, std::int64_t part, std::int64_t parts) {
  return {total * part / parts, total * (part + 1) / parts};
}

template <class R, int Tile>
void run_tiles(const ProductProblem& p, Range tiles, Range panels) {
  const Panels& weights = p.weights;
  const std::int64_t count = tiles.end - tiles.begin;
  const std::int64_t depth = whole_lanes(weights.inputs);
  const std::int64_t width = whole_lanes(weights.width(0));
  const std::int64_t input_stride = tile_stride(weights.matrices, depth);
  const std::int64_t output_stride = tile_stride(weights.matrices, width);
  float* zeros = scratch(depth + count * (input_stride + output_stride));
  std::fill_n(zeros, depth, 0.0F);
  const Strided inputs{zeros + depth, input_stride};
  const Strided outputs{inputs[count], output_stride};

  std::array<Place, kBlockTiles> places{};
  for (std::int64_t i = 0; i < count; ++i) {
    places[i] = place_of<Tile>(p.x, tiles.begin + i);
    spread_tile<R, Tile, 1>(p.x, places[i], zeros, {inputs[i], depth});
  }
  for (std::int64_t panel = panels.begin; panel < panels.end; ++panel) {
    const ProductShape shape{count, weights.inputs, weights.width(panel)};
    const std::int64_t first = weights.first(panel);
    const auto part = weights.part(panel);
    for (std::int64_t m = 0; m < weights.matrices; ++m)
      multiply(shape, inputs.from(0, m * depth), part.from(m * weights.inputs), outputs.from(0, m * width));
    for (std::int64_t i = 0; i < count; ++i) {
      for (std::int64_t c = 0; c < shape.columns; c += R::kWidth)
        transform_output<R, Tile>(p, places[i], {outputs[i] + c, width}, first + c);
    }
  }
}

void run_block(const ProductProblem& p, int tile, Range tiles, Range panels) {
  on_widest([=]<class R>(R /*registers*/) {
    tile == 2 ? run_tiles<R, 2>(p, tiles, panels) : run_tiles<R, 4>(p, tiles, panels);
  });
}

}  // namespace

void winograd_cpu(const ProductProblem& p, int tile) {
  const std::int64_t tiles = tile_count(p.x, tile);
  const std::int64_t blocks = divide_up(tiles, kBlockTiles);
  // Threads that would get no block share one by its panels.
  const std::int64_t splits = std::min(divide_up(free_threads(), blocks), p.weights.count());
  share_out(blocks * splits, [&](std::int64_t task) {
    run_block(p, tile, share_of(tiles, task / splits, blocks), share_of(p.weights.count(), task % splits, splits));
  });
}

}  // namespace flowcurve
