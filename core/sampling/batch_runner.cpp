#include "core/sampling/batch_runner.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include "core/base/arithmetic.h"
#include "core/cuda/runtime.h"
#include "core/model/archive.h"
#include "core/model/device.h"

namespace flowcurve {
namespace {

/// Values of state in one chunk: eight small images for a core's cache, and a few hundred to fill a GPU.
constexpr std::int64_t kCoreValues = 8 * 3 * 32 * 32;
constexpr std::int64_t kGpuValues = 256 * 3 * 32 * 32;

/// Below this many values, waking the other cores costs more than they give.
constexpr std::int64_t kWorthSplitting = 512;

Tensors rows_of(const Tensors& tensors, std::int64_t first, std::int64_t size) {
  Tensors rows;
  for (const at::Tensor& tensor : tensors) rows.push_back(tensor.slice(0, first, first + size));
  return rows;
}

Tensors joined(const std::vector<Tensors>& chunks) {
  if (chunks.size() == 1) return chunks[0];
  Tensors whole;
  for (std::size_t output = 0; output < chunks[0].size(); ++output) {
    Tensors parts;
    for (const Tensors& chunk : chunks) parts.push_back(chunk[output]);
    whole.push_back(at::cat(parts));
  }
  return whole;
}

}  // namespace

BatchRunner::BatchRunner(const Network& network, Work work, std::int64_t largest)
    : device_(network.device()), multiple_(std::max<std::int64_t>(network.habits.batch, 1)), work_(std::move(work)) {
  const std::int64_t values = elements(network.card().shape);
  chunk_limit_ = device_.is_cuda() ? std::min<std::int64_t>(kGpuValues / values, 1024)
                                   : kCoreValues / std::max<std::int64_t>(values, 24);
  if (largest > 0) chunk_limit_ = std::min(chunk_limit_, device_.is_cuda() ? largest : largest / at::get_num_threads());
  chunk_limit_ = std::max<std::int64_t>(chunk_limit_, 1);
}

std::int64_t BatchRunner::capacity() const {
  return chunk_limit_ * (device_.is_cuda() ? 1 : 2 * at::get_num_threads());
}

Tensors BatchRunner::operator()(const Tensors& inputs) {
  for (;;) {
    try {
      return device_.is_cuda() ? run_as_graph(inputs) : run_on_cores(inputs);
    } catch (const Cancelled&) {
      throw;
    } catch (const std::exception& error) {
      chunk_limit_ = is_out_of_memory(error) ? std::min(chunk_limit_, inputs[0].size(0)) : chunk_limit_;
      if (!is_out_of_memory(error) || chunk_limit_ <= multiple_)
        throw std::runtime_error("the model failed: " + brief(error));
      chunk_limit_ /= 2;
      graph_inputs_.clear();
    }
  }
}

Tensors BatchRunner::run_on_cores(const Tensors& inputs) {
  const std::int64_t count = inputs[0].size(0);
  const std::int64_t cores = at::get_num_threads();
  // With too few samples to go round, the cores share each operator instead.
  const std::int64_t teams =
      inputs[0].numel() >= kWorthSplitting && count > multiple_ && count * 4 > cores * multiple_ ? cores : 1;
  const std::int64_t rounds = divide_up(count, chunk_limit_ * teams);
  const std::int64_t size = divide_up(count, rounds * teams * multiple_) * multiple_;
  std::vector<Tensors> results(divide_up(count, size));
  std::atomic<std::int64_t> next = 0;
  on_cores(teams, [&](std::int64_t /*team*/) {
    for (std::int64_t i = next++; i < std::ssize(results); i = next++)
      results[i] = work_(rows_of(inputs, i * size, size));
  });
  return joined(results);
}

Tensors BatchRunner::run_as_graph(const Tensors& inputs) {
  const std::int64_t count = inputs[0].size(0);
  const std::int64_t wanted = divide_up(count, divide_up(count, chunk_limit_) * multiple_) * multiple_;
  if (graph_inputs_.empty() || graph_inputs_[0].size(0) * 3 < wanted * 2) {
    replay_ = nullptr;
    graph_outputs_.clear();
    runs_ = 0;
    Tensors buffers;
    for (const at::Tensor& input : inputs) {
      Shape shape = input.sizes().vec();
      shape[0] = wanted;
      // A short chunk leaves the last rows as they are, so they start out valid.
      buffers.push_back(at::empty(shape, input.options().device(device_)).copy_(input.narrow(0, 0, 1).to(device_)));
    }
    graph_inputs_ = std::move(buffers);
  }
  const std::int64_t size = graph_inputs_[0].size(0);
  std::vector<Tensors> results;
  for (std::int64_t first = 0; first < count; first += size) results.push_back(run_chunk(rows_of(inputs, first, size)));
  return joined(results);
}

Tensors BatchRunner::run_chunk(const Tensors& chunk) {
  const std::int64_t count = chunk[0].size(0);
  for (std::size_t i = 0; i < chunk.size(); ++i)
    graph_inputs_[i].narrow(0, 0, count).copy_(chunk[i], /*non_blocking=*/true);
  const auto work = [this] { graph_outputs_ = work_(graph_inputs_); };
  if (runs_ == 1) {
    replay_ = capture_graph(device_, work);
    captures_ += replay_ ? 1 : 0;
  }
  if (replay_)
    replay_();
  else
    work();
  runs_ = std::min(runs_ + 1, 2);
  Tensors outputs = rows_of(graph_outputs_, 0, count);
  for (at::Tensor& output : outputs) output = output.clone(at::MemoryFormat::Contiguous);
  return outputs;
}

at::Tensor view_of(const Batch& batch) {
  return at::from_blob(const_cast<float*>(batch.values.data()), {batch.count(), elements(batch.shape)});
}

at::Tensor to_host(const at::Tensor& tensor) {
  if (tensor.is_cpu()) return tensor.contiguous();
  return at::empty(tensor.sizes(), tensor.options().device(at::kCPU).pinned_memory(true)).copy_(tensor);
}

Batch to_batch(const at::Tensor& tensor, const Shape& shape) {
  const at::Tensor host = to_host(tensor);
  return {shape, {host.data_ptr<float>(), host.data_ptr<float>() + host.numel()}};
}

}  // namespace flowcurve
