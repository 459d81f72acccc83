#pragma once

#include <memory>

namespace torch::jit {
struct Graph;
struct Node;
}  // namespace torch::jit

// What a graph changes in place, which limits how it may be rewritten and called.
namespace flowcurve {

/// By itself, or in one of its blocks.
bool changes_tensor(torch::jit::Node* node);

/// Whether a tensor may change after the one node and before the other.
bool changes_between(torch::jit::Node* first, const torch::jit::Node* last);

/// What a call leaves changed for its caller.
struct Traces {
  bool attributes = false;
  bool arguments = false;
};
Traces traces_of(const std::shared_ptr<torch::jit::Graph>& graph);

/// Whether the result depends on a reshape giving a view or a copy, which the layout in memory decides.
bool writes_through_reshape(torch::jit::Graph& graph);

}  // namespace flowcurve
