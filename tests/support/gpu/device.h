#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

#include "tests/support/gpu/tally.h"

// The simulated GPU's memory, streams and graphs. Each thread is one stream, and work is done as it is launched.
namespace flowcurve::test {

c10::Allocator* gpu_allocator();

/// Device addresses crash a program that reads them. This gives the real one.
void* on_host(const void* address);
/// The same memory, without owning it, as a kernel sees it. Counts a fault if another stream may still be writing it.
at::Tensor on_host(const at::Tensor& tensor);
void mark_written(const at::Tensor& tensor);

/// For work that has just been done. A capture keeps `again` for its replays.
void launched(std::function<void()> again);
/// The host waits for this stream, which ends a capture with an exception.
void wait_for_gpu(const std::string& reason);
/// Counts the fault, and throws.
[[noreturn]] void break_rule(const std::string& fault);

}  // namespace flowcurve::test
