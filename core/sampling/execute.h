#pragma once

#include <functional>

#include "core/model/network.h"
#include "core/sampling/inputs.h"
#include "core/schedule/program.h"

// A program on tensors. Each sample has its own row of the table, which is what gives training per-sample gradients.
namespace flowcurve {

/// The program's table for `count` samples, on the host.
at::Tensor table_of(const std::vector<double>& table, std::int64_t count);

/// The labels and the guidance, one entry a sample, on the host.
Tensors condition_of(const Inputs& inputs);
Condition make_condition(const at::Tensor& labels, const at::Tensor& guidance, bool guided);

struct Execution {
  at::Tensor terms;   ///< [samples, calls + 1, values]: the noise, then each raw output.
  at::Tensor sample;  ///< [samples, values].
};

/// Returns the network's output for call k.
using CallNetwork = std::function<at::Tensor(int k, const at::Tensor& x, const at::Tensor& t)>;

/// `known` holds the first terms: the noise at least, and then outputs that need not be made again.
Execution execute(const at::Tensor& known, const at::Tensor& table, int calls, const CallNetwork& call);

/// The input of call k, or for k = calls the sample.
at::Tensor mix(const at::Tensor& terms, const at::Tensor& table, int calls, int k);

/// Half precision on a GPU if its samples, measured once for each model, cannot be told from float32's.
Route preview_route(const Network& network, const Inputs& inputs);

}  // namespace flowcurve
