#include "core/sampling/sampler.h"

#include <ATen/ATen.h>

#include <list>

#include "core/model/device.h"
#include "core/sampling/batch_runner.h"
#include "core/sampling/execute.h"

namespace flowcurve {
namespace {
using at::Tensor;

/// Enough for a drag with its partial and full previews, and a comparison or two.
constexpr std::size_t kKeptRunners = 6;
/// Terms are kept for the next plan up to this many values.
constexpr std::int64_t kKeptValues = 1 << 25;

Tensor pixels_of(const Network& network, const Tensor& samples) {
  const Card& card = network.card();
  const Tensor images = network.decode(samples);
  const Tensor colours = images.size(1) >= 3 ? images.narrow(1, 0, 3) : images.narrow(1, 0, 1).expand({-1, 3, -1, -1});
  const double gain = 255 / (card.high - card.low);
  return colours.permute({0, 2, 3, 1}).mul(gain).add_(0.5 - card.low * gain).clamp_(0, 255).to(at::kByte);
}

Pixels to_host_pixels(const Tensor& pixels) {
  const Tensor host = to_host(pixels);
  return {host.sizes().slice(1).vec(), {host.data_ptr<std::uint8_t>(), host.data_ptr<std::uint8_t>() + host.numel()}};
}

bool is_finite(const Batch& batch) { return std::isfinite(view_of(batch).sum().item<float>()); }

/// All that is fixed in one captured graph.
struct Job {
  int calls;
  int reused;
  std::int64_t count;
  bool guided;
  bool pixels;
  bool terms;
  Route route;
  bool operator==(const Job&) const = default;
};

}  // namespace

class Sampler::Engine {
 public:
  Engine(ModelPtr model, Precision precision)
      : model_(std::move(model)), network_(model_->network()), precision_(precision) {}

  [[nodiscard]] const Model& model() const { return *model_; }
  [[nodiscard]] int captures() const { return captures_; }

  /// `see_terms`, if given, gets the program and the terms of each part of the inputs in turn.
  Preview run(const Plan& plan, const Inputs& inputs, const Watch& watch, bool pixels,
              const std::function<void(const Program&, const Tensor&)>& see_terms = {}) {
    validate(plan);
    const DeviceScope scope(network_.device());
    stop_ = watch.stop;
    const Program program = lower(plan, model_->source());
    const std::int64_t values = elements(inputs.noise.shape) * (plan.calls() + 1);
    const std::int64_t part = std::clamp<std::int64_t>(kKeptValues / values, 1, model_->on_gpu() ? 1024 : 64);
    const bool whole = inputs.count() <= part;
    Job job{plan.calls(),    0, std::min(part, inputs.count()), inputs.guidance != 1, pixels, whole || see_terms,
            network_.route()};
    // The first picture does not wait for the choice of precision.
    const bool chosen = network_.preview_route != Route::Checked;
    if (precision_ == Precision::Preview && (chosen || terms_.defined())) job.route = preview_route(network_, inputs);

    Preview result;
    for (std::int64_t first = 0; first < inputs.count(); first += part) {
      const std::int64_t end = std::min(first + part, inputs.count());
      const Preview made = whole ? run_part(job, program, inputs) : run_part(job, program, inputs.slice(first, end));
      result.samples.append(made.samples);
      result.pixels.append(made.pixels);
      if (see_terms) see_terms(program, terms_);
      watch.report(static_cast<double>(end) / static_cast<double>(inputs.count()));
    }
    return result;
  }

 private:
  Preview run_part(Job job, const Program& program, const Inputs& inputs) {
    if (!terms_.defined() || inputs != inputs_) {
      terms_ = view_of(inputs.noise).unsqueeze(1).to(network_.device(), at::kFloat, false, /*copy=*/true);
      condition_ = condition_of(inputs);
      for (Tensor& part : condition_) part = part.to(network_.device());
      inputs_ = inputs;
      program_ = {};
    }
    job.reused = common_calls(program, program_);
    // Each number of reused calls is another graph, and only the first call is ever reused for long.
    if (model_->on_gpu()) job.reused = std::min(job.reused, 1);
    if (job.route != route_) job.reused = 0;

    BatchRunner& runner = runner_for(job);
    const int captured = runner.captures();
    const Tensors outputs = runner(
        {terms_.narrow(1, 0, job.reused + 1), table_of(program.table(), inputs.count()), condition_[0], condition_[1]});
    captures_ += runner.captures() - captured;
    Preview result{to_batch(outputs[0], inputs.noise.shape), job.pixels ? to_host_pixels(outputs[1]) : Pixels()};
    const bool finite = is_finite(result.samples);
    // Calls that went wrong are not reused, or the next plan would inherit the fault.
    if (job.terms && finite) {
      terms_ = outputs.back();
      program_ = program;
      route_ = job.route;
    }
    if (finite) return result;
    if (job.route != Route::Half) throw NotFinite("the model's samples are not finite under this schedule");
    job.route = Route::Fused;
    return run_part(job, program, inputs);
  }

  BatchRunner& runner_for(const Job& job) {
    const auto found = std::ranges::find(runners_, job, &std::pair<Job, BatchRunner>::first);
    if (found != runners_.end()) {
      runners_.splice(runners_.begin(), runners_, found);
    } else {
      if (runners_.size() == kKeptRunners) runners_.pop_back();
      runners_.emplace_front(job, BatchRunner(network_, std::bind_front(&Engine::work, this, job)));
    }
    return runners_.front().second;
  }

  [[nodiscard]] Tensors work(const Job& job, const Tensors& in) const {
    const Condition condition = make_condition(in[2], in[3], job.guided);
    const Execution done = execute(in[0], in[1], job.calls, [&](int /*k*/, const Tensor& x, const Tensor& t) {
      // A GPU is done before a stop could matter, and a stop during a capture would forfeit the graph.
      if (x.is_cpu()) Watch{stop_}.check();
      return network_(x, t, condition, job.route);
    });
    Tensors outputs{done.sample};
    if (job.pixels) outputs.push_back(pixels_of(network_, done.sample));
    if (job.terms) outputs.push_back(done.terms);
    return outputs;
  }

  ModelPtr model_;
  const Network& network_;
  Precision precision_;
  std::stop_token stop_;
  std::list<std::pair<Job, BatchRunner>> runners_;
  int captures_ = 0;

  // The last run, on the device.
  Inputs inputs_;
  Tensors condition_;
  Tensor terms_;
  Program program_;
  Route route_ = Route::Plain;
};

Sampler::Sampler(ModelPtr model, Precision precision)
    : engine_(std::make_unique<Engine>(std::move(model), precision)) {}
Sampler::~Sampler() = default;

int Sampler::captures() const { return engine_->captures(); }

Batch Sampler::run(const Plan& plan, const Inputs& inputs, const Watch& watch) {
  return engine_->run(plan, inputs, watch, false).samples;
}

Batch Sampler::denoise(double level, const Inputs& states, const Watch& watch) {
  const Plan one_call{{engine_->model().source().usable(level)}, {{1}, {0, 1}}};
  return run(one_call, states, watch);
}

Preview Sampler::preview(const Plan& plan, const Inputs& inputs, const Watch& watch) {
  return engine_->run(plan, inputs, watch, engine_->model().card().view == View::Image);
}

Trace Sampler::trace(const Plan& plan, const Inputs& inputs, const Watch& watch) {
  Trace trace{plan.levels, std::vector<Batch>(plan.calls()), std::vector<Batch>(plan.calls())};
  const auto see_terms = [&](const Program& program, const Tensor& terms) {
    const auto weighed = [&](const Row& row) {
      const Tensor weights = at::tensor(row).to(terms.options());
      return to_batch(at::matmul(weights, terms.narrow(1, 0, std::ssize(row))), inputs.noise.shape);
    };
    for (int k = 0; k < plan.calls(); ++k) {
      trace.states[k].append(weighed(1 / engine_->model().source().scale(plan.levels[k]) * program.inputs[k]));
      trace.estimates[k].append(weighed(program.estimates[k]));
    }
  };
  trace.samples = engine_->run(plan, inputs, watch, false, see_terms).samples;
  return trace;
}

Pixels to_pixels(const Model& model, const Batch& samples) {
  if (model.card().view != View::Image || samples.values.empty()) return {};
  const Network& network = model.network();
  const DeviceScope scope(network.device());
  BatchRunner runner(network, [&](const Tensors& in) { return Tensors{pixels_of(network, in[0])}; });
  return to_host_pixels(runner({view_of(samples)})[0]);
}

}  // namespace flowcurve
