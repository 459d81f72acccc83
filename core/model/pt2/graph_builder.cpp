#include "core/model/pt2/graph_builder.h"

#include <ranges>

#include "core/base/error.h"
#include "core/model/graph_tools.h"
#include "core/model/pt2/schema.h"

namespace flowcurve::pt2 {
namespace {

constexpr std::size_t kMaxNodeCount = 200'000;

/// The TorchScript type of the symbolic number that an argument's tag stands for, alone or in a list; else null.
c10::TypePtr find_scalar_type(std::string_view tag) {
  if (tag.starts_with("as_sym_int")) return c10::IntType::get();
  if (tag.starts_with("as_sym_float")) return c10::FloatType::get();
  if (tag.starts_with("as_sym_bool")) return c10::BoolType::get();
  return nullptr;
}

/// Translates one graph or subgraph, each of which has its own names.
class GraphBuilder {
 public:
  explicit GraphBuilder(jit::Graph& target) : target_(target) {}

  Values insert_graph(const Document& graph, const Values& inputs) {
    bind_all(graph.at("inputs"), inputs);
    const auto& nodes = to_array(graph.at("nodes"));
    if (nodes.size() > kMaxNodeCount) refuse("has ", nodes.size(), " graph nodes; the limit is ", kMaxNodeCount);
    for (const Document& node : nodes) bind_all(node.at("outputs"), insert_node(node));
    return c10::fmap(to_array(graph.at("outputs")), [&](const Document& output) { return resolve(Variant(output)); });
  }

 private:
  Values insert_node(const Document& node) {
    const std::string& target = to_string(node.at("target"));
    const auto& inputs = to_array(node.at("inputs"));
    // These two only set modes. Everything runs in float32, and training needs the true gradient of every part.
    if (target == "torch.ops.higher_order.wrap_with_set_grad_enabled") return insert_wrapped_graph(inputs, 1);
    if (target == "torch.ops.higher_order.wrap_with_autocast") return insert_wrapped_graph(inputs, 4);
    if (target == "torch.ops.higher_order.cond") return insert_condition(inputs);
    if (target.starts_with("torch.ops.higher_order.")) return insert_operator(target_, target, {});
    NamedValues arguments;
    for (const Document& input : inputs)
      arguments.emplace_back(to_string(input.at("name")), resolve(Variant(input.at("arg"))));
    return insert_operator(target_, target, arguments);
  }

  Values insert_subgraph(const Document& input, const Values& operands) {
    return GraphBuilder(target_).insert_graph(input.at("arg").at("as_graph").at("graph"), operands);
  }

  /// The inputs are the mode's settings, the subgraph at `graph_index`, and its operands.
  Values insert_wrapped_graph(const Document::array_t& inputs, std::size_t graph_index) {
    Values operands;
    for (const Document& input : inputs | std::views::drop(graph_index + 1))
      operands.push_back(resolve(Variant(input.at("arg"))));
    return insert_subgraph(inputs.at(graph_index), operands);
  }

  /// The inputs are the predicate, the two subgraphs and the list of their operands.
  Values insert_condition(const Document::array_t& inputs) {
    jit::Node* choice = insert_if(target_, resolve(Variant(inputs.at(0).at("arg"))));
    const Values operands = resolve_items(Variant(inputs.at(3).at("arg")));
    for (const int branch : {0, 1}) {
      jit::Block* block = choice->blocks()[branch];
      const jit::WithInsertPoint inside(block);
      for (jit::Value* output : insert_subgraph(inputs.at(1 + branch), operands)) block->registerOutput(output);
    }
    const auto get_types = [&](int branch) {
      return c10::fmap(choice->blocks()[branch]->outputs(), [](jit::Value* v) { return c10::unshapedType(v->type()); });
    };
    if (get_types(0) != get_types(1)) refuse("is damaged: the branches of a torch.cond return different types");
    for (const c10::TypePtr& type : get_types(0)) choice->addOutput()->setType(type);
    return choice->outputs().vec();
  }

  jit::Value* find_value(const Document& name) const {
    const auto found = values_.find(to_string(name));
    if (found == values_.end()) refuse("is damaged: its graph uses ", quote(to_string(name)), " before defining it");
    return found->second;
  }

  Values resolve_items(const Variant& list) {
    return c10::fmap(to_array(list.value), [&](const Document& item) {
      return list.tag == "as_tensors" ? find_value(item.at("name")) : resolve(Variant(item));
    });
  }

  jit::Value* resolve(const Variant& argument) {
    const auto& [tag, value] = argument;
    if (const auto constant = to_constant(argument)) return target_.insertConstant(*constant);
    if (tag == "as_name") return find_value(value);
    if (tag == "as_tensor") return find_value(value.at("name"));
    c10::TypePtr type = find_scalar_type(tag);
    if (tag == "as_optional_tensor" || (type && !tag.ends_with('s'))) return resolve(Variant(value));
    if (tag == "as_tensors") type = c10::TensorType::get();
    if (tag == "as_optional_tensors") type = c10::OptionalType::ofTensor();
    if (!type) refuse("has an argument of the kind ", quote(tag), ", which is not supported");
    return target_.insertNode(target_.createList(type, resolve_items(argument)))->output();
  }

  void bind_all(const Document& declarations, const Values& values) {
    if (to_array(declarations).empty()) return;
    // Several tensors of a subgraph may be declared as one list.
    if (declarations.size() == 1 && values.size() > 1)
      return bind_all_tensors(declarations[0].at("as_tensors"), values);
    if (declarations.size() != values.size())
      refuse("is damaged: its graph names ", declarations.size(), " values where there are ", values.size());
    for (const auto& [declaration, value] : std::views::zip(to_array(declarations), values))
      bind(Variant(declaration), value);
  }

  void bind_all_tensors(const Document& tensors, c10::ArrayRef<jit::Value*> values) {
    if (to_array(tensors).size() != values.size()) refuse("is damaged: a list in its graph has the wrong length");
    for (const auto& [tensor, value] : std::views::zip(to_array(tensors), values)) bind_tensor(tensor, value);
  }

  void bind_tensor(const Document& tensor, jit::Value* value) {
    const std::string& name = to_string(tensor.at("name"));
    if (value->type()->isSubtypeOf(*c10::OptionalType::ofTensor()) && !is_tensor(value) && !value->mustBeNone())
      value = target_.insert(c10::prim::unchecked_unwrap_optional, {value});
    if (!is_tensor(value)) refuse("is damaged: ", quote(name), " in its graph is not a tensor");
    values_[name] = value;
  }

  void bind(const Variant& declaration, jit::Value* value) {
    const auto& [tag, content] = declaration;
    if (tag == "as_tensor") return bind_tensor(content, value);
    if (tag == "as_tensors" && is_tensor(value)) return bind_all_tensors(content, {value});
    if (tag == "as_tensors") {
      if (!value->type()->isSubtypeOf(*c10::ListType::ofTensors())) refuse("is damaged: its graph unpacks a non-list");
      return bind_all_tensors(content, target_.insertNode(target_.createListUnpack(value, content.size()))->outputs());
    }
    if (const c10::TypePtr type = find_scalar_type(tag); type && content.contains("as_name"))
      values_[to_string(content.at("as_name"))] = convert_scalar(value, type);
  }

  jit::Graph& target_;
  std::map<std::string, jit::Value*> values_;
};

}  // namespace

Values insert_graph(jit::Graph& target, const Document& graph, const Values& inputs) {
  return GraphBuilder(target).insert_graph(graph, inputs);
}

}  // namespace flowcurve::pt2
