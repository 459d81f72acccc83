#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace flowcurve {

struct Installation {
  std::string libtorch;
  bool cuda_graphs = false;   ///< Built with them.
  bool cuda_kernels = false;  ///< Built with the fused kernels.
  std::vector<std::string> devices;
};

Installation describe_installation();

struct Check {
  std::string name;
  double error = 0;  ///< Relative.
  double limit = 0;

  [[nodiscard]] bool passed() const { return error <= limit; }
};

/// Compares each fast path on the device, forward and backward, with the network run as written on the CPU.
std::vector<Check> check_fast_paths(const std::filesystem::path& model, const std::filesystem::path& card,
                                    const std::string& device);

}  // namespace flowcurve
