#pragma once

#include <cstdint>
#include <format>
#include <new>
#include <stdexcept>

#include "core/base/batch.h"

namespace flowcurve {

/// Runs `work`, which holds `count` float32 samples of this shape, and names their size if memory runs out.
template <class Work>
auto with_memory_context(std::int64_t count, const Shape& shape, const Work& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    const double gibibytes = static_cast<double>(count) * static_cast<double>(elements(shape)) * sizeof(float) / 0x1p30;
    throw std::runtime_error(
        std::format("out of memory: {} samples of shape {} take {:.3g} GiB for each copy; use fewer", count,
                    describe(shape), gibibytes));
  }
}

}  // namespace flowcurve
