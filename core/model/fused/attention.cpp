#include "core/model/fused/cpu/attention.h"

#include <ATen/ATen.h>

#include "core/model/fused/operators.h"
#include "core/model/fused/tools.h"

namespace flowcurve {
namespace {
using at::Tensor;

/// Heads are counted through the batch.
Strided<float> head_of(const Tensor& x, std::int64_t head) {
  return {address<float>(x) + head / x.size(1) * x.stride(0) + head % x.size(1) * x.stride(1), x.stride(2)};
}

/// With a token's heads side by side, as the layers around attention have them.
Tensor empty_heads(const Tensor& like) { return at::empty_permuted(like.sizes(), {0, 2, 1, 3}, like.options()); }

Tensor in_rows(const Tensor& x) { return x.stride(3) == 1 && x.stride(2) >= x.size(3) ? x : empty_heads(x).copy_(x); }

bool has_kernel(const Tensor& q, const Tensor& k, const Tensor& v) {
  if (!is_cpu_float(q) || !is_cpu_float(k) || !is_cpu_float(v) || q.dim() != 4 || k.dim() != 4) return false;
  return k.sizes() == v.sizes() && q.sizes() == at::IntArrayRef{k.size(0), k.size(1), q.size(2), k.size(3)};
}

}  // namespace

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, std::optional<double> scale) {
  // In half precision, a norm or a rotation with float32 weights widens the queries and the keys.
  if (!has_kernel(q, k, v) || scale.value_or(1) <= 0)
    return at::scaled_dot_product_attention(q.type_as(v), k.type_as(v), v, {}, 0, false, scale);
  const Operands in{in_rows(q), in_rows(k), in_rows(v)};
  const std::int64_t heads = q.size(0) * q.size(1);
  const auto head = [in, factor = static_cast<float>(scale.value_or(1 / std::sqrt(q.size(3))))](std::int64_t i) {
    return Head{in[0].size(2),     in[1].size(2),     in[0].size(3),    factor,
                head_of(in[0], i), head_of(in[1], i), head_of(in[2], i)};
  };
  const auto forward = [&] {
    Tensor y = empty_heads(q);
    share_out(heads, [&](std::int64_t i) { attend_cpu(head(i), head_of(y, i)); });
    return y;
  };
  return differentiable(in, forward, [in, heads, head](const Tensor& gradient) {
    const Tensor given = in_rows(gradient);
    Operands out{empty_heads(in[0]), empty_heads(in[1]), empty_heads(in[2])};
    share_out(heads, [&](std::int64_t i) {
      attend_backward_cpu(head(i), {head_of(given, i), head_of(out[0], i), head_of(out[1], i), head_of(out[2], i)});
    });
    return out;
  });
}

}  // namespace flowcurve
