#include "core/fitting/learner.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <map>

#include "core/base/arithmetic.h"
#include "core/cuda/runtime.h"
#include "core/model/archive.h"
#include "core/model/device.h"
#include "core/model/probe.h"
#include "core/model/script_copy.h"
#include "core/sampling/batch_runner.h"
#include "core/sampling/execute.h"
#include "core/sampling/sampler.h"

namespace flowcurve {
namespace {
using at::Tensor;

enum StateRow { kWeights, kAverage, kFirstMoment, kSecondMoment, kStateRows };

constexpr double kLargestGradient = 1;
/// The eager runs that choose cuDNN's plans before a capture.
constexpr int kWarmUps = 2;
/// Each core takes its own part of the batch, and so has a gradient of its own, if those have no more values than this.
constexpr std::int64_t kMostSplitValues = 1 << 26;
/// Each part packs the weights anew and has a gradient of its own, so it may always keep this many times their size.
constexpr std::int64_t kLeastPartToWeights = 4;

/// What a part of the batch adds to the loss and to its gradient.
struct Share {
  Tensor loss;
  Tensor gradient;

  void add(const Share& other) const {
    loss.add_(other.loss);
    gradient.add_(other.gradient);
  }
};

/// Makes the parameters views of one row, so that each part of a step is one kernel for them all.
void move_into(const Tensor& row, const Tensors& parameters) {
  std::int64_t first = 0;
  for (const Tensor& parameter : parameters) {
    parameter.set_data(row.narrow(0, first, parameter.numel()).view(parameter.sizes()).copy_(parameter));
    first += parameter.numel();
  }
}

}  // namespace

struct Learner::Parts {
  Parts(const Model& start, const Card& card)
      : device(start.network().device()),
        network(start.file(), device, card, Weights::Variable),
        average(start.file(), device, card, Weights::Variable),
        copy(start.file()),
        parameters(network.script().trained_parameters()),
        random(at::globalContext().defaultGenerator(device).clone()),
        bytes_per_sample(start.network().gradients().bytes_per_call) {}

  void take(const Drill& drill) {
    const Tensors given{view_of(drill.data), at::tensor(drill.positions).unsqueeze(1), at::tensor(drill.times),
                        at::tensor(drill.labels)};
    if (batch.empty() || batch[0].sizes() != given[0].sizes()) {
      batch.clear();
      for (const Tensor& part : given) batch.push_back(at::empty_like(part, device));
      noise = at::empty_like(batch[0]);
      divide_batch();
      replay = nullptr;
      runs = 0;
    }
    for (std::size_t i = 0; i < given.size(); ++i) batch[i].copy_(given[i]);
    random.set_current_seed(drill.noise_seed);
    noise.normal_(0, 1, random);
  }

  /// Cuts the batch into equal parts whose activations fit in memory, and shares those out among teams.
  void divide_batch() {
    const std::int64_t cores = at::get_num_threads();
    const std::int64_t count = noise.size(0);
    teams = parts = 1;
    if (network.habits.batch > 0) return;
    if (device.is_cpu() && count >= 2 * cores && state.size(1) * cores <= kMostSplitValues) teams = cores;
    const auto weights = static_cast<std::int64_t>(state[kWeights].nbytes());
    const std::int64_t room = std::max(memory_budget(device) / teams, kLeastPartToWeights * weights);
    parts = teams * std::clamp<std::int64_t>(divide_up(count * bytes_per_sample, teams * room), 1, count / teams);
  }

  [[nodiscard]] Share learn_from(std::int64_t part) const {
    const at::AutoGradMode with_gradients(true);
    const auto rows = [&](const Tensor& all) { return all.tensor_split(parts)[part]; };
    const Tensor displacement = rows(batch[0]) - rows(noise);
    const Tensor output =
        network(at::addcmul(rows(noise), rows(batch[1]), displacement), rows(batch[2]), {rows(batch[3])}, route);
    const bool reversed = network.card().convention.predicts == Prediction::ReverseVelocity;
    const Tensor error =
        at::mse_loss(output, reversed ? -displacement : displacement, at::Reduction::Sum) / noise.numel();
    return {error.detach(), flat_gradient(error, parameters)};
  }

  void find_gradient() {
    std::vector<Share> shares(teams);
    const auto take_parts = [&](std::int64_t team) {
      shares[team] = learn_from(team);
      for (std::int64_t part = team + teams; part < parts; part += teams) shares[team].add(learn_from(part));
    };
    teams > 1 ? on_cores(teams, take_parts) : take_parts(0);
    for (std::int64_t team = 1; team < teams; ++team) shares[0].add(shares[team]);
    gradient = shares[0].gradient;
    const Tensor norm = gradient.norm();
    gradient.mul_((kLargestGradient / norm).clamp_max(1));
    loss_and_norm = at::stack({shares[0].loss, norm});
  }

  /// A GPU's plain route keeps more than the parts were cut for, so they are halved until they fit.
  void learn() {
    for (;;) {
      try {
        if (runs == 0) choose_route();
        if (runs++ == kWarmUps && device.is_cuda()) replay = capture_graph(device, [this] { find_gradient(); });
        return replay ? replay() : find_gradient();
      } catch (const std::exception& error) {
        if (!is_out_of_memory(error) || network.habits.batch > 0 || 2 * parts > noise.size(0)) throw;
        parts *= 2;
        runs = 0;
      }
    }
  }

  /// The fused operators have gradients in their weights on the CPU only, and must give the plain ones.
  void choose_route() {
    const auto gradient_on = [&](Route tried) {
      route = tried;
      return learn_from(0).gradient;
    };
    route = device.is_cpu() ? agreeing_route(gradient_on, gradient_on(Route::Plain)) : Route::Plain;
  }

  /// Apart from that, since samples are made before the first step.
  void choose_sampling_route() {
    const Tensor x = probe_noise(2, average.card().shape, device);
    const auto output_on = [&](Route tried) {
      return average(x, at::full({2}, 0.5), {at::zeros({2}, at::kLong)}, tried);
    };
    sampling_route = device.is_cpu() ? agreeing_route(output_on, output_on(Route::Plain)) : Route::Plain;
  }

  at::Device device;
  Network network;
  Network average;
  ScriptCopy copy;
  Tensors parameters;
  at::Generator random;
  std::int64_t bytes_per_sample;
  std::int64_t teams = 1;
  std::int64_t parts = 1;
  Tensor state;
  Route route = Route::Plain;
  Route sampling_route = Route::Plain;

  // What a captured step reads and writes.
  Tensors batch;  ///< The data, positions, times and labels.
  Tensor noise;
  Tensor gradient;
  Tensor loss_and_norm;
  std::function<void()> replay;
  std::int64_t runs = 0;

  std::map<std::pair<int, std::int64_t>, BatchRunner> samplers;  ///< By calls and count.
};

Learner::Learner(const Model& start, const Card& card) {
  const DeviceScope scope(start.network().device());
  parts_ = std::make_unique<Parts>(start, card);
  Parts& own = *parts_;
  if (own.parameters.empty()) throw FileError(start.file(), "has no parameters to train; save it without freezing it");
  own.network.habits = own.average.habits = start.network().habits;
  own.state = at::zeros({kStateRows, weight_count()}, own.device);
  move_into(own.state[kWeights], own.parameters);
  move_into(own.state[kAverage], own.average.script().trained_parameters());
  for (const Tensor& parameter : own.parameters) parameter.set_requires_grad(true);
  own.choose_sampling_route();
}

Learner::~Learner() = default;

std::int64_t Learner::weight_count() const {
  std::int64_t count = 0;
  for (const Tensor& parameter : parts_->parameters) count += parameter.numel();
  return count;
}

double Learner::step(const Drill& drill, std::int64_t number, double rate, double average_decay) {
  Parts& own = *parts_;
  const DeviceScope scope(own.device);
  try {
    own.take(drill);
    own.learn();
  } catch (const std::exception& error) {
    throw std::runtime_error(is_out_of_memory(error) ? "out of memory; try a smaller batch"
                                                     : "the model failed in training: " + brief(error));
  }
  const std::vector<float> found = to_batch(own.loss_and_norm, {}).values;
  if (!std::isfinite(found[0] + found[1]))
    throw std::runtime_error(
        text("the loss or its gradient is not finite at step ", number, "; try a lower learning rate"));
  const Tensor& state = own.state;
  const Tensor count = at::scalar_tensor(number, state.options());
  at::_fused_adam_({state[kWeights]}, {own.gradient}, {state[kFirstMoment]}, {state[kSecondMoment]}, {}, {count}, rate,
                   /*beta1=*/0.9, /*beta2=*/0.99, /*weight_decay=*/0, /*eps=*/1e-8, /*amsgrad=*/false,
                   /*maximize=*/false);
  state[kAverage].lerp_(state[kWeights], 1 - average_decay);
  return found[0];
}

Batch Learner::sample(const Plan& plan, const Inputs& inputs, const Watch& watch) {
  const Network& network = parts_->average;
  const DeviceScope scope(network.device());
  const Program program = lower(plan, Source(network.card().convention));
  const auto work = [&network, route = parts_->sampling_route, calls = plan.calls()](const Tensors& in) {
    const auto call = [&](int /*k*/, const Tensor& x, const Tensor& t) { return network(x, t, {in[2]}, route); };
    return Tensors{execute(in[0], in[1], calls, call).sample};
  };
  BatchRunner& runner = parts_->samplers.try_emplace({plan.calls(), inputs.count()}, network, work).first->second;
  Batch samples;
  for (std::int64_t first = 0; first < inputs.count(); first += runner.capacity()) {
    watch.check();
    const Inputs part = inputs.slice(first, std::min(first + runner.capacity(), inputs.count()));
    const Tensors given{view_of(part.noise).unsqueeze(1), table_of(program.table(), part.count()),
                        at::tensor(part.labels)};
    samples.append(to_batch(runner(given)[0], inputs.noise.shape));
  }
  if (!std::isfinite(view_of(samples).sum().item<float>()))
    throw NotFinite("the network's samples are not finite; try a lower learning rate");
  return samples;
}

std::string Learner::script() {
  const DeviceScope scope(parts_->device);
  return parts_->copy.with(parts_->average.script().parameters(), parts_->average.card());
}

Batch Learner::state() const {
  const DeviceScope scope(parts_->device);
  return to_batch(parts_->state, {weight_count()});
}

void Learner::restore(const Batch& state) {
  if (state.shape != Shape{weight_count()} || state.count() != kStateRows)
    refuse("holds the weights of another network");
  const DeviceScope scope(parts_->device);
  parts_->state.copy_(view_of(state));
}

}  // namespace flowcurve
