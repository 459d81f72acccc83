#include "core/model/writes.h"

#include <torch/csrc/jit/ir/alias_analysis.h>

#include <set>

#include "core/model/graph_tools.h"

namespace flowcurve {
namespace {

bool is_write(const jit::Use& use) {
  const c10::FunctionSchema* schema = is_tensor(use.user->input(use.offset)) ? use.user->maybeSchema() : nullptr;
  if (schema == nullptr || use.offset >= schema->arguments().size()) return false;
  const c10::AliasInfo* alias = schema->arguments()[use.offset].alias_info();
  return alias != nullptr && alias->isWrite();
}

bool may_copy_or_view(const jit::Node* node) {
  static const std::set<c10::Symbol> kinds{aten::view,    aten::view_as, aten::reshape,   aten::reshape_as,
                                           aten::flatten, aten::ravel,   aten::contiguous};
  return kinds.contains(node->kind());
}

/// Whether what it returns may be the memory of its first input. LibTorch's alias analysis takes all arguments and
/// all that has been in a list for one tensor, which would condemn any U-Net that adds in place.
bool passes_memory_on(const jit::Node* node) {
  if (node->kind() == c10::prim::ListUnpack || node->kind() == aten::dropout) return true;
  const c10::FunctionSchema* schema = node->maybeSchema();
  return schema != nullptr && !schema->returns().empty() && schema->returns()[0].alias_info() != nullptr &&
         !node->inputs().empty();
}

/// The value and its views, but for those by way of `barred`.
std::vector<jit::Value*> views_of(jit::Value* value, const jit::Node* barred = nullptr) {
  std::vector<jit::Value*> views{value};
  for (std::size_t i = 0; i < views.size(); ++i) {
    for (const jit::Use& use : views[i]->uses()) {
      if (use.offset == 0 && use.user != barred && passes_memory_on(use.user))
        views.insert(views.end(), use.user->outputs().begin(), use.user->outputs().end());
    }
  }
  return views;
}

bool any_use(const std::vector<jit::Value*>& values, const std::function<bool(const jit::Use&)>& test) {
  return std::ranges::any_of(values, [&](const jit::Value* value) { return std::ranges::any_of(value->uses(), test); });
}

/// Whether a later write meets memory that is still reached both by way of the reshape and around it.
bool written_through(jit::Node* reshape) {
  static const std::set<c10::Symbol> keepers{aten::append, c10::prim::ListConstruct, c10::prim::TupleConstruct,
                                             c10::prim::SetAttr, c10::prim::Return};
  jit::Value* base = reshape->input(0);
  while (passes_memory_on(base->node())) base = base->node()->input(0);
  const std::vector<jit::Value*> through = views_of(reshape->output()), around = views_of(base, reshape);
  return any_use(views_of(base), [&](const jit::Use& write) {
    const auto outlasts = [&](const jit::Use& use) {
      return keepers.contains(use.user->kind()) || (!use.user->isBefore(write.user) && use.user->kind() != aten::size);
    };
    return is_write(write) && write.user->isAfter(reshape) && any_use(through, outlasts) && any_use(around, outlasts);
  });
}

}  // namespace

bool changes_tensor(jit::Node* node) {
  for (jit::Block* block : node->blocks()) {
    if (std::any_of(block->nodes().begin(), block->nodes().end(), changes_tensor)) return true;
  }
  for (std::size_t input = 0; input < node->inputs().size(); ++input) {
    if (is_write({node, input})) return true;
  }
  return false;
}

bool changes_between(jit::Node* first, const jit::Node* last) {
  if (first->owningBlock() != last->owningBlock()) return true;
  for (jit::Node* node = first->next(); node != last; node = node->next()) {
    if (changes_tensor(node)) return true;
  }
  return false;
}

Traces traces_of(const std::shared_ptr<jit::Graph>& graph) {
  const std::vector<jit::Node*> nodes = nodes_of(graph->block());
  if (!graph->inputs()[0]->hasUses() && std::ranges::none_of(nodes, changes_tensor)) return {};
  const jit::AliasDb aliases(graph, /*isFrozen=*/true);
  const auto written = [&](const jit::Value* value) { return aliases.hasWriters(value); };
  const auto changes_attribute = [&](const jit::Node* node) {
    return node->kind() == c10::prim::SetAttr || (node->kind() == c10::prim::GetAttr && written(node->output()));
  };
  return {std::ranges::any_of(nodes, changes_attribute), std::ranges::any_of(graph->inputs().slice(1), written)};
}

bool writes_through_reshape(jit::Graph& graph) {
  return std::ranges::any_of(nodes_of(graph.block()),
                             [](jit::Node* node) { return may_copy_or_view(node) && written_through(node); });
}

}  // namespace flowcurve
