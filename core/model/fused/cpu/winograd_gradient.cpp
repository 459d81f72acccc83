#include "core/model/fused/cpu/winograd_tiles.h"

namespace flowcurve {
namespace {
using namespace winograd;

/// Tiles that are summed together: enough to pay for reading and writing the sums.
constexpr std::int64_t kBlockTiles = 32;

template <int Tile>
void spread_pair(const Pictures& x, const Pictures& dy, std::int64_t tile, const float* zeros, Strided<float> inputs,
                 Strided<float> outputs) {
  on_widest([=]<class R>(R /*registers*/) {
    const Place place = place_of<Tile>(x, tile);
    spread_tile<R, Tile, 1>(x, place, zeros, inputs);
    spread_tile<R, Tile, 0>(dy, place, zeros, outputs);
  });
}

}  // namespace

void winograd_gradient_cpu(const Pictures& x, const Pictures& dy, int tile, float* sums) {
  const std::int64_t matrices = matrix_count(tile), depth = whole_lanes(x.channels), width = whole_lanes(dy.channels);
  const std::int64_t input_stride = tile_stride(matrices, depth), output_stride = tile_stride(matrices, width);
  const std::int64_t longest = std::max(depth, width);
  float* zeros = scratch(longest + kBlockTiles * (input_stride + output_stride));
  std::fill_n(zeros, longest, 0.0F);
  const Strided inputs{zeros + longest, input_stride};
  const Strided outputs{inputs[kBlockTiles], output_stride};

  const std::int64_t tiles = tile_count(x, tile);
  for (std::int64_t first = 0; first < tiles; first += kBlockTiles) {
    const std::int64_t count = std::min(kBlockTiles, tiles - first);
    share_out(count, [&](std::int64_t i) {
      (tile == 2 ? spread_pair<2> : spread_pair<4>)(x, dy, first + i, zeros, {inputs[i], depth}, {outputs[i], width});
    });
    share_out(matrices, [&](std::int64_t m) {
      add_turned_product({x.channels, count, dy.channels}, inputs.from(0, m * depth), outputs.from(0, m * width),
                         {sums + m * gradient_stride(depth, width), width});
    });
  }
}

}  // namespace flowcurve
