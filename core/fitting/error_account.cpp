#include "core/fitting/error_account.h"

#include <Eigen/Core>
#include <algorithm>

#include "core/base/batch_array.h"
#include "core/sampling/sampler.h"
#include "core/schedule/compile.h"

namespace flowcurve {

std::vector<double> measure_variation(const ModelPtr& model, std::uint64_t seed, const Watch& watch) {
  const std::int64_t count = std::clamp<std::int64_t>((1 << 16) / elements(model->card().shape), 2, 256);
  const Plan plan = compile({.nfe = kVariationBins, .steps = {Spacing::Uniform}}, model->source());
  const Trace trace = Sampler(model).trace(plan, make_inputs(model->card(), count, seed, {}, NoiseUse::Probing), watch);
  const auto velocity = [&](int k) -> Eigen::ArrayXf {
    return (array_of(trace.estimates[k]) - array_of(trace.states[k])) / static_cast<float>(1 - trace.levels[k]);
  };
  std::vector<double> variation;
  for (int k = 1; k < kVariationBins; ++k)
    variation.push_back(std::sqrt((velocity(k) - velocity(k - 1)).square().mean()) * kVariationBins);
  // The network is never called on clean data, so the last bin repeats the one before.
  variation.push_back(variation.back());
  return variation;
}

std::vector<AccountedStep> error_account(const std::vector<double>& variation, const Curve& pace, int nfe) {
  const double bin = 1.0 / static_cast<double>(variation.size());
  std::vector<AccountedStep> steps;
  for (int i = 0; i < nfe; ++i) {
    const double from = bezier(pace, static_cast<double>(i) / nfe);
    const double to = bezier(pace, static_cast<double>(i + 1) / nfe);
    double change = 0;
    for (int k = 0; k < std::ssize(variation); ++k)
      change += variation[k] * std::max(std::min(to, (k + 1) * bin) - std::max(from, k * bin), 0.0);
    steps.push_back({from, to - from, to > from ? change / (to - from) : 0, (to - from) * change / 2});
  }
  return steps;
}

}  // namespace flowcurve
