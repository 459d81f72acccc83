#pragma once

#include <ATen/core/ivalue.h>

#include <memory>
#include <string>
#include <vector>

namespace torch::jit {
struct Graph;
struct Module;
}  // namespace torch::jit

// Passes over an inlined TorchScript graph.
namespace flowcurve {

/// The tensor on the device, and in float32 if it was in another floating-point type.
at::Tensor adapted(const at::Tensor& tensor, at::Device device);

/// Each once, through attributes, lists, tuples and dictionaries.
std::vector<at::Tensor> tensors_in(const c10::IValue& value);

/// Makes one graph of a method and all that it calls. What it forks runs in turn, since another thread would have
/// another CUDA stream, and no pass would see that part.
void inline_calls(torch::jit::Graph& graph);

/// Replaces the device and the half precision that tracing baked in.
void retarget(torch::jit::Graph& graph, at::Device device);

/// With only these methods, and the weights as their constants, which is what lets the rewrites see them.
torch::jit::Module frozen(const torch::jit::Module& module, const std::vector<std::string>& methods);

/// Makes look-ups by index throw on the host when an index is out of range.
void check_indices(torch::jit::Graph& graph);

/// Drops what stands between the parts of a pattern, for the two passes below. Throws if they could change the result.
void simplify(std::shared_ptr<torch::jit::Graph>& graph);

/// Moves the layers whose weights are being trained onto the CPU's operators in fused/.
void fuse_variable(std::shared_ptr<torch::jit::Graph>& graph);

/// Moves the patterns that diffusion networks share onto the operators in fused/, where their weights are constants.
void fuse(std::shared_ptr<torch::jit::Graph>& graph, at::Device device, at::ScalarType type);

}  // namespace flowcurve
