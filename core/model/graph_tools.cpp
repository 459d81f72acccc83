#include "core/model/graph_tools.h"

#include <torch/csrc/jit/runtime/operator.h>

#include <mutex>

#include "core/model/writes.h"

namespace flowcurve {
namespace {

struct HeldKernel : torch::CustomClassHolder {
  explicit HeldKernel(Kernel kernel) : run(std::move(kernel)) {}
  Kernel run;
};

jit::Operation kernel_operation(const jit::Node* node) {
  const auto held = c10::static_intrusive_pointer_cast<HeldKernel>(node->ival(c10::attr::value).toCapsule());
  return [held, count = node->inputs().size()](jit::Stack& stack) {
    at::Tensor result = held->run(jit::last(stack, count));
    jit::drop(stack, count);
    stack.emplace_back(std::move(result));
  };
}

}  // namespace

bool is_number(const jit::Value* value, double number) {
  const auto constant = jit::toIValue(value);
  if (!constant) return false;
  if (constant->isTensor()) return constant->toTensor().dim() == 0 && constant->toTensor().item<double>() == number;
  return constant->isScalar() && constant->toScalar().toDouble() == number;
}

bool is_tensor(const jit::Value* value) { return value->type()->kind() == c10::TypeKind::TensorType; }

bool is_sum(const jit::Node* node) {
  return node && node->kind() == aten::add && node->inputs().size() == 3 && is_number(node->input(2), 1);
}

jit::Node* sole_user(jit::Value* value) {
  if (value->uses().size() != 1) return nullptr;
  jit::Node* user = value->uses()[0].user;
  return changes_between(value->node(), user) ? nullptr : user;
}

std::vector<jit::Node*> nodes_of(jit::Block* block) {
  std::vector<jit::Node*> nodes;
  for (jit::Node* node : block->nodes()) {
    nodes.push_back(node);
    for (jit::Block* inner : node->blocks()) std::ranges::copy(nodes_of(inner), std::back_inserter(nodes));
  }
  return nodes;
}

std::optional<at::Tensor> constant_tensor(const jit::Value* value) {
  const auto constant = jit::toIValue(value);
  if (constant && constant->isNone()) return at::Tensor();
  return constant && constant->isTensor() ? std::optional(constant->toTensor()) : std::nullopt;
}

jit::Value* insert_kernel(jit::Node* place, c10::ArrayRef<jit::Value*> inputs, Kernel kernel) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    jit::registerOperator({"flowcurve::kernel(...) -> Tensor", kernel_operation, c10::AliasAnalysisKind::FROM_SCHEMA});
  });
  jit::Node* node = place->owningGraph()->create(c10::Symbol::fromQualString("flowcurve::kernel"), inputs);
  node->ival_(c10::attr::value, c10::IValue::make_capsule(c10::make_intrusive<HeldKernel>(std::move(kernel))));
  return node->insertBefore(place)->output();
}

void replace_with_kernel(jit::Node* node, c10::ArrayRef<jit::Value*> inputs, Kernel kernel) {
  node->output()->replaceAllUsesWith(insert_kernel(node, inputs, std::move(kernel)));
}

void replace_with_sum(jit::Node* node, c10::ArrayRef<jit::Value*> inputs,
                      const std::function<at::Tensor(Arguments, const at::Tensor&)>& kernel) {
  jit::Node* sum = sole_user(node->output());
  if (!is_sum(sum) || !sum->output()->hasUses() || !is_tensor(other_input(sum, node->output())))
    return replace_with_kernel(node, inputs, [kernel](Arguments in) { return kernel(in, {}); });
  std::vector<jit::Value*> all = inputs.vec();
  all.push_back(other_input(sum, node->output()));
  replace_with_kernel(sum, all, [kernel](Arguments in) { return kernel(in, in.back().toTensor()); });
  sum->destroy();
}

jit::Value* other_input(jit::Node* node, const jit::Value* value) {
  return node->inputs()[node->input(0) == value ? 1 : 0];
}

NormTail tail_of_norm(jit::Node* norm) {
  NormTail tail{norm};
  if (jit::Node* product = sole_user(norm->output()); product && product->kind() == aten::mul) {
    jit::Node* factor = other_input(product, norm->output())->node();
    jit::Node* sum = sole_user(product->output());
    if (is_sum(factor) && is_number(factor->input(1), 1) && is_sum(sum) && !changes_between(factor, sum) &&
        is_tensor(other_input(sum, product->output())))
      tail = {sum, {factor->inputs()[0], other_input(sum, product->output())}};
  }
  if (jit::Node* activation = sole_user(tail.last->output()); activation && activation->kind() == aten::silu) {
    tail.silu = true;
    tail.last = activation;
  }
  return tail;
}

std::optional<std::vector<jit::Value*>> convolution_inputs(jit::Node* node) {
  const bool traced = node->kind() == aten::_convolution || node->kind() == aten::convolution;
  if (node->kind() != aten::conv2d && !(traced && is_number(node->input(6), 0))) return std::nullopt;
  // Such as padding="same".
  if (node->input(4)->type()->kind() != c10::TypeKind::ListType) return std::nullopt;
  std::vector<jit::Value*> inputs = node->inputs().slice(0, 6).vec();
  inputs.push_back(node->inputs()[traced ? 8 : 6]);
  return inputs;
}

}  // namespace flowcurve
