#pragma once

#include <torch/csrc/jit/ir/ir.h>

#include <set>

// Finds out whether a graph treats each sample of a batch on its own.
namespace flowcurve {

/// The values whose contents, and not only whose shapes, depend on the method's arguments.
std::set<const torch::jit::Value*> find_argument_dependents(torch::jit::Graph& graph);

/// Makes the graph report to the calling thread's SizeRecorder, if there is one.
void insert_size_reports(torch::jit::Graph& graph);

}  // namespace flowcurve
