#include "core/model/tensor_census.h"

#include "core/model/rewrite.h"

namespace flowcurve {
namespace {

/// LibTorch's callbacks are bare functions.
thread_local TensorCensus* current = nullptr;

}  // namespace

TensorCensus::TensorCensus()
    : callback_(at::addThreadLocalCallback(
          at::RecordFunctionCallback(nullptr, note).needsOutputs(true).scopes({at::RecordScope::FUNCTION}))) {
  current = this;
}

TensorCensus::~TensorCensus() {
  at::removeCallback(callback_);
  current = nullptr;
}

void TensorCensus::note(const at::RecordFunction& call, at::ObserverContext* /*context*/) {
  // A branch that the network forks runs on another thread, and takes the callback along.
  if (current == nullptr) return;
  for (const c10::IValue& output : call.outputs()) {
    for (const at::Tensor& tensor : tensors_in(output)) {
      if (tensor.has_storage()) current->storages_.insert(tensor.storage().getWeakStorageImpl());
    }
  }
}

std::int64_t TensorCensus::bytes_held() const {
  std::size_t bytes = 0;
  for (const auto& known : storages_) {
    if (const auto storage = known.lock()) bytes += storage->nbytes();
  }
  return static_cast<std::int64_t>(bytes);
}

}  // namespace flowcurve
