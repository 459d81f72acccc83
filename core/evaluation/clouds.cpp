#include "core/evaluation/clouds.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/ones_like.h>

#include <algorithm>
#include <cmath>

#include "core/model/device.h"
#include "core/sampling/batch_runner.h"

namespace flowcurve {
namespace {
using at::Tensor;

constexpr int kGrid = 28;

/// Counts each point at its nearest node.
void count_cells(const Card& card, const Batch& clouds, std::vector<double>& cells) {
  cells.resize(kGrid * kGrid * kGrid);
  for (std::size_t point = 0; point < clouds.values.size(); point += 3) {
    std::int64_t cell = 0;
    for (const float value : std::span(clouds.values).subspan(point, 3))
      cell =
          cell * kGrid + std::lround(std::clamp((value - card.low) / (card.high - card.low), 0.0, 1.0) * (kGrid - 1));
    ++cells[cell];
  }
}

/// From one cloud [points, 3] to each of the others: the mean squared distance to the nearest point, summed both ways.
Tensor chamfer_to_each(const Tensor& cloud, const Tensor& others) {
  // |p − q|² as one product, of (p, |p|², 1) and (−2q, 1, |q|²).
  const Tensor own = cloud.square().sum(1, true);
  const Tensor theirs = others.square().sum(2, true);
  const Tensor left = at::cat({others, theirs, at::ones_like(theirs)}, 2);
  const Tensor right = at::cat({cloud.mul(-2), at::ones_like(own), own}, 1).t();
  const std::int64_t budget = cloud.is_cuda() ? 1 << 26 : 1 << 18;
  Tensors parts;
  for (const Tensor& part : left.split(std::max<std::int64_t>(budget / (cloud.size(0) * others.size(1)), 1))) {
    const Tensor apart = part.matmul(right);
    parts.push_back(apart.amin(1).mean(1).add(apart.amin(2).mean(1)));
  }
  return at::cat(parts).clamp_min(0);
}

}  // namespace

CloudMatch::CloudMatch(ModelPtr model, std::shared_ptr<const Batch> reference)
    : model_(std::move(model)),
      reference_(std::move(reference)),
      nearest_(reference_->count(), INFINITY),
      matched_(reference_->count()) {}

void CloudMatch::add(const Batch& clouds, const Watch& watch) {
  const at::Device device = model_->network().device();
  const DeviceScope scope(device);
  const Tensor reference = view_of(*reference_).to(device).view({reference_->count(), -1, 3});
  Tensors rows;
  for (const Tensor& cloud : view_of(clouds).to(device).view({clouds.count(), -1, 3}).unbind()) {
    watch.check();
    rows.push_back(chamfer_to_each(cloud, reference));
  }
  const Batch distances = to_batch(at::cat(rows), {reference_->count()});
  for (std::int64_t i = 0; i < distances.count(); ++i) {
    const std::span<const float> row = distances[i];
    matched_[std::ranges::min_element(row) - row.begin()] = true;
    std::ranges::transform(row, nearest_, nearest_.begin(), std::ranges::min);
  }
  count_cells(model_->card(), clouds, cells_);
}

double CloudMatch::minimum_matching_distance() const {
  return std::accumulate(nearest_.begin(), nearest_.end(), 0.0) / static_cast<double>(nearest_.size());
}

double CloudMatch::coverage() const {
  return static_cast<double>(std::count(matched_.begin(), matched_.end(), true)) / static_cast<double>(matched_.size());
}

double CloudMatch::divergence() const {
  std::vector<double> theirs;
  count_cells(model_->card(), *reference_, theirs);
  const double own_total = std::reduce(cells_.begin(), cells_.end());
  const double their_total = std::reduce(theirs.begin(), theirs.end());
  double bits = 0;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    const double p = cells_[i] / own_total;
    const double q = theirs[i] / their_total;
    for (const double share : {p, q}) bits += share > 0 ? share * std::log2(2 * share / (p + q)) / 2 : 0;
  }
  return bits;
}

}  // namespace flowcurve
