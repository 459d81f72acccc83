#pragma once

#include <ATen/core/Tensor.h>

#include "core/model/pt2/archive.h"

namespace flowcurve::pt2 {

/// A parameter, buffer or constant of a program, and where the archive describes it.
struct StoredTensor {
  at::Tensor tensor;
  bool is_parameter = false;
  std::string config_entry;
  std::string name;
};

/// Reads the tensors of an archive. Names for the same view of the same storage give the same tensor.
class WeightReader {
 public:
  explicit WeightReader(const Archive& archive) : archive_(archive) {}

  /// `name` is the tensor's qualified name in the program's module.
  StoredTensor read_tensor(const std::string& program, const std::string& name);

 private:
  const Document& read_config(const std::string& entry);
  const at::Tensor& read_storage(const std::string& entry);
  at::Tensor make_view(const std::string& entry, const Document& metadata);

  const Archive& archive_;
  std::map<std::string, Document> configs_;
  std::map<std::string, at::Tensor> storages_;
  std::map<std::string, at::Tensor> views_;
  std::int64_t stored_bytes_ = 0;
  std::int64_t view_bytes_ = 0;
};

/// The bytes of a copy of the archive, with the present values of `parameters`, and with `card` inside.
std::string write_archive(const Archive& archive, const std::vector<StoredTensor>& parameters, const std::string& card);

}  // namespace flowcurve::pt2
