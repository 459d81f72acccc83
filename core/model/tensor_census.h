#pragma once

#include <ATen/record_function.h>
#include <c10/core/StorageImpl.h>

#include <cstdint>
#include <set>

namespace flowcurve {

/// Follows the tensors that this thread's operators return while it lives. A thread can have one at a time.
/// An allocator's own counts would include other threads' work, such as a preview's.
class TensorCensus {
 public:
  TensorCensus();
  TensorCensus(const TensorCensus&) = delete;
  ~TensorCensus();

  /// Of those that are still held. Views of one tensor count once.
  [[nodiscard]] std::int64_t bytes_held() const;

 private:
  static void note(const at::RecordFunction& call, at::ObserverContext* context);

  std::set<c10::weak_intrusive_ptr<c10::StorageImpl>> storages_;
  at::CallbackHandle callback_;
};

}  // namespace flowcurve
