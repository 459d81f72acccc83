#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/model/model.h"

// Networks that look at finished samples. They get pictures from −1 to 1, rounded to 8 bits as a saved file would be,
// and other samples as they are. Each function is for one thread.
namespace flowcurve {

inline constexpr std::int64_t kMaxFeatures = 8192;

/// The samples after the model's `decode`.
Batch decoded(const Model& model, const Batch& samples);

struct Features {
  std::string name;  ///< What `auto` became, or the file's name.
  bool built_in = false;
  std::int64_t size = 0;
  std::function<Batch(const Batch& decoded)> of;
};

/// `name` is a network file with forward(x), or one of two that need no file: `perceptual`, a fixed projection of
/// the bundled network's vectors, and `values`, the same of the samples themselves. `auto` picks between those two.
Features load_features(const ModelPtr& model, const std::string& name);

/// One number a sample.
using Scorer = std::function<Batch(const Batch& decoded, const std::vector<std::int64_t>& labels)>;

/// The file has forward(x) or forward(x, label).
Scorer load_scorer(const ModelPtr& model, const std::filesystem::path& file);

}  // namespace flowcurve
