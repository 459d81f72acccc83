#pragma once

#include <torch/csrc/jit/api/module.h>

#include "core/model/input_spec.h"
#include "core/model/pt2/weights.h"

namespace flowcurve::pt2 {

/// The programs of an archive as the methods of a TorchScript module, which the graph passes take like any other.
struct LoadedModule {
  torch::jit::Module module{"__torch__.ExportedProgram"};
  std::map<std::string, InputSpecs> input_specs;  ///< By method.
  std::vector<StoredTensor> parameters;           ///< They share their tensors with the module.
};

/// Runs none of the programs. Throws InputError with the cause.
LoadedModule load_module(const Archive& archive);

}  // namespace flowcurve::pt2
