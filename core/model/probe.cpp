#include "core/model/probe.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <torch/csrc/autograd/autograd.h>

#include "core/model/archive.h"
#include "core/model/device.h"
#include "core/model/size_recorder.h"
#include "core/model/tensor_census.h"

namespace flowcurve {
namespace {
using at::Tensor;

/// Two samples, two times, and the card's two outermost labels, to be combined at will.
class Trial {
 public:
  explicit Trial(const Network& network)
      : network_(network), x_(probe_noise(2, network.card().shape, network.device())) {
    const Card& card = network.card();
    const Source source(card.convention);
    const auto time_at = [&](double share) {
      return static_cast<float>(source.network_time(std::lerp(source.first_level(), source.last_level(), share)));
    };
    t_ = at::tensor({time_at(0.3), time_at(0.7)}).to(network.device());
    const std::int64_t last = std::max<std::int64_t>(std::ssize(card.labels) - 1, 0);
    labels_ = at::tensor({last, card.null_label.value_or(0)}, at::kLong).to(network.device());
  }

  /// Row i is sample `samples[i]` at time `times[i]`.
  Tensor operator()(const Shape& samples, const Shape& times, Route route = Route::Checked) const {
    return network_(pick(x_, samples), pick(t_, times), {pick(labels_, samples)}, route);
  }
  [[nodiscard]] Tensors arguments() const { return {x_.clone(), t_.clone(), labels_}; }

 private:
  static Tensor pick(const Tensor& rows, const Shape& which) {
    return rows.index_select(0, at::tensor(which).to(rows.device()));
  }

  const Network& network_;
  Tensor x_;
  Tensor t_;
  Tensor labels_;
};

/// What went wrong, if anything did.
std::optional<std::string> failure(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const std::exception& error) {
    if (is_out_of_memory(error)) throw std::runtime_error("out of memory: " + brief(error));
    return brief(error);
  }
}

void check_signature(const Network& network) {
  const bool labelled = !network.card().labels.empty();
  if (network.script().accepts("forward", labelled ? 3 : 2)) return;
  if (labelled && network.script().accepts("forward", 2)) refuse("the card has labels, but the network takes none");
  if (network.script().accepts("forward", 3)) refuse("the network takes a label, but the card has no \"labels\"");
  refuse("a model needs forward(x, t) or forward(x, t, label), and this file has neither");
}

/// What the checks below go by. Every sample here delays the first preview.
struct Outputs {
  Tensor alone;  ///< Sample 0 at time 0.
  Tensor mixed;  ///< Another sample at time 1, and then sample 0 at each time.
  /// The graph indexes or reduces over the batch, as one does that picks an expert by t[0]. No trial values need show
  /// it.
  bool reads_across_batch = false;
};

Tensor mixed_batch(const Trial& trial, Route route) { return trial({1, 0, 0}, {1, 0, 1}, route); }

Outputs run_trials(const Trial& trial, bool fixed_batch) {
  SizeRecorder recorder;
  Outputs outputs{.alone = trial({0}, {0})};
  const std::vector<double> alone_sizes = recorder.take_sizes();
  outputs.mixed = mixed_batch(trial, Route::Checked);
  const std::vector<double> mixed_sizes = recorder.take_sizes();
  const auto is_fractional = [](double size) { return size != std::floor(size); };
  outputs.reads_across_batch =
      std::ranges::any_of(mixed_sizes, is_fractional) || (!fixed_batch && mixed_sizes != alone_sizes);
  return outputs;
}

/// Sets the batch size under which the network runs. Returns the first failure if there is none.
std::optional<std::string> find_batch(Network& network, const Trial& trial, Outputs& outputs) {
  const auto runs_at = [&](std::int64_t batch) {
    network.habits.batch = batch;
    return failure([&] { outputs = run_trials(trial, batch > 0); });
  };
  const std::int64_t declared =
      network.card().batch > 0 ? network.card().batch : network.script().get_fixed_batch_size();
  auto first = runs_at(declared);
  if (!first || declared > 0) return first;
  const std::int64_t largest = std::clamp<std::int64_t>((1 << 22) / elements(network.card().shape), 16, kMaxFixedBatch);
  for (std::int64_t batch = 1; batch <= largest; batch += batch < 16 ? 1 : batch) {
    if (!runs_at(batch)) return std::nullopt;
  }
  return first;
}

}  // namespace

double get_rounding_tolerance(at::Device device) { return device.is_cuda() ? 1e-2 : 1e-3; }

Tensor probe_noise(std::int64_t count, const Shape& shape, at::Device device) {
  Shape sizes = shape;
  sizes.insert(sizes.begin(), count);
  return at::randn(sizes, at::detail::createCPUGenerator(1)).to(device);
}

Tensor probe_rows(const std::function<Tensor(const Tensor&)>& run, const Tensor& three,
                  const std::filesystem::path& file) {
  try {
    Tensor rows = run(three);
    if (!(relative_error(run(three.narrow(0, 1, 2)), rows.narrow(0, 1, 2)) < 1e-2))
      throw std::runtime_error("its results are not finite, or change from batch to batch");
    return rows;
  } catch (const std::exception& error) {
    throw FileError(file, text("cannot take samples of shape ", describe(three.sizes().slice(1)), ": ", brief(error)));
  }
}

Route agreeing_route(const std::function<Tensor(Route)>& run, const Tensor& plain) {
  bool agrees = false;
  failure([&] { agrees = relative_error(run(Route::Fused), plain) < get_rounding_tolerance(plain.device()); });
  return agrees ? Route::Fused : Route::Plain;
}

std::vector<std::string> probe(Network& network) {
  check_signature(network);
  const Card& card = network.card();
  const Source source(card.convention);
  const Trial trial(network);
  Habits& habits = network.habits;
  Outputs outputs;
  if (const auto cause = find_batch(network, trial, outputs)) {
    habits.long_time = true;
    if (find_batch(network, trial, outputs))
      refuse("the network does not run on its card's shape ", describe(card.shape),
             card.labels.empty() ? "" : " and labels", ": ", *cause);
    if (!source.takes_integer_time())
      refuse("the network takes t as integers only, so its card's \"time\" needs \"integer\": true");
  }

  auto& [alone, mixed, reads_across_batch] = outputs;
  if (!mixed.isfinite().all().item<bool>())
    refuse("the network returns values that are not finite; check the card's path and time");
  const auto repeats = [&](const Tensor& again) { return relative_error(again, outputs.alone[0]) < 1e-5; };
  if (!repeats(mixed[1]) && !repeats(trial({0}, {0})[0]))
    refuse(
        "the network is not repeatable: the same input gave two results. It must keep nothing from one call to the "
        "next; if it was exported with dropout on, call eval() and export it again");
  const bool depends_on_batch = !(relative_error(mixed[1], alone[0]) < get_rounding_tolerance(network.device()));
  if (depends_on_batch && habits.batch > 0)
    refuse("the network's result for a sample depends on the others in its batch; call eval() and export it again");
  if (depends_on_batch || reads_across_batch) {
    habits.batch = std::max<std::int64_t>(habits.batch, 1);
    habits.one_sample_per_call = true;
    mixed = mixed_batch(trial, Route::Checked);
  }
  if (relative_error(mixed[1], mixed[2]) < 1e-6)
    refuse(
        "the network ignores its time. Tracing freezes t.item(), float(t) and int(t); keep t a tensor and export it "
        "again");

  habits.route = agreeing_route(std::bind_front(mixed_batch, std::cref(trial)), mixed);

  std::vector<std::string> notes;
  if (habits.one_sample_per_call)
    notes.emplace_back("The network reads across its batch, as t[0] does, so it runs a sample at a time.");
  else if (habits.batch > 0)
    notes.push_back(text("The network takes batches of ", habits.batch, " only, so it runs in padded chunks."));
  if (network.script().stored_in_half())
    notes.emplace_back("The weights are stored in half precision and run in float32.");
  if (source.skips_pure_noise())
    notes.push_back(text(
        "The model's first time is pure noise, so sampling starts at t = ", source.time(source.first_level()), "."));
  if (habits.route == Route::Plain)
    notes.emplace_back("The fused operators do not reproduce this network, so it runs as written.");
  return notes;
}

Shape probe_decoder(Network& network) {
  const Tensor x = probe_noise(2, network.card().shape, network.device());
  const auto on_route = [&](Route route) {
    network.habits.decode_route = route;
    return network.decode(x);
  };
  Tensor plain;
  if (const auto cause = failure([&] { plain = on_route(Route::Plain); })) refuse("its decode method fails: ", *cause);
  if (plain.dim() < 2 || plain.size(0) != 2)
    refuse("its decode method returns the shape ", describe(plain.sizes()), " for 2 samples");
  network.habits.decode_route = agreeing_route(on_route, plain);
  Shape shape = plain.sizes().slice(1).vec();
  if (network.card().view == View::Image && shape.size() != 3)
    refuse("the view \"image\" needs samples of shape [C, H, W], not ", describe(shape));
  return shape;
}

Gradients probe_gradients(const Network& network) {
  const DeviceScope scope(network.device());
  const at::AutoGradMode with_gradients(true);
  const Tensors arguments = Trial(network).arguments();
  const Tensors leaves{arguments[0].requires_grad_(), arguments[1].requires_grad_()};
  Gradients found;
  failure([&] {
    const TensorCensus census;
    Tensor output = network(leaves[0], leaves[1], {arguments[2]}, network.route());
    const Tensors gradients =
        torch::autograd::grad({output}, leaves, {output.detach()}, true, false, /*allow_unused=*/true);
    const auto flows = [](const Tensor& g) {
      return g.defined() && g.isfinite().all().item<bool>() && g.ne(0).any().item<bool>();
    };
    found.in_state = flows(gradients[0]);
    found.in_time = flows(gradients[1]);
    // What comes free is the activations alone; what was taken includes caches that filled on first use.
    const std::int64_t held = census.bytes_held();
    output.reset();
    found.bytes_per_call = (held - census.bytes_held()) / std::max<std::int64_t>(network.habits.batch, 2);
  });
  return found;
}

}  // namespace flowcurve
