#include "core/model/pt2/dynamic_batch.h"

#include <torch/csrc/jit/runtime/interpreter.h>

#include <ranges>

#include "core/model/batch_analysis.h"
#include "core/model/graph_tools.h"
#include "core/model/probe.h"
#include "core/model/rewrite.h"
#include "core/model/size_recorder.h"
#include "core/model/writes.h"

namespace flowcurve::pt2 {
namespace {

/// A larger sample fills a device on its own, so the trials would not pay off.
constexpr std::int64_t kMaxSampleValues = 1 << 16;

/// Replaces the leading constant of each shape argument that holds the batch by a multiple of the actual batch size.
void rewrite_shapes(jit::Graph& graph, std::int64_t exported_batch) {
  const auto dependents = find_argument_dependents(graph);
  for (jit::Node* node : nodes_of(graph.block())) {
    const c10::FunctionSchema* schema = node->maybeSchema();
    if (schema == nullptr) continue;
    auto index = schema->argumentIndexWithName("size");
    if (!index) index = schema->argumentIndexWithName("shape");
    const auto shape = index ? jit::toIValue(node->input(*index)) : std::nullopt;
    if (!shape || !shape->isIntList() || shape->toIntList().empty()) continue;
    const std::vector<std::int64_t> sizes = shape->toIntVector();
    // A reshaped weight has no batch dimension. A new or expanded tensor has one if its leading size says so.
    const bool is_reshape = node->kind() == aten::view || node->kind() == aten::reshape;
    const bool holds_batch = dependents.contains(node->output()) ? sizes[0] > 0 && sizes[0] % exported_batch == 0
                                                                 : !is_reshape && sizes[0] == exported_batch;
    if (!holds_batch) continue;
    const jit::WithInsertPoint before(node);
    auto items = c10::fmap(sizes, [&](std::int64_t size) { return graph.insertConstant(size); });
    items[0] = graph.insert(aten::mul, {graph.insert(aten::size, {graph.inputs()[1], 0}), sizes[0] / exported_batch});
    node->replaceInput(*index, graph.insertNode(graph.createList(c10::IntType::get(), items))->output());
  }
}

/// Noise for samples, values within (0, 1) for times, and zeros and ones for integers.
at::Tensor make_argument(const InputSpec& spec, std::int64_t count, at::Device device) {
  Shape shape;
  for (const SizeRange& range : spec.sizes | std::views::drop(1)) shape.push_back(range.min);
  const at::Tensor noise = probe_noise(count, shape, device);
  if (!at::isFloatingType(spec.type)) return noise.gt(0.5).to(spec.type);
  return shape.empty() ? noise.sigmoid() : noise;
}

bool can_generalize(const InputSpecs& specs) {
  return !specs.empty() && std::ranges::all_of(specs, [&](const InputSpec& spec) {
    double value_count = 1;
    for (const SizeRange& range : spec.sizes | std::views::drop(1)) value_count *= static_cast<double>(range.max);
    return !spec.sizes.empty() && spec.sizes[0].min == get_batch_range(specs).max &&
           spec.sizes[0].max == spec.sizes[0].min && value_count <= kMaxSampleValues;
  });
}

/// Runs a copy of the graph as the method, with its indices checked on the host and its sizes reported.
Callable make_trial(const jit::Method& method, jit::Graph& graph) {
  const std::shared_ptr<jit::Graph> copy = graph.copy();
  insert_size_reports(*copy);
  check_indices(*copy);
  return [code = jit::Code(copy, method.name()), module = method.raw_owner()](const Tensors& arguments) {
    jit::Stack stack{module};
    for (const at::Tensor& argument : arguments) stack.emplace_back(argument.clone());
    jit::InterpreterState(code).run(stack);
    return stack.at(0).toTensor();
  };
}

bool is_equivalent(const jit::Method& method, jit::Graph& rewritten, const InputSpecs& specs, at::Device device) {
  const auto make_arguments = [&](std::int64_t count) {
    return c10::fmap(specs, [&](const InputSpec& spec) { return make_argument(spec, count, device); });
  };
  const std::int64_t exported_batch = get_batch_range(specs).min;
  const Callable run_rewritten = make_trial(method, rewritten);
  SizeRecorder recorder;
  const Tensors arguments = make_arguments(exported_batch == 3 ? 4 : 3);
  const at::Tensor result = run_rewritten(arguments);
  const std::vector<double> sizes = recorder.take_sizes();

  // NaN reaches every value that a sample is mixed into, even through weights of zero.
  const Tensors poisoned = make_arguments(2);
  poisoned[0][0].fill_(NAN);
  if (!run_rewritten(poisoned)[1].isfinite().all().item<bool>() || recorder.take_sizes() != sizes) return false;

  const at::Tensor expected = in_chunks(make_trial(method, *method.graph()), arguments, exported_batch);
  return result.sizes() == expected.sizes() && relative_error(result, expected) < get_rounding_tolerance(device);
}

}  // namespace

void generalize_batch_size(const jit::Method& method, InputSpecs& specs, at::Device device) {
  // The trials must leave a network's state as it was saved.
  if (!can_generalize(specs) || traces_of(method.graph()).attributes) return;
  const std::int64_t exported_batch = get_batch_range(specs).min;
  try {
    const std::shared_ptr<jit::Graph> rewritten = method.graph()->copy();
    rewrite_shapes(*rewritten, exported_batch);
    if (!is_equivalent(method, *rewritten, specs, device)) return;
  } catch (const std::exception&) {
    // Some size that holds the batch was not rewritten.
    return;
  }
  rewrite_shapes(*method.graph(), exported_batch);
  for (InputSpec& spec : specs) spec.sizes[0] = {};
}

}  // namespace flowcurve::pt2
