#include <ATen/ops/full.h>
#include <torch/csrc/jit/passes/dead_code_elimination.h>

#include <map>

#include "core/model/fused/operators.h"
#include "core/model/graph_tools.h"
#include "core/model/rewrite.h"
#include "core/model/writes.h"

namespace flowcurve {
namespace {

/// Whether nothing but `reader` looks at more of the value than its shape.
bool only_read_by(const jit::Value* value, const jit::Node* reader) {
  return std::ranges::all_of(value->uses(), [&](const jit::Use& use) {
    return use.user == reader || use.user->kind() == aten::size || use.user->kind() == aten::dim;
  });
}

std::optional<ConvolutionWeights> convolution_of(jit::Node* node) {
  const auto inputs = convolution_inputs(node);
  if (!inputs) return std::nullopt;
  const auto weight = constant_tensor(node->input(1));
  const auto bias = constant_tensor(node->input(2));
  const auto groups = jit::constant_as<std::int64_t>(inputs->back());
  if (!weight || weight->dim() != 4 || !bias || !groups) return std::nullopt;
  std::array<std::vector<std::int64_t>, 3> pairs;
  for (int i = 0; i < 3; ++i) {
    const auto pair = jit::toIValue(node->input(3 + i));
    if (!pair || !pair->isIntList() || pair->toIntVector().size() != 2) return std::nullopt;
    pairs[i] = pair->toIntVector();
  }
  return ConvolutionWeights{*weight, *bias, pairs[0], pairs[1], pairs[2], *groups};
}

/// A norm with its tail. It takes over the bias of a convolution that feeds nothing else.
void fuse_norm(jit::Node* node) {
  const auto groups = jit::constant_as<std::int64_t>(node->input(1));
  const auto gain = constant_tensor(node->input(2));
  const auto bias = constant_tensor(node->input(3));
  const auto epsilon = jit::constant_as<double>(node->input(4));
  if (!groups || !gain || !gain->defined() || !bias || !bias->defined() || !epsilon) return;
  GroupNorm norm{.groups = *groups,
                 .epsilon = *epsilon,
                 .gain = *gain,
                 .bias = *bias,
                 .input_bias = bias->new_zeros(bias->sizes())};
  std::vector<jit::Value*> inputs{node->input(0)};

  jit::Node* feeder = inputs[0]->node();
  if (const auto weights = convolution_of(feeder);
      weights && weights->bias.defined() && only_read_by(inputs[0], node)) {
    norm.input_bias = weights->bias;
    feeder->replaceInput(2, node->owningGraph()->createNone()->insertBefore(feeder)->output());
  }
  const NormTail tail = tail_of_norm(node);
  inputs.insert(inputs.end(), tail.scale_and_shift.begin(), tail.scale_and_shift.end());
  norm.silu = tail.silu;
  replace_with_kernel(tail.last, inputs, [norm](Arguments in) {
    return in.size() == 1 ? norm(in[0].toTensor(), {}, {}) : norm(in[0].toTensor(), in[1].toTensor(), in[2].toTensor());
  });
}

using SummingLayer = std::function<at::Tensor(const at::Tensor& x, const at::Tensor& residual)>;

void replace_layer(jit::Node* node, const SummingLayer& layer) {
  replace_with_sum(node, {node->input(0)},
                   [layer](Arguments in, const at::Tensor& residual) { return layer(in[0].toTensor(), residual); });
}

void fuse_convolution(jit::Node* node, at::ScalarType type) {
  const auto weights = convolution_of(node);
  if (!weights || !node->output()->hasUses()) return;
  replace_layer(node, std::bind_front(&Convolution::operator(), std::make_shared<Convolution>(*weights, type)));
}

/// Layers on one input, such as every block's projection of the time embedding, become one product.
void fuse_linear(const std::vector<jit::Node*>& layers, at::ScalarType type) {
  std::vector<at::Tensor> weights;
  std::vector<at::Tensor> biases;
  std::vector<std::int64_t> widths;
  for (const jit::Node* layer : layers) {
    weights.push_back(*constant_tensor(layer->input(1)));
    widths.push_back(weights.back().size(0));
    const at::Tensor bias = *constant_tensor(layer->input(2));
    biases.push_back(bias.defined() ? bias : weights.back().new_zeros(widths.back()));
  }
  const auto linear = std::make_shared<Linear>(weights, biases, type);
  jit::Node* first = layers.front();
  if (layers.size() == 1) return replace_layer(first, std::bind_front(&Linear::operator(), linear));
  jit::Value* product =
      insert_kernel(first, {first->input(0)}, [linear](Arguments in) { return (*linear)(in[0].toTensor(), {}); });
  jit::Graph& graph = *first->owningGraph();
  const jit::WithInsertPoint before(first);
  jit::Value* list = graph.insert(c10::Symbol::aten("unsafe_split_with_sizes"), {product, widths, -1});
  const auto parts = graph.insertNode(graph.createListUnpack(list, layers.size()))->outputs();
  for (std::size_t i = 0; i < layers.size(); ++i) layers[i]->output()->replaceAllUsesWith(parts[i]);
}

void fuse_linear_layers(jit::Graph& graph, at::ScalarType type) {
  // In the order of the graph, since it decides which layer takes a sum, and so the rounding.
  std::map<std::tuple<std::size_t, int, const jit::Block*>, std::vector<jit::Node*>> by_input;
  for (int changes = 0; jit::Node* node : nodes_of(graph.block())) {
    changes += changes_tensor(node) ? 1 : 0;
    if (node->kind() != aten::linear || !constant_tensor(node->input(2))) continue;
    const auto weight = constant_tensor(node->input(1));
    if (weight && weight->dim() == 2)
      by_input[{node->input(0)->unique(), changes, node->owningBlock()}].push_back(node);
  }
  for (const auto& [input, layers] : by_input) fuse_linear(layers, type);
}

void fuse_layer_norm(jit::Node* node, at::Device device, at::ScalarType type) {
  const auto shape = jit::toIValue(node->input(1));
  const auto gain = constant_tensor(node->input(2));
  const auto bias = constant_tensor(node->input(3));
  const auto epsilon = jit::constant_as<double>(node->input(4));
  if (!shape || !gain || !bias || !epsilon) return;
  const auto or_else = [&](const at::Tensor& weight, double value) {
    return weight.defined() ? weight.to(type).contiguous()
                            : at::full(shape->toIntVector(), value, at::device(device).dtype(type));
  };
  const LayerNorm norm{*epsilon, or_else(*gain, 1), or_else(*bias, 0)};
  replace_with_kernel(node, {node->input(0)}, [norm](Arguments in) { return norm(in[0].toTensor()); });
}

void fuse_activation(jit::Node* node) {
  const bool silu = node->kind() == aten::silu;
  if (!silu && jit::constant_as<std::string>(node->input(1)) != "tanh") return;
  replace_with_kernel(node, {node->input(0)}, [activate = silu ? fused_silu : fused_tanh_gelu](Arguments in) {
    return activate(in[0].toTensor());
  });
}

void fuse_upsample(jit::Node* node) {
  // The form with four inputs has a scale for each axis, which must then be left to the size.
  const bool scales = node->inputs().size() == 4;
  if (scales && !(node->input(2)->mustBeNone() && node->input(3)->mustBeNone())) return;
  replace_with_kernel(node, node->inputs().slice(0, 3), [](Arguments in) {
    return in[1].isNone() ? upsample(in[0].toTensor(), std::nullopt, in[2].toDoubleVector())
                          : upsample(in[0].toTensor(), in[1].toIntVector(), std::nullopt);
  });
}

void fuse_attention(jit::Node* node) {
  const auto is_off = [&](std::size_t input) {
    return input >= node->inputs().size() || is_number(node->input(input), 0);
  };
  // A mask, dropout, a causal order and grouped queries are left to LibTorch.
  if (!node->input(3)->mustBeNone() || !is_off(4) || !is_off(5) || !is_off(7)) return;
  const std::array inputs{node->inputs()[0], node->inputs()[1], node->inputs()[2], node->inputs()[6]};
  replace_with_kernel(node, inputs, [](Arguments in) {
    return attention(in[0].toTensor(), in[1].toTensor(), in[2].toTensor(), in[3].toOptional<double>());
  });
}

}  // namespace

void fuse(std::shared_ptr<jit::Graph>& graph, at::Device device, at::ScalarType type) {
  const auto nodes_where = [&](const auto& wanted) {
    std::vector<jit::Node*> nodes = nodes_of(graph->block());
    std::erase_if(nodes, std::not_fn(wanted));
    return nodes;
  };
  for (jit::Node* node : nodes_where([](jit::Node* n) { return n->kind() == aten::group_norm; })) fuse_norm(node);
  jit::EliminateDeadCode(graph);
  // Last first, so that a block's own convolution takes the residual sum before its shortcut can.
  const auto convolutions = nodes_where([](jit::Node* n) { return convolution_of(n).has_value(); });
  for (jit::Node* node : std::vector(convolutions.rbegin(), convolutions.rend())) {
    fuse_convolution(node, type);
    if (!node->output()->hasUses()) node->destroy();
  }
  fuse_linear_layers(*graph, type);
  for (jit::Node* node : nodes_of(graph->block())) {
    if (node->kind() == aten::layer_norm) fuse_layer_norm(node, device, type);
    if (node->kind() == aten::silu || node->kind() == aten::gelu) fuse_activation(node);
    if (node->kind() == aten::upsample_nearest2d && device.is_cpu()) fuse_upsample(node);
    if (node->kind() == aten::scaled_dot_product_attention) fuse_attention(node);
  }
  jit::EliminateDeadCode(graph);
}

}  // namespace flowcurve
