#pragma once

#include "core/model/pt2/archive.h"
#include "core/model/pt2/operators.h"

namespace flowcurve::pt2 {

/// Inserts the nodes of an exported graph at the insertion point of `target`, and returns the graph's outputs.
/// `inputs` has a value for each of the graph's inputs; that of a constant input is not used.
Values insert_graph(torch::jit::Graph& target, const Document& graph, const Values& inputs);

}  // namespace flowcurve::pt2
