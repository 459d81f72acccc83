#pragma once

#include <torch/csrc/jit/ir/ir.h>

#include <string>

// Turns the operator calls of an exported graph into TorchScript nodes, at the graph's insertion point.
namespace flowcurve::pt2 {

using Values = std::vector<torch::jit::Value*>;
using NamedValues = std::vector<std::pair<std::string, torch::jit::Value*>>;

/// `target` is such as torch.ops.aten.add.Tensor or _operator.floordiv. Returns the results, and throws InputError if
/// the operator is unknown or does not take these arguments.
Values insert_operator(torch::jit::Graph& graph, const std::string& target, const NamedValues& arguments);

/// Inserts a prim::If with two empty blocks and no outputs. `condition` is a number or a one-element tensor.
torch::jit::Node* insert_if(torch::jit::Graph& graph, torch::jit::Value* condition);

/// Converts a number or a one-element tensor to an int, a float or a bool.
torch::jit::Value* convert_scalar(torch::jit::Value* value, const c10::TypePtr& type);

}  // namespace flowcurve::pt2
