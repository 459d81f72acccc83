#include "core/cuda/runtime.h"

#if FLOWCURVE_CUDA_GRAPHS
#include <ATen/Context.h>
#include <ATen/core/CachingHostAllocator.h>
#include <ATen/cuda/CUDAEvent.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAGuard.h>

#include <map>
#include <mutex>
#endif

namespace flowcurve {
#if FLOWCURVE_CUDA_GRAPHS
namespace {

/// Each graph registers with the one random generator, which has no lock.
std::mutex graph_mutex;
bool graph_died = false;

/// A graph with an event that follows its last replay, since it must not be destroyed while one is pending.
class CapturedGraph {
 public:
  ~CapturedGraph() {
    // A failure has poisoned the context, and the next launch reports it.
    if (last_replay_.isCreated()) static_cast<void>(cudaEventSynchronize(last_replay_.event()));
    const std::scoped_lock lock(graph_mutex);
    graph.reset();
    graph_died = true;
  }

  void replay() {
    graph->replay();
    last_replay_.record();
  }

  std::optional<at::cuda::CUDAGraph> graph{std::in_place};

 private:
  at::cuda::CUDAEvent last_replay_;
};

/// Torch leaves its allocators in capture mode when a capture has been invalidated.
void leave_capture(c10::Device device, c10::MempoolId_t pool) {
  static_cast<void>(cudaGetLastError());
  try {
    c10::cuda::CUDACachingAllocator::endAllocateToPool(device.index(), pool);
  } catch (const c10::Error&) {
    // The capture did end, and only its graph could not be built.
    return;
  }
  c10::cuda::CUDACachingAllocator::releasePool(device.index(), pool);
  at::getHostAllocator(at::kCUDA)->end_allocate_to_pool(pool);
}

}  // namespace

CudaVersions get_cuda_versions(int device_index) {
  CudaVersions versions{.runtime = CUDART_VERSION};
  int major = 0, minor = 0;
  // Each call leaves its result at 0 if it fails.
  static_cast<void>(cudaDriverGetVersion(&versions.driver));
  static_cast<void>(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device_index));
  static_cast<void>(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device_index));
  static_cast<void>(cudaGetLastError());
  versions.capability = 10 * major + minor;
  return versions;
}

std::string gpu_name(c10::Device device) {
  cudaDeviceProp properties{};
  C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, device.index()));
  return properties.name;
}

// Torch's pool hands one stream to several threads, and the work of one would land in another's capture.
// Streams go back to `spare` when their thread ends, since the allocator caches memory by stream.
c10::Stream thread_stream(c10::Device device) {
  using Streams = std::multimap<c10::DeviceIndex, cudaStream_t>;
  static std::mutex mutex;
  static Streams spare;
  struct Owned {
    Streams streams;
    ~Owned() {
      const std::scoped_lock lock(mutex);
      spare.merge(streams);
    }
  };
  thread_local Owned owned;
  const c10::DeviceIndex index = device.index();
  if (!owned.streams.contains(index)) {
    const std::scoped_lock lock(mutex);
    if (spare.contains(index)) {
      owned.streams.insert(spare.extract(index));
    } else {
      at::globalContext().lazyInitDevice(at::kCUDA);
      const c10::cuda::CUDAGuard on_device(index);
      cudaStream_t stream = nullptr;
      C10_CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
      owned.streams.emplace(index, stream);
    }
  }
  return c10::cuda::getStreamFromExternal(owned.streams.find(index)->second, index);
}

void* current_stream() { return c10::cuda::getCurrentCUDAStream().stream(); }

void return_graph_memory() {
  const std::scoped_lock lock(graph_mutex);
  // It waits for the whole device, so only when there is something to gain.
  if (std::exchange(graph_died, false)) c10::cuda::CUDACachingAllocator::emptyCache();
}

std::function<void()> capture_graph(c10::Device device, const std::function<void()>& work) {
  return_graph_memory();
  const auto captured = std::make_shared<CapturedGraph>();
  auto& graph = captured->graph;
  const auto pool = at::cuda::graph_pool_handle();
  const std::scoped_lock lock(graph_mutex);
  graph->capture_begin(pool, cudaStreamCaptureModeThreadLocal);
  bool whole = true;
  try {
    work();
  } catch (const std::exception&) {
    whole = false;
  }
  try {
    graph->capture_end();
  } catch (const c10::Error&) {
    leave_capture(device, pool);
    whole = false;
  }
  if (whole) return [captured] { captured->replay(); };
  return {};
}

#else

CudaVersions get_cuda_versions(int /*device_index*/) { return {}; }
std::string gpu_name(c10::Device device) { return device.str(); }
c10::Stream thread_stream(c10::Device device) { return c10::Stream(c10::Stream::DEFAULT, device); }
void return_graph_memory() {}
std::function<void()> capture_graph(c10::Device /*device*/, const std::function<void()>& /*work*/) { return {}; }

#endif
}  // namespace flowcurve
