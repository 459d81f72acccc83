#include "core/training/distance.h"

#include <ATen/ATen.h>

#include "core/base/arithmetic.h"
#include "core/base/locations.h"
#include "core/model/device.h"
#include "core/model/probe.h"
#include "core/sampling/batch_runner.h"
#include "core/training/metric.h"

namespace flowcurve {
namespace {
using at::Tensor;
using Measure = Metric::Measure;
using Embedding = std::function<Tensor(const Tensor&)>;

/// The bundled network halves a picture three times.
constexpr std::int64_t kSmallestSide = 16;

Measure sum_of_squares(const Tensor& residual) { return {at::linalg_vecdot(residual, residual), residual}; }

Measure mean_squared_error(const Tensor& x, const Tensor& target) {
  return sum_of_squares((x - target).flatten(1) / std::sqrt(x[0].numel()));
}

/// The mean squared distance from each point to the other cloud's nearest, summed over both directions.
Measure chamfer(const Tensor& x, const Tensor& target) {
  const Tensor fixed = x.detach();
  const Tensor apart =
      at::baddbmm(fixed.square().sum(2, true) + target.square().sum(2).unsqueeze(1), fixed, target.mT(), 1, -2);
  const auto nearest = [&](const Tensor& cloud, int along) {
    return cloud.gather(1, apart.argmin(along).unsqueeze(2).expand_as(x));
  };
  return sum_of_squares(at::cat({x - nearest(target, 2), nearest(x, 1) - target}, 1).flatten(1) / std::sqrt(x.size(1)));
}

/// One less the mean intersection over union of the teacher's boxes and the same rows of the sample.
Measure box_overlap(const Card& card, const Tensor& x, const Tensor& target) {
  const auto corners = [&](const Tensor& rows) {
    const Tensor box = (rows.narrow(2, 0, 4) - card.low) / (card.high - card.low);
    const Tensor half = box.narrow(2, 2, 2).clamp_min(1e-3) / 2;
    return std::pair(box.narrow(2, 0, 2) - half, box.narrow(2, 0, 2) + half);
  };
  const auto area = [](const Tensor& size) { return size.select(2, 0) * size.select(2, 1); };
  const auto [low, high] = corners(x);
  const auto [target_low, target_high] = corners(target);
  const Tensor shared = area((at::minimum(high, target_high) - at::maximum(low, target_low)).clamp_min(0));
  const Tensor overlap = shared / (area(high - low) + area(target_high - target_low) - shared);
  const Tensor real = target.slice(2, 4).argmax(2).ne(target.size(2) - 5).to(at::kFloat);
  const Tensor distance = ((1 - overlap) * real).sum(1) / real.sum(1).clamp_min(1);
  // Not a sum of squares, so the curvature is that of the boxes' squared error, scaled to the same value.
  const Tensor error = ((x - target).narrow(2, 0, 4) * real.unsqueeze(2)).flatten(1);
  const Tensor scale = (distance.clamp_min(0) / (error.square().sum(1) + 1e-12)).sqrt().detach();
  return {distance, error * scale.unsqueeze(1)};
}

/// Maps the card's range to the network's, enlarges tiny pictures, and takes odd channels as grey pictures.
Tensor perceive(const Embedding& embed, const Card& card, Tensor images) {
  const std::int64_t count = images.size(0);
  if (card.low != -1 || card.high != 1) images = (images - card.low) * (2 / (card.high - card.low)) - 1;
  if (const auto side = std::min(images.size(2), images.size(3)); side < kSmallestSide) {
    const std::int64_t factor = divide_up(kSmallestSide, side);
    images = at::upsample_nearest2d(images, {images.size(2) * factor, images.size(3) * factor});
  }
  const std::int64_t channels = images.size(1);
  if (channels == 1 || channels == 3) return embed(images);
  return embed(images.flatten(0, 1).unsqueeze(1)).reshape({count, -1}) / std::sqrt(channels);
}

Metric::Rule embedding_rule(const Model& model, const std::filesystem::path& file, bool bundled) {
  const auto script = std::make_shared<Script>(file, model.network().device());
  if (!script->accepts("forward", 1))
    throw FileError(file, "is not a distance, which needs forward(x) and nothing more");
  const auto on_route = [script, bundled, &card = model.card()](Route route, const Tensor& x) {
    const Embedding embed = [&](const Tensor& y) {
      return script->method("forward", route)({y}).reshape({y.size(0), -1});
    };
    return bundled ? perceive(embed, card, x) : embed(x);
  };
  const Tensor x = probe_noise(3, model.decoded_shape(), script->device());
  const Tensor plain = probe_rows(std::bind_front(on_route, Route::Plain), x, file);
  const Route route = agreeing_route([&](Route tried) { return on_route(tried, x); }, plain);
  return [=](const Tensor& sample, const Tensor& target) {
    return sum_of_squares(on_route(route, sample) - on_route(route, target));
  };
}

Metric::Rule rule_named(const Model& model, const std::string& name) {
  const auto needs = [&](View view) {
    if (model.card().view != view)
      refuse("the distance ", name, " needs the view \"", kViews.of(view), "\", and ", model.card().name, " has \"",
             kViews.of(model.card().view), '"');
  };
  if (name == "mse") return mean_squared_error;
  if (name == "chamfer") return needs(View::Points), chamfer;
  if (name == "iou") return needs(View::Layout), std::bind_front(box_overlap, model.card());
  if (name == "perceptual") return needs(View::Image), embedding_rule(model, bundled_model(name), true);
  return embedding_rule(model, name, false);
}

}  // namespace

Distance::Distance(ModelPtr model, const std::string& name) : model_(std::move(model)) {
  constexpr Names<View, 4> kUsual{{"perceptual", "mse", "chamfer", "iou"}};
  const Network& network = model_->network();
  const DeviceScope scope(network.device());
  const std::string chosen = name == "auto" ? kUsual.of(model_->card().view) : name;
  name_ = std::filesystem::path(chosen).filename().string();
  const Metric::Rule rule = rule_named(*model_, chosen);
  const Tensor x = probe_noise(2, model_->decoded_shape(), network.device());
  metric_ = std::make_unique<Metric>(network, rule, rule(x, x).residual.size(1));
}

Distance::~Distance() = default;

std::vector<double> Distance::between(const Batch& samples, const Batch& targets) const {
  if (samples.shape != targets.shape || samples.count() != targets.count())
    throw std::invalid_argument("a distance needs as many targets as samples");
  const DeviceScope scope(model_->network().device());
  BatchRunner runner(model_->network(), [&](const Tensors& in) { return Tensors{(*metric_)(in[0], in[1]).distance}; });
  const Batch distances = to_batch(runner({view_of(samples), view_of(targets)})[0], {});
  return {distances.values.begin(), distances.values.end()};
}

}  // namespace flowcurve
