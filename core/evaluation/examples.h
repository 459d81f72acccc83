#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "core/base/batch.h"
#include "core/base/watch.h"

namespace flowcurve {

inline constexpr std::int64_t kMaxExampleLabels = 100'000;

/// What examples are brought to.
struct ExampleForm {
  Shape shape;      ///< May be empty for an array, which then keeps its own.
  double low = -1;  ///< What black and white become. Floating-point arrays are taken as they are.
  double high = 1;
};

/// Real data, to train on or to compare with.
struct Examples {
  Batch values;
  std::int64_t count = 0;
  std::vector<std::int64_t> labels;      ///< One an example, or none.
  std::vector<std::string> label_names;  ///< A folder's subfolders. An array has numbers only.
  std::vector<std::string> notes;        ///< Each file that was left out with the cause, and other warnings.
};

/// Reads a folder of pictures, a .npy array, or a .npz with the arrays `images` (or `values` or `arr_0`) and `labels`.
/// With `take`, the values are handed over in blocks and not kept, so a folder of any size fits.
Examples read_examples(const std::filesystem::path& source, const ExampleForm& form, const Watch& watch = {},
                       const std::function<void(const Batch&)>& take = {});

}  // namespace flowcurve
