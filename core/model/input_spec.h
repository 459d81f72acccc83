#pragma once

#include <string>
#include <vector>

#include "core/model/callable.h"

namespace flowcurve {

/// The sizes that one dimension of an input may have, inclusive.
struct SizeRange {
  std::int64_t min = 1;
  std::int64_t max = INT64_MAX;
};

/// What an exported graph assumes of one input. Other sizes could give a wrong result without an error.
struct InputSpec {
  std::string name;
  at::ScalarType type = at::kFloat;
  std::vector<SizeRange> sizes;  ///< The first is the batch's.
};
using InputSpecs = std::vector<InputSpec>;

/// That of the first input.
SizeRange get_batch_range(const InputSpecs& specs);

/// Returns `function` for any batch size: a batch outside its range runs in padded chunks. The result
/// throws std::runtime_error if an argument differs from its spec in any other way.
Callable enforce_input_specs(Callable function, InputSpecs specs);

}  // namespace flowcurve
