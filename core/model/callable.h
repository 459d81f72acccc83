#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

namespace flowcurve {

using Tensors = std::vector<at::Tensor>;
/// A method of a network. Its arguments and its result have one row a sample.
using Callable = std::function<at::Tensor(const Tensors&)>;

/// Calls a function that takes `batch` samples only on any number, in padded chunks. A batch of 0 takes all at once.
at::Tensor in_chunks(const Callable& function, const Tensors& arguments, std::int64_t batch);

}  // namespace flowcurve
