#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/grad_mode.h>
#include <c10/core/AutogradState.h>
#include <c10/core/StreamGuard.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace flowcurve {

/// `name` is auto, cpu, cuda or cuda:N. Throws InputError if there is no such device.
at::Device choose_device(const std::string& name);
std::string device_name(at::Device device);
/// Why LibTorch cannot use a GPU although NVIDIA's driver is installed.
std::optional<std::string> find_gpu_problem(int index);

/// Every way into the engine holds one. It switches gradients off, and gives the thread a CUDA stream of its own, so
/// that one thread can capture a graph while another works.
class DeviceScope {
 public:
  explicit DeviceScope(at::Device device);

 private:
  at::NoGradGuard no_gradients_;
  c10::OptionalStreamGuard stream_;
};

/// Gives each team a core to itself. A single team runs on this thread, and its operators share the cores.
void on_cores(std::int64_t teams, const std::function<void(std::int64_t)>& work);

/// Waits for this thread's work on the device.
void synchronize(at::Device device);

/// Bytes that one job should keep for gradients at most.
std::int64_t memory_budget(at::Device device);
bool is_out_of_memory(const std::exception& error);

}  // namespace flowcurve
