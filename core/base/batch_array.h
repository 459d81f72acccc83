#pragma once

#include <Eigen/Core>

#include "core/base/batch.h"

namespace flowcurve {

/// All of the batch's values, without a copy.
inline auto array_of(const Batch& batch) { return Eigen::ArrayXf::Map(batch.values.data(), std::ssize(batch.values)); }

}  // namespace flowcurve
