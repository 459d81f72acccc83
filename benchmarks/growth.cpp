// growth [DEVICE]: changes the count, the NFE or the model of a live preview 3,000 times, and prints the memory in use.
#include <c10/core/CachingDeviceAllocator.h>
#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <iostream>
#include <random>
#include <semaphore>

#include "core/base/locations.h"
#include "core/model/network.h"
#include "core/sampling/live_preview.h"
#include "core/schedule/compile.h"

using namespace flowcurve;

namespace {

constexpr int kChanges = 3000;
constexpr std::array kModels{"emoji-flow", "fashion-flow", "mixture-velocity"};

/// With what LibTorch has cached, where the memory of graphs that have ended would hide.
std::int64_t gpu_bytes(const Model& model) {
  if (!model.on_gpu()) return 0;
  return c10::getDeviceAllocator(c10::kCUDA)
      ->getDeviceStats(model.network().device().index())
      .reserved_bytes[0]
      .current;
}

void report(int changes, const Model& model) {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  const auto heap = mallinfo2();
  std::cout << "| " << changes << " | " << ((heap.uordblks + heap.hblkhd) >> 20) << " | "
            << (pages * getpagesize() >> 20) << " | " << (gpu_bytes(model) >> 20) << " |\n";
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string device = argc > 1 ? argv[1] : "cpu";
  std::binary_semaphore done(0);
  LivePreview live(
      [&](const Frame& frame) {
        if (frame.complete) done.release();
      },
      [](std::uint64_t /*request*/, const std::string& cause) { throw std::runtime_error(cause); });
  PreviewRequest request;
  const auto show = [&](const char* model, int count, int nfe) {
    if (model) request.model = Model::load(bundled_model(model), {device});
    if (count > 0) request.inputs = std::make_shared<Inputs>(make_inputs(request.model->card(), count, 0));
    request.plan = request.untrained = compile({.nfe = nfe}, request.model->source());
    live.request(request);
    done.acquire();
  };

  std::mt19937 random(0);
  const auto up_to = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
  std::cout << "| changes | heap, MiB | resident, MiB | GPU, MiB |\n|---|---|---|---|\n";
  for (int change = 0; change <= kChanges; ++change) {
    if (change % 500 == 0) {
      // Each reading is taken in the same state.
      show(kModels[0], 16, 6);
      report(change, *request.model);
    } else if (change % 10 == 0) {
      show(kModels[up_to(3) - 1], up_to(32), up_to(8));
    } else {
      show(nullptr, change % 2 * up_to(32), up_to(8));
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
