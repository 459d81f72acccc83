#include <torch/csrc/jit/ir/alias_analysis.h>
#include <torch/csrc/jit/passes/constant_propagation.h>
#include <torch/csrc/jit/passes/dead_code_elimination.h>
#include <torch/csrc/jit/passes/freeze_module.h>
#include <torch/csrc/jit/passes/peephole.h>

#include <map>
#include <set>

#include "core/base/error.h"
#include "core/model/graph_tools.h"
#include "core/model/rewrite.h"

namespace flowcurve {
namespace {

/// Where the methods read a module's tensors, and which of those they replace or change in place.
struct Accesses {
  std::vector<std::pair<jit::Value*, at::Tensor>> reads;
  std::set<const c10::TensorImpl*> written;

  void add(const jit::Module& module, const std::shared_ptr<jit::Graph>& graph) {
    const jit::AliasDb aliases(graph, /*isFrozen=*/true);
    std::map<const jit::Value*, jit::ObjectPtr> modules{{graph->inputs()[0], module._ivalue()}};
    for (jit::Node* node : nodes_of(graph->block())) {
      const bool sets = node->kind() == c10::prim::SetAttr;
      if ((!sets && node->kind() != c10::prim::GetAttr) || !modules.contains(node->input(0))) continue;
      const c10::IValue value = modules[node->input(0)]->getAttr(node->s(c10::attr::name));
      if (!sets && value.isModule()) modules[node->output()] = value.toObject();
      if (!value.isTensor()) continue;
      if (sets || aliases.hasWriters(node->output()))
        written.insert(value.unsafeToTensorImpl());
      else
        reads.emplace_back(node->output(), value.toTensor());
    }
  }
};

void refuse_picked_layers(jit::Graph& graph) {
  for (const jit::Node* node : nodes_of(graph.block())) {
    if (node->kind() == c10::prim::ModuleContainerIndex)
      refuse("it picks a layer from a list by a variable; loop over the list, or choose with if and else");
  }
}

}  // namespace

jit::Module frozen(const jit::Module& module, const std::vector<std::string>& methods) {
  for (const std::string& name : methods) refuse_picked_layers(*module.get_method(name).graph());
  // LibTorch would compare the weights in pairs, to merge equal ones, and on a GPU wait for each answer.
  jit::Module result = jit::freeze_module(module, methods, /*freezeInterfaces=*/true, /*preserveParameters=*/true);
  Accesses accesses;
  for (const std::string& name : methods) accesses.add(result, result.get_method(name).graph());
  for (const auto& [value, tensor] : accesses.reads) {
    if (accesses.written.contains(tensor.unsafeGetTensorImpl())) continue;
    const jit::WithInsertPoint before(value->node());
    value->replaceAllUsesWith(value->owningGraph()->insertConstant(tensor));
  }
  bool has_state = false;
  for (const std::string& name : methods) {
    std::shared_ptr<jit::Graph> graph = result.get_method(name).graph();
    jit::PeepholeOptimize(graph);
    jit::ConstantPropagation(graph);
    jit::EliminateDeadCode(graph);
    has_state |= graph->inputs()[0]->hasUses();
  }
  // Weights that were folded into other constants would only take up room.
  for (std::size_t slot = 0; !has_state && slot < result.num_slots(); ++slot) result._ivalue()->setSlot(slot, {});
  return result;
}

}  // namespace flowcurve
