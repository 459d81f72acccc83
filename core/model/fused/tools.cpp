#include "core/model/fused/tools.h"

#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>

namespace flowcurve {
namespace {

struct FusedBackward : torch::autograd::Node {
  explicit FusedBackward(Backward backward) : rule(std::move(backward)) {}

  torch::autograd::variable_list apply(torch::autograd::variable_list&& gradients) override {
    for (const auto& input : reread) input.unpack();
    Operands results = gradients[0].defined() ? rule(gradients[0]) : Operands();
    return {std::make_move_iterator(results.begin()), std::make_move_iterator(results.end())};
  }

  Backward rule;
  std::vector<torch::autograd::SavedVariable> reread;
};

/// Autograd owns its nodes through intrusive_ptr in PyTorch 2.16, and through shared_ptr in 2.11.
template <class Node>
auto make_node(Backward backward) {
  if constexpr (std::derived_from<Node, c10::intrusive_ptr_target>)
    return c10::make_intrusive<Node>(std::move(backward));
  else
    return std::shared_ptr<Node>(new Node(std::move(backward)), [](Node* node) { deleteNode(node); });
}

}  // namespace

at::Tensor attach(at::Tensor output, const Operands& inputs, Backward backward, Rereads rereads) {
  const auto node = make_node<FusedBackward>(std::move(backward));
  for (const at::Tensor& input : inputs) {
    if (rereads == Rereads::Inputs && input.defined()) node->reread.emplace_back(input, /*is_output=*/false);
  }
  node->set_next_edges(torch::autograd::collect_next_edges(at::TensorList(inputs)));
  // A view would take its history from its base.
  if (output.is_view()) output = output.tensor_data();
  torch::autograd::set_history(output, node);
  return output;
}

at::Tensor dense(const at::Tensor& x, at::ScalarType type) {
  const bool aligned = x.storage_offset() % 4 == 0;
  if (x.scalar_type() == type && x.is_contiguous(kChannelsLast) && aligned) return x;
  return x.to(type, /*non_blocking=*/false, /*copy=*/true, kChannelsLast);
}

}  // namespace flowcurve
