#include "core/model/network.h"

#include <ATen/ATen.h>

#include "core/model/probe.h"

namespace flowcurve {

at::Tensor Network::shaped(const at::Tensor& x) const {
  Shape shape = card_.shape;
  shape.insert(shape.begin(), x.size(0));
  return x.reshape(shape);
}

at::Tensor Network::unguided(const at::Tensor& x, const at::Tensor& t, const at::Tensor& labels, Route route) const {
  Tensors arguments{shaped(x), habits.long_time ? t.to(at::kLong) : t};
  if (!card_.labels.empty()) arguments.push_back(labels);
  const Callable& forward = script_.method("forward", route);
  const auto run_batches = [&](const Tensors& rows) { return in_chunks(forward, rows, habits.batch); };
  const at::Tensor output = in_chunks(run_batches, arguments, habits.one_sample_per_call ? 1 : 0);
  if (output.sizes() != arguments[0].sizes())
    throw std::runtime_error(
        text("it returns the shape ", describe(output.sizes()), " for ", describe(arguments[0].sizes())));
  return output.reshape(x.sizes());
}

at::Tensor Network::operator()(const at::Tensor& x, const at::Tensor& t, const Condition& condition,
                               Route route) const {
  if (!condition.guidance.defined()) return unguided(x, t, condition.labels, route);
  const at::Tensor labels = at::cat({condition.labels, at::full_like(condition.labels, card_.null_label.value())});
  const Tensors halves = unguided(at::cat({x, x}).flatten(1), at::cat({t, t}), labels, route).chunk(2);
  return at::lerp(halves[1], halves[0], condition.guidance.unsqueeze(1)).reshape(x.sizes());
}

at::Tensor Network::decode(const at::Tensor& x) const {
  if (!script_.has("decode")) return shaped(x);
  return in_chunks(script_.method("decode", habits.decode_route), {shaped(x)}, habits.batch);
}

const Gradients& Network::gradients() const {
  std::call_once(probing_, [&] { gradients_ = probe_gradients(*this); });
  return gradients_;
}

}  // namespace flowcurve
