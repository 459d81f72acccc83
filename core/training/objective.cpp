#include "core/training/objective.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <random>

#include "core/model/device.h"
#include "core/model/probe.h"
#include "core/sampling/batch_runner.h"
#include "core/training/adjoint.h"
#include "core/training/metric.h"

namespace flowcurve {
namespace {
using at::Tensor;

/// A pair's v is a window into one fixed row of signs, which spares the graph a random generator.
constexpr std::int64_t kProbeWindows = 4096;

Eigen::MatrixXd to_matrix(const Tensor& tensor) {
  using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Tensor host = to_host(tensor);
  return Eigen::Map<RowMajor>(host.data_ptr<float>(), host.size(0), host.numel() / host.size(0)).cast<double>();
}

}  // namespace

class Objective::Engine {
 public:
  Engine(ModelPtr model, const Distance& distance, const Pairs& pairs, ObjectiveOptions options, std::stop_token stop)
      : model_(std::move(model)),
        network_(model_->network()),
        metric_(distance.metric()),
        options_(options),
        watch_{std::move(stop)},
        guided_(pairs.inputs.guidance != 1),
        scorer_(network_, std::bind_front(&Engine::score, this)) {
    const DeviceScope scope(network_.device());
    // A time without a gradient gets a difference, which half precision would drown.
    const bool rough =
        options_.precision == Precision::Preview && network_.device().is_cuda() && network_.gradients().in_time;
    route_ = rough ? preview_route(network_, pairs.inputs) : network_.route();
    const Tensors condition = condition_of(pairs.inputs);
    for (const Tensor& column :
         {view_of(pairs.inputs.noise).unsqueeze(1), condition[0], condition[1], view_of(pairs.targets)})
      pairs_.push_back(column.to(network_.device(), column.scalar_type(), false, /*copy=*/true));
  }

  [[nodiscard]] std::int64_t count() const { return pairs_[0].size(0); }

  Eigen::VectorXd distances(const Program& program, const Rows& rows) {
    const DeviceScope scope(network_.device());
    return to_matrix(scorer_(gather(program, rows))[0]);
  }

  Derivatives derivatives(const Program& program, const Rows& rows, bool probes) {
    const DeviceScope scope(network_.device());
    if (!adjoint_) plan_memory();
    Tensors inputs = gather(program, rows);
    if (probes) {
      if (!signs_.defined())
        signs_ = probe_noise(1, {metric_.residuals() + kProbeWindows}, network_.device())[0].sign();
      Rows windows(rows.size());
      std::ranges::generate(windows, [&] { return random_() % kProbeWindows; });
      inputs.push_back(at::tensor(windows));
    }
    std::optional<BatchRunner>& differentiator = differentiators_[probes ? 1 : 0];
    Tensors outputs;
    try {
      outputs = (*differentiator)(inputs);
    } catch (const std::runtime_error& error) {
      if (adjoint_->recomputes() || !is_out_of_memory(error)) throw;
      options_.memory = 1;
      plan_memory();
      outputs = (*differentiator)(inputs);
    }
    return {to_matrix(outputs[0]), to_matrix(outputs[1]), probes ? to_matrix(outputs[2]) : Eigen::MatrixXd()};
  }

 private:
  enum Column { kNoise, kLabels, kGuidance, kTargets, kTable, kWindows };

  Tensors gather(const Program& program, const Rows& rows) {
    watch_.check();
    const Tensor index = at::tensor(rows).to(network_.device());
    Tensors inputs;
    for (const Tensor& column : pairs_) inputs.push_back(column.index_select(0, index));
    inputs.push_back(table_of(program.table(), std::ssize(rows)));
    return inputs;
  }

  /// Keeps every call's activations if each core can hold those of one sample, and splits the batch to fit.
  void plan_memory() {
    const std::int64_t budget = options_.memory > 0 ? options_.memory : memory_budget(network_.device());
    const std::int64_t per_call = std::max<std::int64_t>(network_.gradients().bytes_per_call, 1) * (guided_ ? 2 : 1);
    const std::int64_t at_once = network_.device().is_cuda() ? 16 : at::get_num_threads();
    const bool recompute = per_call * options_.calls * at_once > budget;
    adjoint_.emplace(network_, options_.calls, route_, recompute);
    for (auto& differentiator : differentiators_)
      differentiator.emplace(network_, std::bind_front(&Engine::differentiate, this),
                             std::max<std::int64_t>(budget / (per_call * (recompute ? 2 : options_.calls)), 1));
  }

  [[nodiscard]] Condition condition(const Tensors& in) const {
    return make_condition(in[kLabels], in[kGuidance], guided_);
  }

  [[nodiscard]] Tensors score(const Tensors& in) const {
    const auto call = [&](int /*k*/, const Tensor& x, const Tensor& t) {
      return network_(x, t, condition(in), route_);
    };
    if (in[kNoise].is_cpu()) watch_.check();
    return {metric_(execute(in[kNoise], in[kTable], options_.calls, call).sample, in[kTargets]).distance};
  }

  [[nodiscard]] Tensors differentiate(const Tensors& in) const {
    if (in[kNoise].is_cpu()) watch_.check();
    Tensor distances;
    const auto seeds = [&](const Tensor& sample) {
      const Metric::Measure measure = metric_(sample, in[kTargets]);
      distances = measure.distance.detach();
      std::vector<Adjoint::Seed> pulls{{measure.distance, at::ones_like(distances)}};
      if (in.size() > kWindows)
        pulls.push_back({measure.residual, signs_.unfold(0, metric_.residuals(), 1).index_select(0, in[kWindows])});
      return pulls;
    };
    Tensors outputs = adjoint_->gradients(in[kNoise], in[kTable], condition(in), seeds);
    outputs.insert(outputs.begin(), distances);
    return outputs;
  }

  ModelPtr model_;
  const Network& network_;
  const Metric& metric_;
  ObjectiveOptions options_;
  Watch watch_;
  bool guided_;
  Route route_ = Route::Plain;
  Tensors pairs_;
  Tensor signs_;
  std::mt19937 random_;
  BatchRunner scorer_;
  std::optional<Adjoint> adjoint_;
  std::array<std::optional<BatchRunner>, 2> differentiators_;  ///< Without probes, and with.
};

Objective::Objective(const ModelPtr& model, const Distance& distance, const Pairs& pairs, ObjectiveOptions options,
                     std::stop_token stop)
    : engine_(std::make_unique<Engine>(model, distance, pairs, options, std::move(stop))) {}
Objective::~Objective() = default;

Eigen::VectorXd Objective::distances(const Program& program, const Rows& rows) {
  return engine_->distances(program, rows);
}
Derivatives Objective::derivatives(const Program& program, const Rows& rows, bool probes) {
  return engine_->derivatives(program, rows, probes);
}

Rows Objective::all_rows() const {
  Rows rows(engine_->count());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace flowcurve
