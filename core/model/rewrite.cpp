#include "core/model/rewrite.h"

#include <set>

#include "core/base/error.h"
#include "core/model/graph_tools.h"

namespace flowcurve {
namespace {

void replace_input(jit::Node* node, std::size_t index, const c10::IValue& value) {
  const jit::WithInsertPoint before(node);
  node->replaceInput(index, node->owningGraph()->insertConstant(value));
}

void widen_types(jit::Node* node) {
  const c10::FunctionSchema* schema = node->maybeSchema();
  const auto index = schema ? schema->argumentIndexWithName("dtype") : std::nullopt;
  const auto type = index ? jit::toIValue(node->input(*index)) : std::nullopt;
  if (type && type->isInt() && (type->toScalarType() == at::kHalf || type->toScalarType() == at::kBFloat16))
    replace_input(node, *index, at::kFloat);
}

void check_range(const at::Tensor& indices, std::int64_t lowest, std::int64_t size) {
  if (!indices.defined() || indices.numel() == 0 || !at::isIntegralType(indices.scalar_type(), false)) return;
  for (const auto index : {indices.min().item<std::int64_t>(), indices.max().item<std::int64_t>()}) {
    if (index < lowest || index >= size) throw std::runtime_error(text("it looks up entry ", index, " of ", size));
  }
}

at::Tensor check_lookup(c10::Symbol kind, c10::ArrayRef<c10::IValue> inputs) {
  const at::Tensor& table = inputs[0].toTensor();
  if (kind == c10::aten::embedding) check_range(inputs[1].toTensor(), 0, table.size(0));
  if (kind == c10::aten::index_select) check_range(inputs[2].toTensor(), 0, table.size(inputs[1].toInt()));
  if (kind == c10::aten::index && inputs[1].isList() && inputs[1].toListRef().at(0).isTensor())
    check_range(inputs[1].toListRef()[0].toTensor(), -table.size(0), table.size(0));
  return table;
}

}  // namespace

at::Tensor adapted(const at::Tensor& tensor, at::Device device) {
  // Traced arithmetic on sizes uses plain numbers, which must stay on the host and exact.
  if (tensor.dim() == 0)
    return tensor.is_floating_point() && tensor.element_size() == 2 ? tensor.to(at::kFloat) : tensor;
  return tensor.to(device, tensor.is_floating_point() ? at::kFloat : tensor.scalar_type());
}

std::vector<at::Tensor> tensors_in(const c10::IValue& value) {
  std::vector<at::Tensor> all;
  std::set<const c10::TensorImpl*> seen;
  value.visit([&](const c10::IValue& part) {
    if (part.isTensor() && part.toTensor().defined() && seen.insert(part.unsafeToTensorImpl()).second)
      all.push_back(part.toTensor());
    return false;
  });
  return all;
}

void retarget(jit::Graph& graph, at::Device device) {
  for (jit::Node* node : nodes_of(graph.block())) {
    if (node->kind() != c10::prim::Constant) {
      widen_types(node);
    } else if (node->output()->type()->kind() == c10::TypeKind::DeviceObjType) {
      node->s_(c10::attr::value, device.str());
    } else if (node->hasAttribute(c10::attr::value) && node->kindOf(c10::attr::value) == jit::AttributeKind::t) {
      node->t_(c10::attr::value, adapted(node->t(c10::attr::value), device));
      node->output()->setType(c10::TensorType::get());
    } else if (const auto value = jit::toIValue(node->output())) {
      for (const at::Tensor& tensor : tensors_in(*value)) tensor.set_data(adapted(tensor, device));
    }
  }
}

void check_indices(jit::Graph& graph) {
  for (jit::Node* node : nodes_of(graph.block())) {
    const c10::Symbol kind = node->kind();
    const bool looks_up = kind == c10::aten::embedding || kind == c10::aten::index_select || kind == c10::aten::index;
    if (!looks_up || !node->input(0)->type()->cast<c10::TensorType>()) continue;
    node->replaceInput(0, insert_kernel(node, node->inputs(), std::bind_front(check_lookup, kind)));
  }
}

}  // namespace flowcurve
