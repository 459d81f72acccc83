#include <ATen/ATen.h>
#include <ATen/EmptyTensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include <set>

#include "tests/support/gpu/device.h"

// LibTorch's operators on the simulated GPU: each runs its CPU kernel, once CUDA's rules for its operands are met.
namespace flowcurve::test {
namespace {
using at::Tensor;
using torch::jit::Stack;

const c10::DispatchKeySet kGpuKeys(c10::DispatchKey::CUDA);
const c10::DispatchKeySet kHostKeys(c10::DispatchKey::CPU);

/// The host is very slow at these in half precision, and a GPU sums them in float32 too.
const std::set<std::string> kProducts{"aten::convolution", "aten::_convolution", "aten::convolution_backward",
                                      "aten::mm",          "aten::addmm",        "aten::bmm"};
/// Besides the pointwise operators other than clamps, these take a number that is held in a host tensor.
const std::set<std::string> kTakeNumbers{"aten::fill_", "aten::masked_fill_"};
const std::set<std::string> kTakeIndices{"aten::index", "aten::_index_put_impl_"};

c10::IValue with_tensors(const c10::IValue& value, const std::function<Tensor(const Tensor&)>& change) {
  if (value.isTensor()) return value.toTensor().defined() ? change(value.toTensor()) : value;
  if (!value.isList()) return value;
  c10::impl::GenericList changed(value.toList().elementType());
  for (const c10::IValue& element : value.toListRef()) changed.push_back(with_tensors(element, change));
  return changed;
}

bool is_written(const c10::Argument& argument) { return argument.alias_info() && argument.alias_info()->isWrite(); }

Tensor host_operand(const c10::OperatorHandle& op, const Tensor& tensor) {
  const std::string& name = op.schema().name();
  if (kTakeIndices.contains(name) && tensor.scalar_type() == at::kBool) wait_for_gpu(name + " with a mask");
  if (tensor.is_cuda()) return on_host(tensor);
  if (name == "aten::copy_") return tensor;
  // A graph keeps the value that it had.
  if (tensor.dim() == 0 &&
      ((op.hasTag(at::Tag::pointwise) && !name.starts_with("aten::clamp")) || kTakeNumbers.contains(name)))
    return tensor.clone();
  if (!kTakeIndices.contains(name)) break_rule(c10::str(name, " mixes the device with a host tensor ", tensor.sizes()));
  wait_for_gpu(name + " with indices on the host");
  return tensor;
}

Stack compute(const c10::OperatorHandle& op, Stack stack) {
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  std::set<at::ScalarType> types;
  if (kProducts.contains(op.schema().name()) && !is_written(op.schema().arguments().back())) {
    for (c10::IValue& value : stack)
      value = with_tensors(value, [&](const Tensor& x) { return types.insert(x.scalar_type()), x.to(at::kFloat); });
  }
  if (types.size() > 1) break_rule(op.schema().name() + " mixes types");
  op.redispatchBoxed(kHostKeys, &stack);
  if (types.empty()) return stack;
  for (c10::IValue& value : stack) value = with_tensors(value, [&](const Tensor& x) { return x.to(*types.begin()); });
  return stack;
}

Tensor empty_strided(at::IntArrayRef sizes, at::IntArrayRef strides, std::optional<at::ScalarType> type,
                     std::optional<at::Layout> /*layout*/ = {}, std::optional<at::Device> /*device*/ = {},
                     std::optional<bool> /*pinned*/ = {}) {
  return at::detail::empty_strided_generic(sizes, strides, gpu_allocator(), kGpuKeys, type.value_or(at::kFloat));
}

Tensor empty(at::IntArrayRef sizes, std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
             std::optional<at::Device> /*device*/, std::optional<bool> /*pinned*/,
             std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(sizes, gpu_allocator(), kGpuKeys, type.value_or(at::kFloat), format);
}

Tensor upload(const Tensor& values) {
  const Tensor dense = values.is_non_overlapping_and_dense() ? values : values.contiguous();
  Tensor tensor = empty_strided(dense.sizes(), dense.strides(), dense.scalar_type());
  on_host(tensor).copy_(dense);
  mark_written(tensor);
  return tensor;
}

void take_memory(const Tensor& tensor, const Tensor& other) {
  tensor.unsafeGetTensorImpl()->set_storage_keep_dtype(other.storage());
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(other.sizes(), other.strides(), 0);
}

const Tensor& resize(const Tensor& tensor, at::IntArrayRef sizes, std::optional<at::MemoryFormat> format) {
  if (c10::multiply_integers(sizes) > tensor.numel())
    take_memory(tensor, empty(sizes, tensor.scalar_type(), {}, {}, {}, format));
  else if (tensor.sizes() != sizes)
    tensor.unsafeGetTensorImpl()->set_sizes_contiguous(sizes);
  return tensor;  // NOLINT(bugprone-return-const-ref-from-parameter): LibTorch's signature.
}

void wait_if_needed(const c10::OperatorHandle& op, const Stack& given) {
  const std::string& name = op.schema().name();
  if (name == "aten::equal" && given[0].toTensor().sizes() != given[1].toTensor().sizes()) return;
  if (name == "aten::copy_" && given[0].toTensor().device() != given[1].toTensor().device())
    wait_for_gpu(c10::str("a copy of ", given[1].toTensor().sizes(), " from ", given[1].toTensor().device()));
  if (op.hasTag(at::Tag::data_dependent_output) || (op.hasTag(at::Tag::dynamic_output_shape) && name != "aten::index"))
    wait_for_gpu(name);
}

void run(const c10::OperatorHandle& op, Stack* stack) {
  const auto& arguments = op.schema().arguments();
  const auto& returns = op.schema().returns();
  // A view reads no memory.
  if (!returns.empty() && returns[0].alias_info() && !is_written(returns[0]))
    return op.redispatchBoxed(kHostKeys, stack);
  const Stack given = torch::jit::pop(*stack, arguments.size());
  const auto is_unsized = [&](std::size_t i) {
    return arguments[i].is_out() && given[i].isTensor() && given[i].toTensor().numel() == 0;
  };
  Stack operands;
  for (std::size_t i = 0; i < given.size(); ++i) {
    operands.push_back(is_unsized(i) ? at::empty({0}, given[i].toTensor().dtype())
                                     : with_tensors(given[i], std::bind_front(host_operand, op)));
  }
  Stack results = compute(op, operands);

  Stack written;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!is_written(arguments[i])) continue;
    if (is_unsized(i)) {
      take_memory(given[i].toTensor(), upload(operands[i].toTensor()));
      operands[i] = on_host(given[i].toTensor());
    }
    written.push_back(with_tensors(given[i], [](const Tensor& x) { return x.is_cuda() ? mark_written(x), x : x; }));
  }
  std::vector<Tensor> places;
  for (std::size_t i = 0; i < results.size(); ++i) {
    stack->push_back(is_written(returns[i]) ? written.at(i) : with_tensors(results[i], upload));
    if (!is_written(returns[i]))
      with_tensors(stack->back(), [&](const Tensor& x) { return places.emplace_back(on_host(x)); });
  }
  wait_if_needed(op, given);
  launched([op, operands, places] {
    std::size_t next = 0;
    for (const c10::IValue& result : compute(op, operands)) {
      if (!places.empty()) with_tensors(result, [&](const Tensor& x) { return places.at(next++).copy_(x); });
    }
  });
}

TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", empty_strided);
  library.impl("resize_", resize);
  auto& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const c10::OperatorHandle op = *dispatcher.findOp(name);
    const bool by_device = op.hasKernelForDispatchKey(c10::DispatchKey::CPU) || kProducts.contains(name.name) ||
                           name.name == "aten::copy_";
    if (name.getNamespace() == "aten" && by_device && !op.hasKernelForDispatchKey(c10::DispatchKey::CUDA))
      library.impl(c10::toString(name).c_str(), torch::CppFunction::makeFromBoxedFunction<run>());
  }
}

}  // namespace
}  // namespace flowcurve::test
