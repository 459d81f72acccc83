#include "core/model/fused/cpu/runtime.h"

#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <ATen/native/CPUBlas.h>

#include <array>
#include <vector>

#include "core/model/fused/cpu/lanes.h"

namespace flowcurve {

void multiply(ProductShape shape, Strided<const float> a, Strided<const float> b, Strided<float> c, bool add) {
  at::native::cpublas::brgemm(shape.rows, shape.columns, shape.depth, a.stride, b.stride, c.stride, add, a.data, b.data,
                              c.data);
}

int register_width() {
  static const int width = at::get_cpu_capability() == "AVX512" ? 16 : at::get_cpu_capability() == "AVX2" ? 8 : 4;
  return width;
}

int free_threads() { return at::in_parallel_region() ? 1 : at::get_num_threads(); }

void share_out(std::int64_t tasks, const std::function<void(std::int64_t)>& work) {
  at::parallel_for(0, tasks, 1, [&](std::int64_t begin, std::int64_t end) {
    for (auto task = begin; task < end; ++task) work(task);
  });
}

float* scratch(std::int64_t values) {
  struct alignas(kLanes * sizeof(float)) Line {
    std::array<float, kLanes> values;
  };
  thread_local std::vector<Line> lines;
  if (std::ssize(lines) <= values / kLanes) lines.resize(values / kLanes + 1);
  return lines[0].values.data();
}

}  // namespace flowcurve
