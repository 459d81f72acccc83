#include "core/evaluation/frechet.h"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_eigvalsh.h>

#include "core/evaluation/features.h"
#include "core/exchange/npz.h"
#include "core/sampling/batch_runner.h"

namespace flowcurve {
namespace {
using at::Tensor;

/// Views of the two, valid while the Gaussian is.
std::pair<Tensor, Tensor> tensors_of(const Gaussian& gaussian) {
  const std::int64_t size = std::ssize(gaussian.mean);
  return {at::from_blob(const_cast<double*>(gaussian.mean.data()), {size}, at::kDouble),
          at::from_blob(const_cast<double*>(gaussian.covariance.data()), {size, size}, at::kDouble)};
}

}  // namespace

void Moments::add(const Batch& vectors) {
  const Tensor block = view_of(vectors).to(at::kDouble);
  sums_.mean.resize(block.size(1));
  sums_.covariance.resize(block.size(1) * block.size(1));
  // The update of Chan, Golub and LeVeque (1979), which subtracts no large numbers.
  const auto [mean, products] = tensors_of(sums_);
  const Tensor deviations = block.sub(block.mean(0));
  const Tensor shift = block.mean(0).sub(mean);
  const double share = static_cast<double>(vectors.count()) / static_cast<double>(count_ + vectors.count());
  products.addmm_(deviations.t(), deviations).addr_(shift, shift, 1, static_cast<double>(count_) * share);
  mean.add_(shift, share);
  count_ += vectors.count();
}

Gaussian Moments::gaussian() const {
  if (count_ < 2) refuse("a covariance needs at least 2 examples, not ", count_);
  Gaussian result = sums_;
  for (double& entry : result.covariance) entry /= static_cast<double>(count_ - 1);
  return result;
}

double frechet_distance(const Gaussian& a, const Gaussian& b) {
  const auto [mean_a, covariance_a] = tensors_of(a);
  const auto [mean_b, covariance_b] = tensors_of(b);
  // AB has the eigenvalues of the symmetric RᵀBR, where A = RRᵀ. So they are real even when A or B is singular.
  const auto [values, vectors] = at::linalg_eigh(covariance_a);
  const Tensor root = vectors.mul(values.clamp_min(0).sqrt());
  const Tensor shared = at::linalg_eigvalsh(root.t().mm(covariance_b).mm(root)).clamp_min(0).sqrt().sum();
  const Tensor apart = mean_a.sub(mean_b).square().sum().add(covariance_a.trace()).add(covariance_b.trace());
  return std::max(apart.sub(shared, 2).item<double>(), 0.0);
}

std::optional<Gaussian> read_statistics(const std::filesystem::path& file) {
  const auto mean = is_npz(file) ? read_npz(file, "mu", kMaxFeatures) : std::nullopt;
  if (!mean) return std::nullopt;
  const auto covariance = read_npz(file, "sigma", kMaxFeatures * kMaxFeatures);
  const std::int64_t size = std::ssize(mean->batch.values);
  if (!covariance || covariance->batch.count() != size || covariance->batch.shape != Shape{size})
    throw FileError(file,
                    text("has a \"mu\" of ", size, " values, but no \"sigma\" of shape ", describe(Shape{size, size})));
  return Gaussian{{mean->batch.values.begin(), mean->batch.values.end()},
                  {covariance->batch.values.begin(), covariance->batch.values.end()}};
}

}  // namespace flowcurve
