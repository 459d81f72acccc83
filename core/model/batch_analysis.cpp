#include "core/model/batch_analysis.h"

#include <ranges>

#include "core/model/graph_tools.h"
#include "core/model/size_recorder.h"
#include "core/model/writes.h"

namespace flowcurve {
namespace {

/// The inputs whose contents reach the node's outputs. Of the others it reads at most the shape, dtype and device.
c10::ArrayRef<jit::Value*> get_data_inputs(jit::Node* node) {
  static const std::set<std::string_view> kMetadataQueries{"size",  "dim",   "numel",  "len",   "stride",
                                                           "shape", "dtype", "device", "layout"};
  const std::string_view name = node->kind().toUnqualString();
  if (node->inputs().empty() || kMetadataQueries.contains(name) || name.starts_with("is_") || name.starts_with("__is"))
    return {};
  if (name.starts_with("new_") || name.ends_with("_like")) return node->inputs().slice(1);
  if (name == "to" || name.ends_with("_as")) return node->inputs().slice(0, 1);
  return node->inputs();
}

/// The values that the result may depend on, which leaves out those that only an assertion reads.
std::set<const jit::Value*> find_result_dependencies(jit::Graph& graph) {
  std::set<const jit::Value*> dependencies(graph.outputs().begin(), graph.outputs().end());
  const auto add = [&](c10::ArrayRef<jit::Value*> values) { dependencies.insert(values.begin(), values.end()); };
  const auto is_dependency = [&](const jit::Value* value) { return dependencies.contains(value); };
  const auto writes = [](jit::Node* node) {
    return node->kind() == aten::append || node->kind() == c10::prim::SetAttr || changes_tensor(node);
  };
  const std::vector<jit::Node*> nodes = nodes_of(graph.block());
  for (jit::Node* node : nodes | std::views::reverse) {
    for (jit::Block* block : node->blocks()) add(block->outputs());
  }
  for (jit::Node* node : nodes | std::views::reverse) {
    const auto has_write = [&](jit::Block* block) { return std::ranges::any_of(nodes_of(block), writes); };
    if (writes(node) || std::ranges::any_of(node->outputs(), is_dependency) ||
        std::ranges::any_of(node->blocks(), has_write))
      add(node->inputs());
  }
  return dependencies;
}

}  // namespace

std::set<const jit::Value*> find_argument_dependents(jit::Graph& graph) {
  std::set<const jit::Value*> dependents(graph.inputs().begin() + 1, graph.inputs().end());
  const auto has_dependent = [&](c10::ArrayRef<jit::Value*> values) {
    return std::ranges::any_of(values, [&](const jit::Value* value) { return dependents.contains(value); });
  };
  const auto add = [&](c10::ArrayRef<jit::Value*> values) { dependents.insert(values.begin(), values.end()); };
  const std::vector<jit::Node*> nodes = nodes_of(graph.block());
  // To a fixed point, since a loop or a write carries a dependence backwards.
  for (std::size_t previous_count = 0; previous_count != dependents.size();) {
    previous_count = dependents.size();
    for (jit::Node* node : nodes) {
      const auto returns_dependent = [&](jit::Block* block) { return has_dependent(block->outputs()); };
      if (!has_dependent(get_data_inputs(node)) && std::ranges::none_of(node->blocks(), returns_dependent)) continue;
      add(node->outputs());
      if (node->kind() == c10::prim::Loop) add(node->blocks()[0]->inputs().slice(1));
      if (node->kind() == aten::append || (node->blocks().empty() && changes_tensor(node))) add({node->input(0)});
    }
  }
  return dependents;
}

void insert_size_reports(jit::Graph& graph) {
  const Kernel report = [](Arguments in) {
    SizeRecorder::report(static_cast<double>(in[0].toTensor().numel()) / static_cast<double>(in[1].toTensor().size(0)));
    return in[0].toTensor();
  };
  if (graph.inputs().size() < 2 || !is_tensor(graph.inputs()[1])) return;
  const auto dependents = find_argument_dependents(graph), dependencies = find_result_dependencies(graph);
  for (jit::Node* node : nodes_of(graph.block())) {
    for (jit::Value* output : node->outputs()) {
      if (is_tensor(output) && dependents.contains(output) && dependencies.contains(output))
        insert_kernel(node->next(), {output, graph.inputs()[1]}, report);
    }
  }
}

}  // namespace flowcurve
