#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "core/base/batch.h"

namespace flowcurve {

struct Gaussian {
  std::vector<double> mean;
  std::vector<double> covariance;  ///< Row by row.
};

/// The mean and covariance of vectors that arrive in blocks.
class Moments {
 public:
  void add(const Batch& vectors);
  /// With the unbiased covariance. Throws InputError below two vectors.
  [[nodiscard]] Gaussian gaussian() const;

 private:
  std::int64_t count_ = 0;
  Gaussian sums_;  ///< The mean, and the sum of the products of the deviations from it.
};

/// The squared 2-Wasserstein distance, as in the FID of Heusel et al. (2017).
double frechet_distance(const Gaussian& a, const Gaussian& b);

/// The arrays `mu` and `sigma` of a .npz, as EDM publishes them; nothing if the file is of another kind.
std::optional<Gaussian> read_statistics(const std::filesystem::path& file);

}  // namespace flowcurve
