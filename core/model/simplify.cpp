#include <torch/csrc/jit/passes/common_subexpression_elimination.h>
#include <torch/csrc/jit/passes/dead_code_elimination.h>
#include <torch/csrc/jit/passes/frozen_conv_folding.h>
#include <torch/csrc/jit/passes/remove_mutation.h>

#include "core/model/graph_tools.h"
#include "core/model/rewrite.h"
#include "core/model/writes.h"

namespace flowcurve {
namespace {

bool changes_nothing(jit::Node* node) {
  if (node->inputs().empty() || !is_tensor(node->input(0))) return false;
  if (node->kind() == aten::dropout) return is_number(node->input(2), 0);
  // It would undo channels-last, for the sake of views that become reshapes.
  if (node->kind() == aten::contiguous) return true;
  if (node->kind() == aten::div)
    return node->inputs().size() == 2 && is_number(node->input(1), 1) && is_sum(node->input(0)->node()) &&
           sole_user(node->input(0));
  if (node->kind() != aten::slice) return false;
  const auto open = [&](int input, double end) {
    return node->input(input)->mustBeNone() || is_number(node->input(input), end);
  };
  return open(2, 0) && open(3, static_cast<double>(INT64_MAX)) && is_number(node->input(4), 1);
}

/// The pass compares constants of one type by their values, which waits for a GPU, so each has its own type meanwhile.
void merge_repeats(const std::shared_ptr<jit::Graph>& graph) {
  const auto retype = [&](const std::function<c10::TypePtr(const jit::Value*)>& type) {
    for (jit::Node* node : nodes_of(graph->block())) {
      if (node->kind() == c10::prim::Constant && is_tensor(node->output()))
        node->output()->setType(type(node->output()));
    }
  };
  retype([](const jit::Value* value) {
    return c10::TensorType::get()->withSizes({static_cast<std::int64_t>(value->unique())});
  });
  jit::EliminateCommonSubexpression(graph);
  retype([](const jit::Value* /*value*/) { return c10::TensorType::get(); });
}

}  // namespace

void simplify(std::shared_ptr<jit::Graph>& graph) {
  // A trial on a few samples could miss it, as a clamp may change none of them.
  if (writes_through_reshape(*graph)) throw std::runtime_error("the network depends on the layout of its tensors");
  for (jit::Node* node : nodes_of(graph->block())) {
    if (changes_nothing(node)) {
      node->output()->replaceAllUsesWith(node->input(0));
    } else if (node->kind() == aten::view && node->input(1)->type()->kind() == c10::TypeKind::ListType) {
      // Activations are channels-last now, which not every view can express.
      node->replaceWithNewSymbol(aten::reshape);
    }
  }
  jit::EliminateDeadCode(graph);
  jit::RemoveTensorMutation(graph);
  jit::FoldFrozenConvBatchnorm(graph);
  merge_repeats(graph);
}

}  // namespace flowcurve
