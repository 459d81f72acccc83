#pragma once

#include <functional>

#include "core/model/network.h"

namespace flowcurve {

/// Runs work that treats each sample on its own, in the way that suits the device. On the CPU each core takes chunks
/// that fit its cache. On CUDA the work is captured as a graph on its second run, and from then on a chunk is a copy
/// into the graph's inputs and a replay. Running out of memory halves the chunks.
class BatchRunner {
 public:
  /// Inputs and outputs all have one row a sample. The work must depend on nothing else that changes.
  using Work = std::function<Tensors(const Tensors&)>;

  /// `largest` limits the samples in flight at once, over all cores; 0 leaves that to the runner.
  BatchRunner(const Network& network, Work work, std::int64_t largest = 0);

  /// The inputs may be on the host. The outputs are on the network's device.
  Tensors operator()(const Tensors& inputs);

  /// How many samples keep the device busy.
  [[nodiscard]] std::int64_t capacity() const;
  [[nodiscard]] int captures() const { return captures_; }

 private:
  Tensors run_on_cores(const Tensors& inputs);
  Tensors run_as_graph(const Tensors& inputs);
  Tensors run_chunk(const Tensors& chunk);

  at::Device device_;
  std::int64_t multiple_;  ///< Chunks are a multiple of a fixed batch size.
  std::int64_t chunk_limit_;
  Work work_;

  Tensors graph_inputs_;
  Tensors graph_outputs_;
  std::function<void()> replay_;
  int runs_ = 0;
  int captures_ = 0;
};

/// A view of the batch as [samples, values], valid while the batch is.
at::Tensor view_of(const Batch& batch);
/// Copies to the host, through pinned memory from a GPU.
Batch to_batch(const at::Tensor& tensor, const Shape& shape);
at::Tensor to_host(const at::Tensor& tensor);

}  // namespace flowcurve
