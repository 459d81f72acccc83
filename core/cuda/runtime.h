#pragma once

#include <c10/core/Stream.h>

#include <functional>
#include <string>

// With the kernels, all that the engine takes from CUDA. The tests link a simulated GPU in its place.
namespace flowcurve {

/// CUDA versions are 1000 · major + 10 · minor, and a compute capability is 10 · major + minor. What is absent is 0.
struct CudaVersions {
  int driver = 0;
  int runtime = 0;
  int capability = 0;
};
CudaVersions get_cuda_versions(int device_index);

std::string gpu_name(c10::Device device);

/// A stream that no other thread has.
c10::Stream thread_stream(c10::Device device);
/// As the kernels take it.
void* current_stream();

/// Captures the CUDA work of a function that has run before on this thread, and returns what replays it.
/// Returns nothing if it cannot be captured, for instance because it waits for the device.
std::function<void()> capture_graph(c10::Device device, const std::function<void()>& work);
/// LibTorch keeps the memory of graphs that have ended, and lends it to nothing else, until this is called.
void return_graph_memory();

}  // namespace flowcurve
