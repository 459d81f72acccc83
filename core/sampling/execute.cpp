#include "core/sampling/execute.h"

#include <ATen/ATen.h>

#include "core/sampling/batch_runner.h"
#include "core/schedule/compile.h"

namespace flowcurve {
namespace {

/// Half a grey level of 255, as a share of the card's range.
constexpr double kInvisible = 0.002;

bool half_is_invisible(const Network& network, const Inputs& inputs) {
  const Source source(network.card().convention);
  const Program program = lower(compile(Schedule(), source), source);
  const at::Tensor noise = view_of(inputs.noise).unsqueeze(1).to(network.device());
  const at::Tensor table = table_of(program.table(), inputs.count()).to(network.device());
  const Tensors given = condition_of(inputs);
  const Condition condition =
      make_condition(given[0].to(network.device()), given[1].to(network.device()), inputs.guidance != 1);
  const auto sample = [&](Route route) {
    const auto call = [&](int /*k*/, const at::Tensor& x, const at::Tensor& t) {
      return network(x, t, condition, route);
    };
    return execute(noise, table, program.calls(), call).sample;
  };
  try {
    // The median, since a sample on the edge between two pictures flips at any precision.
    const at::Tensor errors = (sample(Route::Half) - sample(Route::Fused)).square().mean(1).sqrt();
    return errors.median().item<double>() < kInvisible * (network.card().high - network.card().low);
  } catch (const std::exception&) {
    // An operator that does not take mixed types.
    return false;
  }
}

}  // namespace

at::Tensor table_of(const std::vector<double>& table, std::int64_t count) {
  return at::tensor(table).to(at::kFloat).expand({count, -1});
}

Tensors condition_of(const Inputs& inputs) {
  return {at::tensor(inputs.labels), at::full({inputs.count()}, inputs.guidance, at::kFloat)};
}

Condition make_condition(const at::Tensor& labels, const at::Tensor& guidance, bool guided) {
  return {labels, guided ? guidance : at::Tensor()};
}

at::Tensor mix(const at::Tensor& terms, const at::Tensor& table, int calls, int k) {
  return at::bmm(table.narrow(1, row_offset(calls, k), k + 1).unsqueeze(1), terms.narrow(1, 0, k + 1)).squeeze(1);
}

Execution execute(const at::Tensor& known, const at::Tensor& table, int calls, const CallNetwork& call) {
  const at::Tensor terms = known.new_empty({known.size(0), calls + 1, known.size(2)});
  terms.narrow(1, 0, known.size(1)).copy_(known);
  const at::Tensor times = table.narrow(1, 0, calls).t().contiguous();
  for (auto k = static_cast<int>(known.size(1)) - 1; k < calls; ++k)
    terms.select(1, k + 1).copy_(call(k, mix(terms, table, calls, k), times[k]).detach());
  return {terms, mix(terms, table, calls, calls)};
}

Route preview_route(const Network& network, const Inputs& inputs) {
  if (network.device().is_cpu() || network.route() != Route::Fused) return network.route();
  if (network.preview_route == Route::Checked) {
    const bool half = half_is_invisible(network, inputs.slice(0, std::min<std::int64_t>(inputs.count(), 16)));
    network.preview_route = half ? Route::Half : Route::Fused;
  }
  return network.preview_route;
}

}  // namespace flowcurve
