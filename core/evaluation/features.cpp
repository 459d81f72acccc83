#include "core/evaluation/features.h"

#include <ATen/ATen.h>

#include "core/base/locations.h"
#include "core/model/archive.h"
#include "core/model/device.h"
#include "core/model/probe.h"
#include "core/sampling/batch_runner.h"

namespace flowcurve {
namespace {
using at::Tensor;
/// From shown samples and their labels to [samples, n].
using Look = std::function<Tensor(const Tensor&, const Tensor&)>;

/// Few enough for a few hundred samples to estimate their covariance.
constexpr std::int64_t kProjected = 64;
/// The side of the pictures that the bundled network was trained on.
constexpr std::int64_t kPerceivedSide = 32;

Tensor shown(const Model& model, const Tensor& rows) {
  Shape shape = model.decoded_shape();
  shape.insert(shape.begin(), rows.size(0));
  const Card& card = model.card();
  if (card.view != View::Image) return rows.reshape(shape);
  return ((rows.reshape(shape) - card.low) * (255 / (card.high - card.low))).round_().clamp_(0, 255) / 127.5 - 1;
}

Tensor unlabelled(const Look& look, const Tensor& x) {
  return look(x, at::zeros({x.size(0)}, x.options().dtype(at::kLong)));
}

Tensor shown_noise(const Model& model, std::int64_t count) {
  return shown(model, probe_noise(count, model.decoded_shape(), model.network().device()));
}

/// The n of the look. Refuses a network that cannot take these samples.
std::int64_t checked_size(const Model& model, const Look& look, const std::filesystem::path& file) {
  return probe_rows(std::bind_front(unlabelled, look), shown_noise(model, 3), file).size(1);
}

Look script_look(const Model& model, const std::filesystem::path& file, bool may_take_labels) {
  const auto script = std::make_shared<Script>(file, model.network().device());
  const bool labelled = may_take_labels && script->accepts("forward", 2) &&
                        !(model.card().labels.empty() && script->accepts("forward", 1));
  if (!labelled && !script->accepts("forward", 1))
    throw FileError(file, may_take_labels ? "is not a scorer, which needs forward(x) or forward(x, label)"
                                          : "is not a feature network, which needs forward(x) and nothing more");
  // Labels are looked up on the host's terms: one that the scorer lacks would end the CUDA context.
  const auto route = std::make_shared<std::optional<Route>>(labelled ? std::optional(Route::Checked) : std::nullopt);
  return [script, labelled, route](const Tensor& x, const Tensor& labels) {
    const auto on_route = [&](Route tried) {
      return script->method("forward", tried)(labelled ? Tensors{x, labels} : Tensors{x});
    };
    // The first call is the trial at loading, before any other thread has the look.
    if (!*route) *route = agreeing_route(on_route, on_route(Route::Plain));
    const Tensor result = on_route(**route);
    if (result.dim() == 0 || result.size(0) != x.size(0))
      throw std::runtime_error("it does not return one row a sample");
    return result.reshape({x.size(0), -1});
  };
}

/// Sums the entries in `kProjected` groups under fixed random signs, which keeps distances on average.
Look projected(const Model& model, const Look& look) {
  const std::int64_t size = unlabelled(look, shown_noise(model, 1)).size(1);
  if (size <= kProjected) return look;
  const Tensor signs = probe_noise(1, {size}, model.network().device()).sign();
  return [=](const Tensor& x, const Tensor& labels) {
    const Tensor padded = at::constant_pad_nd(look(x, labels) * signs, {0, kProjected - 1 - (size - 1) % kProjected});
    return padded.view({x.size(0), -1, kProjected}).sum(1);
  };
}

Look feature_look(const Model& model, const std::string& name) {
  if (name == "values") return projected(model, [](const Tensor& x, const Tensor& /*labels*/) { return x.flatten(1); });
  if (name != "perceptual") return script_look(model, name, false);
  const Look perceive = script_look(model, bundled_model(name), false);
  return projected(model, [=](const Tensor& x, const Tensor& labels) {
    return perceive(at::adaptive_avg_pool2d(x, {kPerceivedSide, kPerceivedSide}), labels);
  });
}

Scorer in_batches(const ModelPtr& model, const Look& look, const std::string& name) {
  const auto work = [model, look](const Tensors& in) { return Tensors{look(shown(*model, in[0]), in[1])}; };
  const std::int64_t largest = std::max<std::int64_t>((1 << 22) / elements(model->decoded_shape()), 1);
  const auto runner = std::make_shared<BatchRunner>(model->network(), work, largest);
  return [model, runner, name](const Batch& samples, const std::vector<std::int64_t>& labels) {
    const DeviceScope scope(model->network().device());
    const Tensor rows = (*runner)({view_of(samples), at::tensor(labels)})[0];
    if (!rows.isfinite().all().item<bool>()) throw FileError(name, "returned a value that is not finite");
    return to_batch(rows, {rows.size(1)});
  };
}

}  // namespace

Batch decoded(const Model& model, const Batch& samples) {
  const Network& network = model.network();
  if (!network.script().has("decode")) return samples;
  const DeviceScope scope(network.device());
  BatchRunner runner(network, [&](const Tensors& in) { return Tensors{network.decode(in[0])}; });
  return to_batch(runner({view_of(samples)})[0], model.decoded_shape());
}

Features load_features(const ModelPtr& model, const std::string& name) {
  const DeviceScope scope(model->network().device());
  const Shape& shape = model->decoded_shape();
  const bool pictures = model->card().view == View::Image && (shape[0] == 1 || shape[0] == 3);
  if (name == "perceptual" && !pictures) refuse("the features \"perceptual\" need grey or colour pictures");
  const std::string chosen = name != "auto" ? name : pictures ? "perceptual" : "values";
  const Look look = feature_look(*model, chosen);
  const std::int64_t size = checked_size(*model, look, chosen);
  if (size > kMaxFeatures) throw FileError(chosen, text("gives ", size, " features; the limit is ", kMaxFeatures));
  return {std::filesystem::path(chosen).filename().string(), chosen == "perceptual" || chosen == "values", size,
          [run = in_batches(model, look, chosen)](const Batch& samples) {
            return run(samples, std::vector<std::int64_t>(samples.count()));
          }};
}

Scorer load_scorer(const ModelPtr& model, const std::filesystem::path& file) {
  const DeviceScope scope(model->network().device());
  const Look look = script_look(*model, file, true);
  if (const std::int64_t size = checked_size(*model, look, file); size != 1)
    throw FileError(file, text("is not a scorer: it gives ", size, " numbers a sample, not one"));
  return in_batches(model, look, file.string());
}

}  // namespace flowcurve
