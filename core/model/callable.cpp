#include "core/model/callable.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>

namespace flowcurve {

at::Tensor in_chunks(const Callable& function, const Tensors& arguments, std::int64_t batch) {
  const std::int64_t count = arguments[0].size(0);
  if (batch == 0 || batch == count) return function(arguments);
  Tensors results;
  for (std::int64_t first = 0; first < count; first += batch) {
    const at::Tensor rows =
        at::arange(first, first + batch, arguments[0].options().dtype(at::kLong)).clamp_max(count - 1);
    Tensors chunk;
    for (const at::Tensor& argument : arguments) chunk.push_back(argument.index_select(0, rows));
    results.push_back(function(chunk));
  }
  return at::cat(results).narrow(0, 0, count);
}

}  // namespace flowcurve
