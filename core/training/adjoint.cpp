#include "core/training/adjoint.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>
#include <torch/csrc/autograd/autograd.h>

namespace flowcurve {
namespace {
using at::Tensor;

/// Of the time's range; for EDM, of the time itself.
constexpr double kTimeDifference = 0.01;

}  // namespace

Adjoint::Adjoint(const Network& network, int calls, Route route, bool recompute)
    : network_(network), source_(network.card().convention), calls_(calls), route_(route), recompute_(recompute) {
  Shape square((calls + 1) * (calls + 1));
  Shape table;
  for (int row = 0; row <= calls; ++row) {
    for (int term = 0; term <= row; ++term) {
      square[row * (calls + 1) + term] = row_offset(calls, row) + term;
      table.push_back(row * (calls + 1) + term);
    }
  }
  square_of_table_ = at::tensor(square).to(network.device());
  table_of_square_ = at::tensor(table).to(network.device());
}

Adjoint::Call Adjoint::record(const Tensor& x, const Tensor& t, const Condition& condition) const {
  const bool in_time = network_.gradients().in_time;
  Call call{x.detach().requires_grad_(), t.detach().requires_grad_(in_time)};
  {
    const at::AutoGradMode with_gradients(true);
    call.output = network_(call.x, call.t, condition, route_);
  }
  if (in_time) return call;
  // A difference towards the middle of the range, wide enough to span a few whole timesteps.
  const double noise = source_.time(source_.first_level());
  const double data = source_.time(source_.last_level());
  const double width = kTimeDifference * std::abs(noise - data);
  const Tensor step =
      source_.has_timesteps() || source_.is_flow()
          ? at::where(t < (noise + data) / 2, 1.0, -1.0) * (source_.has_timesteps() ? std::ceil(width) : width)
          : t * -kTimeDifference;
  call.time_slope = (network_(x, t + step, condition, route_) - call.output) / step.unsqueeze(1);
  return call;
}

Tensors Adjoint::pull_back(const Call& call, Tensor gradient) const {
  // The pass is linear, so each sample's gradient can be brought into half precision's range and back.
  const Tensor size =
      route_ == Route::Half ? at::linalg_vector_norm(gradient, INFINITY, 1, true).add_(1e-30) : Tensor();
  if (size.defined()) gradient = gradient / size;
  const Tensors leaves = call.time_slope.defined() ? Tensors{call.x} : Tensors{call.x, call.t};
  Tensors pulled = torch::autograd::grad({call.output}, leaves, {gradient}, /*retain_graph=*/true);
  if (call.time_slope.defined()) pulled.push_back(at::linalg_vecdot(gradient, call.time_slope));
  return size.defined() ? Tensors{pulled[0] * size, pulled[1] * size.squeeze(1)} : pulled;
}

Tensors Adjoint::gradients(const Tensor& noise, const Tensor& table, const Condition& condition,
                           const Seeds& seeds) const {
  std::vector<Call> kept(calls_);
  const Execution done = execute(noise, table, calls_, [&](int k, const Tensor& x, const Tensor& t) {
    kept[k] = recompute_ ? Call{x, t} : record(x, t, condition);
    return recompute_ ? network_(x, t, condition, route_) : kept[k].output;
  });

  // For each seed, its gradient in the input of each call and in the sample, and in each time.
  Tensors in_inputs;
  Tensors in_times;
  {
    const at::AutoGradMode with_gradients(true);
    const Tensor sample = done.sample.detach().requires_grad_();
    for (const Seed& seed : seeds(sample)) {
      in_inputs.push_back(at::zeros_like(done.terms));
      in_inputs.back().select(1, calls_).copy_(torch::autograd::grad({seed.value}, {sample}, {seed.gradient}, true)[0]);
      in_times.push_back(table.new_zeros({table.size(0), calls_}));
    }
  }
  const Tensor weights = table.index_select(1, square_of_table_).view({-1, calls_ + 1, calls_ + 1});
  for (int k = calls_ - 1; k >= 0; --k) {
    const Call call = recompute_ ? record(kept[k].x, kept[k].t, condition) : std::move(kept[k]);
    const Tensor later = weights.select(2, k + 1).slice(1, k + 1).unsqueeze(1).contiguous();
    for (std::size_t seed = 0; seed < in_inputs.size(); ++seed) {
      const Tensors pulled = pull_back(call, at::bmm(later, in_inputs[seed].slice(1, k + 1)).squeeze(1));
      in_inputs[seed].select(1, k).copy_(pulled[0]);
      in_times[seed].select(1, k).copy_(pulled[1]);
    }
  }

  Tensors results;
  for (std::size_t seed = 0; seed < in_inputs.size(); ++seed) {
    const Tensor in_weights = at::bmm(in_inputs[seed], done.terms.mT()).flatten(1).index_select(1, table_of_square_);
    results.push_back(at::cat({in_times[seed], in_weights}, 1));
  }
  return results;
}

}  // namespace flowcurve
