#pragma once

#include <torch/csrc/jit/api/module.h>

#include "core/model/input_spec.h"

namespace flowcurve::pt2 {

/// torch.export fixes the batch size by default, and a small network is several times slower in small chunks. This
/// makes the sizes in a method's graph follow the batch, and widens `specs`. It changes nothing unless trials show that
/// the new graph keeps its samples apart and gives the old one's results. The module must be on `device`, in float32.
void generalize_batch_size(const torch::jit::Method& method, InputSpecs& specs, at::Device device);

}  // namespace flowcurve::pt2
