#include "core/model/pt2/loader.h"

#include <format>
#include <ranges>

#include "core/base/error.h"
#include "core/exchange/card.h"
#include "core/model/archive.h"
#include "core/model/device.h"
#include "core/model/graph_tools.h"
#include "core/model/pt2/graph_builder.h"
#include "core/model/pt2/schema.h"

namespace flowcurve::pt2 {
namespace {

/// Adds one program to a module, as a method.
class MethodBuilder {
 public:
  MethodBuilder(LoadedModule& loaded, WeightReader& weights, std::string program_name, const Document& program)
      : loaded_(loaded),
        weights_(weights),
        program_name_(std::move(program_name)),
        program_(program),
        exported_graph_(program.at("graph_module").at("graph")),
        signature_(program.at("graph_module").at("signature")) {
    graph_->addInput("self")->setType(loaded.module.type());
  }

  void add_method(const std::string& method) {
    const auto& specs = to_array(signature_.at("input_specs"));
    loaded_.input_specs[method] = add_user_inputs(specs);
    const Values inputs = c10::fmap(specs, [&](const Document& spec) { return get_input(Variant(spec)); });
    register_outputs(insert_graph(*graph_, exported_graph_, inputs));
    const auto type = loaded_.module.type();
    type->addMethod(type->compilation_unit()->create_function(c10::QualifiedName(*type->name(), method), graph_));
  }

 private:
  /// Keyword arguments are stored in the order of the example, so the inputs are sorted: samples, time, labels.
  InputSpecs add_user_inputs(const Document::array_t& specs) {
    InputSpecs inputs;
    for (const Document& spec : specs) {
      if (!spec.contains("user_input")) continue;
      const Variant argument(spec.at("user_input").at("arg"));
      if (argument.tag != "as_tensor") refuse("has a dynamic input that is not a tensor");
      const std::string& name = to_string(argument.value.at("name"));
      inputs.push_back(
          to_input_spec(name, exported_graph_.at("tensor_values").at(name), program_.at("range_constraints")));
      if (!inputs.back().sizes.empty() && inputs.back().sizes[0].min > kMaxFixedBatch)
        refuse("needs batches of ", inputs.back().sizes[0].min, "; the limit is ", kMaxFixedBatch);
    }
    std::ranges::stable_sort(inputs, {}, [](const InputSpec& input) {
      return input.sizes.size() > 1 && at::isFloatingType(input.type) ? 0 : at::isFloatingType(input.type) ? 1 : 2;
    });
    for (const InputSpec& input : inputs) user_inputs_[input.name] = graph_->addInput();
    return inputs;
  }

  jit::Value* get_input(const Variant& spec) {
    const auto& [kind, content] = spec;
    if (kind == "user_input") return user_inputs_.at(to_string(content.at("arg").at("as_tensor").at("name")));
    if (kind == "constant_input") return graph_->insertConstant(c10::IValue());
    if (kind != "parameter" && kind != "buffer" && kind != "tensor_constant")
      refuse("has an input of the kind ", quote(kind), ", which is not supported");
    const std::string& name = to_string(content.at(std::format("{}_name", kind)));
    const StoredTensor stored = weights_.read_tensor(program_name_, name);
    const std::string attribute = std::format("tensor_{}", loaded_.module.type()->numAttributes());
    loaded_.module.register_attribute(attribute, c10::TensorType::get(), stored.tensor, stored.is_parameter);
    if (stored.is_parameter) loaded_.parameters.push_back(stored);
    return attributes_[name] = graph_->insertGetAttr(graph_->inputs()[0], attribute);
  }

  /// Returns the first tensor. A functionalized graph also returns the new values of the tensors that it changes.
  void register_outputs(const Values& outputs) {
    for (const auto& [spec, output] : std::views::zip(to_array(signature_.at("output_specs")), outputs)) {
      const auto [kind, content] = Variant(spec);
      if (kind == "user_output" && is_tensor(output) && graph_->outputs().empty()) graph_->registerOutput(output);
      if (kind == "buffer_mutation") graph_->insert(aten::copy_, {attributes_.at(content.at("buffer_name")), output});
      if (kind == "parameter_mutation")
        graph_->insert(aten::copy_, {attributes_.at(content.at("parameter_name")), output});
    }
    if (graph_->outputs().empty()) refuse("has a program that returns no tensor");
  }

  LoadedModule& loaded_;
  WeightReader& weights_;
  std::string program_name_;
  const Document& program_;
  const Document& exported_graph_;
  const Document& signature_;
  std::shared_ptr<jit::Graph> graph_ = std::make_shared<jit::Graph>();
  std::map<std::string, jit::Value*> user_inputs_;
  std::map<std::string, jit::Value*> attributes_;
};

}  // namespace

LoadedModule load_module(const Archive& archive) {
  LoadedModule loaded;
  loaded.module.register_attribute("training", c10::BoolType::get(), false);
  WeightReader weights(archive);
  try {
    for (const auto& [method, name] : archive.get_programs()) {
      const Document program = archive.read_document("models/" + name + ".json");
      check_schema_version(program);
      MethodBuilder(loaded, weights, name, program).add_method(method);
    }
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    if (is_out_of_memory(error)) throw std::runtime_error("out of memory: " + brief(error));
    refuse("is damaged: its exported program is invalid (", brief(error), ')');
  }
  return loaded;
}

}  // namespace flowcurve::pt2
