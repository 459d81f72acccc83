#pragma once

#include <torch/csrc/jit/ir/constants.h>
#include <torch/csrc/jit/ir/ir.h>

#include <functional>
#include <vector>

// What the passes over TorchScript graphs share.
namespace flowcurve {
namespace jit = torch::jit;
namespace aten = c10::aten;

/// All nodes in order, those inside loops and branches too.
std::vector<jit::Node*> nodes_of(jit::Block* block);

/// The tensor that a value always is; undefined for None, and nothing if it is not known before the run.
std::optional<at::Tensor> constant_tensor(const jit::Value* value);

bool is_number(const jit::Value* value, double number);
bool is_tensor(const jit::Value* value);
/// Of two operands, neither of them scaled. The node may be null.
bool is_sum(const jit::Node* node);
/// The one node that takes the value, if it is in the same block and no tensor changes before it.
jit::Node* sole_user(jit::Value* value);

/// The operand of a node with two that is not `value`.
jit::Value* other_input(jit::Node* node, const jit::Value* value);

/// What follows a group_norm: optionally · (1 + scale) + shift, then optionally SiLU.
struct NormTail {
  jit::Node* last;
  std::vector<jit::Value*> scale_and_shift;
  bool silu = false;
};
NormTail tail_of_norm(jit::Node* norm);

/// x, weight, bias, stride, padding, dilation and groups, if the node is a convolution in any of its three forms.
std::optional<std::vector<jit::Value*>> convolution_inputs(jit::Node* node);

using Arguments = c10::ArrayRef<c10::IValue>;
using Kernel = std::function<at::Tensor(Arguments)>;

/// Inserts a node before `place` that calls the kernel on `inputs`, and returns its result.
jit::Value* insert_kernel(jit::Node* place, c10::ArrayRef<jit::Value*> inputs, Kernel kernel);

/// The same, and the result takes the place of the node's.
void replace_with_kernel(jit::Node* node, c10::ArrayRef<jit::Value*> inputs, Kernel kernel);

/// The same with the residual sum that may follow the node. Without one, the kernel's residual is undefined.
void replace_with_sum(jit::Node* node, c10::ArrayRef<jit::Value*> inputs,
                      const std::function<at::Tensor(Arguments, const at::Tensor& residual)>& kernel);

}  // namespace flowcurve
