#pragma once

#include <memory>

#include "core/base/watch.h"
#include "core/evaluation/features.h"
#include "core/evaluation/frechet.h"

namespace flowcurve {

/// How many clouds of a file samples are matched with. The time grows with it.
inline constexpr std::int64_t kReferenceClouds = 1024;

/// What is kept of the real data that samples are set against.
struct ReferenceSet {
  Gaussian gaussian;              ///< Of the features, where there are any.
  std::shared_ptr<Batch> clouds;  ///< For a model of point clouds.
  std::vector<std::string> notes;
};

/// `source` is what `read_examples` takes, or a .npz of `mu` and `sigma`. `features` may be null. Throws FileError.
ReferenceSet read_reference(const Model& model, const std::filesystem::path& source, const Features* features,
                            const Watch& watch = {});

}  // namespace flowcurve
