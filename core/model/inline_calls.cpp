#include <torch/csrc/jit/passes/inliner.h>

#include "core/model/graph_tools.h"
#include "core/model/rewrite.h"

namespace flowcurve {
namespace {

/// With each future, at any depth, replaced by what it holds.
c10::TypePtr arrived(const c10::TypePtr& type) {
  if (type->kind() == c10::TypeKind::FutureType || type->kind() == c10::TypeKind::AwaitType)
    return arrived(type->containedType(0));
  if (type->containedTypes().empty() || type->kind() == c10::TypeKind::ClassType) return type;
  return type->withContained(c10::fmap(type->containedTypes(), arrived));
}

/// Returns whether there were any. What they bring in may hold more.
bool inline_forks(jit::Graph& graph) {
  bool found = false;
  for (jit::Node* node : nodes_of(graph.block())) {
    if (node->kind() != c10::prim::fork && node->kind() != c10::prim::awaitable) continue;
    const jit::WithInsertPoint before(node);
    node->output()->replaceAllUsesWith(jit::insertGraph(graph, *node->g(c10::attr::Subgraph), node->inputs()).at(0));
    node->destroy();
    found = true;
  }
  return found;
}

/// LibTorch's InlineForkWait loses track of futures that are kept in a list, as an ensemble's are.
void drop_waits(jit::Graph& graph) {
  const auto retype = [](c10::ArrayRef<jit::Value*> values) {
    for (jit::Value* value : values) value->setType(arrived(value->type()));
  };
  for (jit::Node* node : nodes_of(graph.block())) {
    retype(node->outputs());
    for (jit::Block* block : node->blocks()) retype(block->inputs());
    const c10::Symbol kind = node->kind();
    if (kind != aten::wait && kind != c10::prim::awaitable_wait && kind != c10::prim::awaitable_nowait) continue;
    node->output()->replaceAllUsesWith(node->input());
    node->destroy();
  }
}

}  // namespace

void inline_calls(jit::Graph& graph) {
  jit::Inline(graph);
  if (!inline_forks(graph)) return;
  inline_calls(graph);
  drop_waits(graph);
}

}  // namespace flowcurve
