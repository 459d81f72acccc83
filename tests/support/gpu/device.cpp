#include "tests/support/gpu/device.h"

#include <ATen/ops/from_blob.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/alloc_cpu.h>

#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "core/cuda/runtime.h"

namespace flowcurve::test {
namespace {

constexpr std::uintptr_t kDeviceBit = std::uintptr_t{1} << 62;

std::mutex mutex;
Tally tally;
std::atomic<std::int64_t> total_bytes = kGpuBytes;
std::atomic<std::int64_t> held_bytes;

/// How often the host has waited for a stream.
using Clock = std::atomic<std::int64_t>;
thread_local const auto clock = std::make_shared<Clock>(0);

struct Block {
  explicit Block(std::size_t bytes) : size(static_cast<std::int64_t>(bytes)), data(c10::alloc_cpu(bytes)) {
    held_bytes += size;
  }
  Block(const Block&) = delete;
  ~Block() {
    c10::free_cpu(data);
    held_bytes -= size;
  }
  /// All ones are not a number in any floating type.
  void spoil() const { std::fill_n(static_cast<char*>(data), size, '\xff'); }

  std::int64_t size;
  void* data;
  std::atomic<bool> freed = false;
  std::shared_ptr<Clock> writer;
  std::int64_t written_at = 0;
};
using BlockPtr = std::shared_ptr<Block>;

/// As in CUDA, it holds bare addresses, and a pool of its own for what was allocated during the capture.
struct Graph {
  std::vector<std::function<void()>> launches;
  std::set<BlockPtr> pool;
  std::multimap<std::int64_t, BlockPtr> spare;
  std::set<BlockPtr> borrowed;
  bool whole = true;
};
thread_local Graph* capturing = nullptr;

void count(std::int64_t Tally::* what, std::int64_t more = 1) {
  const std::scoped_lock lock(mutex);
  tally.*what += more;
}

const BlockPtr& block_of(const at::Tensor& tensor) {
  return *static_cast<BlockPtr*>(tensor.storage().data_ptr().get_context());
}

void release(void* context) {
  const std::unique_ptr<BlockPtr> owner(static_cast<BlockPtr*>(context));
  const BlockPtr& block = *owner;
  block->freed = true;
  if (capturing && capturing->pool.contains(block)) capturing->spare.emplace(block->size, block);
}

struct Allocator : c10::DeviceAllocator {
  c10::DataPtr allocate(std::size_t bytes) override {
    const auto size = static_cast<std::int64_t>(bytes);
    const bool spare = capturing && capturing->spare.contains(size);
    TORCH_CHECK_WITH(OutOfMemoryError, spare || held_bytes + size <= total_bytes, "CUDA out of memory");
    const BlockPtr block = spare ? capturing->spare.extract(size).mapped() : std::make_shared<Block>(bytes);
    if (capturing) capturing->pool.insert(block);
    block->freed = false;
    block->spoil();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    auto* address = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(block->data) | kDeviceBit);
    return {address, new BlockPtr(block), release, c10::Device(c10::kCUDA, 0)};
  }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    std::memcpy(on_host(to), on_host(from), bytes);
  }
  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex /*device*/) override {
    c10::CachingDeviceAllocator::DeviceStats stats;
    stats.reserved_bytes[0].current = held_bytes;
    return stats;
  }
  std::pair<std::size_t, std::size_t> getMemoryInfo(c10::DeviceIndex /*device*/) override {
    return {std::max<std::int64_t>(total_bytes - held_bytes, 0), total_bytes};
  }
  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t /*pool*/) override {}
  void recordStream(const c10::DataPtr& /*memory*/, c10::Stream /*stream*/) override {}
  void resetAccumulatedStats(c10::DeviceIndex /*device*/) override {}
  void resetPeakStats(c10::DeviceIndex /*device*/) override {}
};

void replay(const Graph& graph) {
  for (const BlockPtr& block : graph.borrowed) {
    if (block->freed) break_rule("a graph reads memory that has been freed");
  }
  for (const auto& launch : graph.launches) launch();
  count(&Tally::replays);
  count(&Tally::replayed, std::ssize(graph.launches));
}

}  // namespace

Tally take_tally() {
  const std::scoped_lock lock(mutex);
  return std::exchange(tally, {});
}

std::int64_t gpu_bytes_held() { return held_bytes; }
void set_gpu_bytes(std::int64_t total) { total_bytes = total; }

c10::Allocator* gpu_allocator() {
  static auto* allocator = new Allocator;
  return allocator;
}

void* on_host(const void* address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(address) & ~kDeviceBit);
}

at::Tensor on_host(const at::Tensor& tensor) {
  const BlockPtr& block = block_of(tensor);
  if (block->writer && block->writer != clock && *block->writer == block->written_at)
    break_rule(c10::str("a stream reads ", tensor.sizes(), " before another is known to have written it"));
  if (capturing && !capturing->pool.contains(block)) capturing->borrowed.insert(block);
  return at::from_blob(on_host(tensor.const_data_ptr()), tensor.sizes(), tensor.strides(), tensor.dtype());
}

void mark_written(const at::Tensor& tensor) {
  block_of(tensor)->writer = clock;
  block_of(tensor)->written_at = *clock;
}

void launched(std::function<void()> again) {
  capturing ? capturing->launches.push_back(std::move(again)) : count(&Tally::launches);
}

void wait_for_gpu(const std::string& reason) {
  if (capturing) break_rule("a capture waits for the device: " + reason);
  ++*clock;
  count(&Tally::waits);
}

void break_rule(const std::string& fault) {
  if (capturing) capturing->whole = false;
  const std::scoped_lock lock(mutex);
  tally.faults.push_back(fault);
  throw std::runtime_error(fault);
}

}  // namespace flowcurve::test

std::function<void()> flowcurve::capture_graph(c10::Device /*device*/, const std::function<void()>& work) {
  using namespace test;
  const auto graph = std::make_shared<Graph>();
  capturing = graph.get();
  try {
    work();
  } catch (const std::exception&) {
    graph->whole = false;
  }
  capturing = nullptr;
  // A real capture computes nothing.
  for (const BlockPtr& block : graph->pool) block->spoil();
  if (!graph->whole) return {};
  count(&Tally::captures);
  return [graph] { replay(*graph); };
}
