#include <ATen/ops/zeros.h>
#include <torch/csrc/jit/passes/dead_code_elimination.h>

#include "core/model/fused/variable.h"
#include "core/model/graph_tools.h"
#include "core/model/rewrite.h"

namespace flowcurve {
namespace {

at::Tensor tensor_or_none(const c10::IValue& value) { return value.isNone() ? at::Tensor() : value.toTensor(); }

void fuse_norm(jit::Node* node) {
  if (!is_tensor(node->input(2)) || !is_tensor(node->input(3))) return;
  const NormTail tail = tail_of_norm(node);
  std::vector<jit::Value*> inputs = node->inputs().slice(0, 5).vec();
  inputs.insert(inputs.end(), tail.scale_and_shift.begin(), tail.scale_and_shift.end());
  replace_with_kernel(tail.last, inputs, [silu = tail.silu](Arguments in) {
    const GroupNorm norm{
        in[1].toInt(), in[4].toDouble(), in[2].toTensor(), in[3].toTensor(), at::zeros(in[3].toTensor().sizes()), silu};
    return in.size() == 5 ? norm(in[0].toTensor(), {}, {}) : norm(in[0].toTensor(), in[5].toTensor(), in[6].toTensor());
  });
}

void fuse_convolution(jit::Node* node) {
  const auto inputs = convolution_inputs(node);
  if (!inputs) return;
  replace_with_sum(node, *inputs, [](Arguments in, const at::Tensor& residual) {
    const auto pair = [&](int i) {
      const std::vector<std::int64_t> given = in[i].toIntVector();
      return std::vector{given.front(), given.back()};
    };
    const ConvolutionWeights w{in[1].toTensor(), tensor_or_none(in[2]), pair(3), pair(4), pair(5), in[6].toInt()};
    TORCH_CHECK(w.weight.dim() == 4 && in[0].toTensor().dim() == 4, "only convolutions of pictures are fused");
    return variable_convolution(w, in[0].toTensor(), residual);
  });
}

void fuse_linear(jit::Node* node) {
  replace_with_sum(node, node->inputs(), [](Arguments in, const at::Tensor& residual) {
    return variable_linear(in[1].toTensor(), tensor_or_none(in[2]), in[0].toTensor(), residual);
  });
}

}  // namespace

void fuse_variable(std::shared_ptr<jit::Graph>& graph) {
  for (jit::Node* node : nodes_of(graph->block())) {
    if (node->kind() == aten::group_norm) fuse_norm(node);
  }
  jit::EliminateDeadCode(graph);
  // Last first, so that a sum is gone only after its turn.
  const std::vector<jit::Node*> nodes = nodes_of(graph->block());
  for (jit::Node* node : std::vector(nodes.rbegin(), nodes.rend()))
    node->kind() == aten::linear ? fuse_linear(node) : fuse_convolution(node);
  jit::EliminateDeadCode(graph);
}

}  // namespace flowcurve
