#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/model/callable.h"

namespace flowcurve {

/// Ways to run one graph.
enum class Route {
  Checked,  ///< As written, with sizes reported, and indices checked on the host: a bad one ends a CUDA context.
  Plain,    ///< As written.
  Fused,    ///< Rewritten onto the operators in fused/.
  Half,     ///< The same, with convolutions and linear layers in half precision.
};

enum class Weights {
  Frozen,    ///< Constants, which every route takes.
  Variable,  ///< To be trained, on the plain route or on the CPU's fused one.
};

/// A TorchScript or torch.export file in float32 on one device, whatever it was saved as.
class Script {
 public:
  /// Throws FileError with the cause in one sentence.
  Script(const std::filesystem::path& file, at::Device device, Weights weights = Weights::Frozen);
  ~Script();

  [[nodiscard]] at::Device device() const { return device_; }
  [[nodiscard]] std::int64_t weight_count() const { return weight_count_; }
  [[nodiscard]] bool stored_in_half() const { return stored_in_half_; }
  [[nodiscard]] bool has(const std::string& method) const;
  [[nodiscard]] bool accepts(const std::string& method, int arguments) const;
  /// The only batch size that `forward` was exported for, or 0. Other sizes then run in padded chunks.
  [[nodiscard]] std::int64_t get_fixed_batch_size() const;
  /// The variable weights, in the order of the file.
  [[nodiscard]] Tensors parameters() const;
  /// Those that can be trained, each once.
  [[nodiscard]] Tensors trained_parameters() const;

  /// Built on first use. It may be called from several threads at once, and returns float32.
  [[nodiscard]] const Callable& method(const std::string& name, Route route) const;

 private:
  struct Parts;
  at::Device device_;
  std::int64_t weight_count_ = 0;
  bool stored_in_half_ = false;
  std::unique_ptr<Parts> parts_;
};

/// In all the parameters, as one row. It is zero in those that take no part, such as a decoder's.
at::Tensor flat_gradient(const at::Tensor& loss, const Tensors& parameters);

/// ‖value − reference‖ / ‖reference‖; NaN if either is not finite.
double relative_error(const at::Tensor& value, const at::Tensor& reference);

}  // namespace flowcurve
