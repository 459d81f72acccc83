#include "core/cuda/runtime.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "tests/support/gpu/device.h"
#include "tests/support/gpu/tally.h"

// Shows the simulated GPU to LibTorch and to the engine.
namespace flowcurve::test {
namespace {

const c10::Stream kStream(c10::Stream::DEFAULT, c10::Device(c10::kCUDA, 0));

CudaVersions simulated_versions;

struct Hooks : at::CUDAHooksInterface {
  explicit Hooks(at::CUDAHooksArgs /*none*/) {}
  void init() const override {}
  [[nodiscard]] bool isBuilt() const override { return true; }
  [[nodiscard]] bool hasCUDA() const override { return true; }
  [[nodiscard]] bool hasPrimaryContext(c10::DeviceIndex /*device*/) const override { return true; }
  [[nodiscard]] int getNumGPUs() const override { return 1; }
  [[nodiscard]] c10::DeviceIndex deviceCount() const override { return 1; }
  [[nodiscard]] c10::Allocator* getPinnedMemoryAllocator() const override { return c10::GetCPUAllocator(); }
  [[nodiscard]] const at::Generator& getDefaultGenerator(c10::DeviceIndex /*device*/) const override {
    return at::detail::getDefaultCPUGenerator();
  }
};

struct Guard : c10::impl::NoOpDeviceGuardImpl<c10::kCUDA> {
  [[nodiscard]] c10::Device getDevice() const override { return kStream.device(); }
  [[nodiscard]] c10::Device exchangeDevice(c10::Device /*device*/) const override { return kStream.device(); }
  [[nodiscard]] c10::Stream getStream(c10::Device /*device*/) const noexcept override { return kStream; }
  [[nodiscard]] c10::Stream exchangeStream(c10::Stream /*stream*/) const noexcept override { return kStream; }
  void synchronizeStream(const c10::Stream& /*stream*/) const override { wait_for_gpu("synchronising"); }
};

C10_REGISTER_GUARD_IMPL(CUDA, Guard)
const c10::AllocatorRegisterer<c10::kCUDA> kRegistered(gpu_allocator());

}  // namespace
}  // namespace flowcurve::test

namespace at {
C10_REGISTER_CLASS(CUDAHooksRegistry, CUDAHooks, flowcurve::test::Hooks)
}

namespace flowcurve {
CudaVersions get_cuda_versions(int /*device_index*/) { return test::simulated_versions; }
void test::set_cuda_versions(int driver, int capability) { simulated_versions = {driver, 13'000, capability}; }
std::string gpu_name(c10::Device /*device*/) { return "Simulated GPU"; }
c10::Stream thread_stream(c10::Device /*device*/) { return test::kStream; }
void* current_stream() { return nullptr; }
void return_graph_memory() {}
}  // namespace flowcurve
