#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A program that links `simulated_gpu` in place of CUDA finds one device, cuda:0, which computes on the host under a
// GPU's rules. It says nothing of a real one's speed or rounding, nor of the code in core/cuda.
namespace flowcurve::test {

/// What the simulated GPU was asked to do.
struct Tally {
  std::int64_t launches = 0;  ///< Operators and kernels outside graphs.
  std::int64_t captures = 0;
  std::int64_t replays = 0;
  std::int64_t replayed = 0;  ///< Operators and kernels inside those replays.
  std::int64_t waits = 0;     ///< Of the host for the device.
  /// Each rule that was broken, since the engine falls back quietly after some.
  std::vector<std::string> faults;
};

/// Since the last call.
Tally take_tally();

inline constexpr std::int64_t kGpuBytes = std::int64_t{8} << 30;
void set_gpu_bytes(std::int64_t total);
std::int64_t gpu_bytes_held();

/// As in CudaVersions, beside a runtime of CUDA 13. Zeros report no problem.
void set_cuda_versions(int driver, int capability);

}  // namespace flowcurve::test
