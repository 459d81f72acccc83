#include "core/model/device.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <malloc.h>

#include <mutex>
#include <regex>

#include "core/base/error.h"
#include "core/cuda/runtime.h"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace flowcurve {
namespace {

void tune_process() {
  // By default glibc maps and unmaps each activation, and the page faults cost more than the arithmetic.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  mallopt(M_TOP_PAD, 16 << 20);
  // cuDNN compiles its attention kernels at run time, which takes longer than a whole training run.
  at::globalContext().setSDPUseCuDNN(false);
}

}  // namespace

std::optional<std::string> find_gpu_problem(int index) {
  const auto [driver, runtime, capability] = get_cuda_versions(index);
  const bool is_cuda_13 = runtime / 1000 == 13;
  if (driver > 0 && driver / 1000 < runtime / 1000) {
    return text("NVIDIA's driver supports CUDA ", driver / 1000, '.', driver % 1000 / 10, ", and PyTorch needs CUDA ",
                runtime / 1000, is_cuda_13 ? ", which is driver 580 or later" : "");
  }
  if (is_cuda_13 && capability > 0 && capability < 75)
    return text("its compute capability is ", capability / 10, '.', capability % 10, ", and CUDA 13 needs 7.5 or more");
  return std::nullopt;
}

at::Device choose_device(const std::string& name) {
  static std::once_flag tuned;
  std::call_once(tuned, tune_process);
  if (name == "cpu") return at::kCPU;
  const auto gpus = static_cast<int>(at::getNumGPUs());
  if (name == "auto") return gpus > 0 && !find_gpu_problem(0) ? at::Device(at::kCUDA, 0) : at::Device(at::kCPU);
  std::smatch match;
  if (name.size() > 8 || !std::regex_match(name, match, std::regex("cuda(?::([0-9]+))?")))
    refuse("the device must be auto, cpu, cuda or cuda:N, not \"", name.substr(0, 60), '"');
  const int index = match[1].matched ? std::stoi(match[1]) : 0;
  if (const auto problem = find_gpu_problem(index)) refuse("the device ", name, " cannot be used: ", *problem);
  if (index >= gpus) refuse("there is no device ", name, ": LibTorch finds ", gpus, " CUDA devices");
  return {at::kCUDA, static_cast<c10::DeviceIndex>(index)};
}

std::string device_name(at::Device device) {
  if (device.is_cpu()) return text("CPU, ", at::get_num_threads(), at::get_num_threads() == 1 ? " thread" : " threads");
  return gpu_name(device);
}

DeviceScope::DeviceScope(at::Device device) {
  // Backward passes stay on the calling thread, with its stream and its warmed-up cuDNN plans.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  if (device.is_cuda()) stream_.reset_stream(thread_stream(device));
}

void on_cores(std::int64_t teams, const std::function<void(std::int64_t)>& work) {
  at::parallel_for(0, teams, 1, [&](std::int64_t begin, std::int64_t end) {
    const DeviceScope scope(at::kCPU);
#ifdef _OPENMP
    // Tells oneDNN to block its loops for one core. It holds inside this parallel region only.
    if (omp_in_parallel() != 0 && at::get_num_threads() > 1) omp_set_num_threads(1);
#endif
    for (auto team = begin; team < end; ++team) work(team);
  });
}

void synchronize(at::Device device) {
  if (device.is_cuda()) c10::impl::VirtualGuardImpl(device.type()).getStream(device).synchronize();
}

std::int64_t memory_budget(at::Device device) {
  // A core gains nothing from activations that are far larger than its cache.
  if (device.is_cpu()) return std::int64_t{at::get_num_threads()} * (96 << 20);
  return_graph_memory();
  return static_cast<std::int64_t>(at::getDeviceAllocator(device.type())->getMemoryInfo(device.index()).first / 4);
}

bool is_out_of_memory(const std::exception& error) {
  // The TorchScript interpreter rethrows everything as one type, so only the text tells.
  const std::string_view what = error.what();
  return std::ranges::any_of(std::array{"out of memory", "can't allocate memory", "bad_alloc"},
                             [&](const char* sign) { return what.find(sign) != what.npos; });
}

}  // namespace flowcurve
