#include "core/model/pt2/operators.h"

#include <ATen/ScalarOps.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/jit/runtime/operator.h>
#include <torch/version.h>

#include <mutex>
#include <ranges>
#include <set>

#include "core/base/error.h"
#include "core/model/graph_tools.h"

namespace flowcurve::pt2 {
namespace {

constexpr std::string_view kAtenPrefix = "torch.ops.aten.";

/// Python's arithmetic on sizes, and the TorchScript operators with the same rules.
const std::map<std::string, std::string> kScalarOperators{{"_operator.add", "aten::add"},
                                                          {"_operator.sub", "aten::sub"},
                                                          {"_operator.mul", "aten::mul"},
                                                          {"_operator.truediv", "aten::div"},
                                                          {"_operator.floordiv", "aten::floordiv"},
                                                          {"_operator.mod", "aten::remainder"},
                                                          {"_operator.pow", "aten::pow"},
                                                          {"_operator.neg", "aten::neg"},
                                                          {"_operator.eq", "aten::eq"},
                                                          {"_operator.ne", "aten::ne"},
                                                          {"_operator.lt", "aten::lt"},
                                                          {"_operator.le", "aten::le"},
                                                          {"_operator.gt", "aten::gt"},
                                                          {"_operator.ge", "aten::ge"},
                                                          {"_operator.and_", "aten::__and__"},
                                                          {"_operator.or_", "aten::__or__"},
                                                          {"_operator.lshift", "aten::__lshift__"},
                                                          {"_operator.rshift", "aten::__rshift__"},
                                                          {"torch.sym_not", "aten::__not__"},
                                                          {"torch.sym_max", "prim::max"},
                                                          {"torch.sym_min", "prim::min"},
                                                          {"torch._sym_sqrt", "aten::sqrt"},
                                                          {"math.floor", "aten::floor"},
                                                          {"math.ceil", "aten::ceil"}};

/// These only change a number's type, which the node's declared output does.
const std::set<std::string> kConversions{"torch.sym_float", "torch.sym_int", "math.trunc", "_operator.pos"};

/// Equivalent operators that the graph passes know, or that do not count as writes.
const std::map<std::string, std::string> kEquivalents{{"aten::sym_size", "aten::size"},
                                                      {"aten::sym_numel", "aten::numel"},
                                                      {"aten::_unsafe_view", "aten::view"},
                                                      {"aten::detach_", "aten::detach"}};

/// Hints for the compiler, and checks of the dtype and the device, which loading changes.
const std::set<std::string> kIgnored{"aten::_assert_tensor_metadata", "aten::sym_constrain_range",
                                     "aten::sym_constrain_range_for_size", "aten::_assert_async"};

[[noreturn]] void throw_unknown_operator(const std::string& target) {
  refuse(
      "uses the operator ", quote(target), ", which ",
      target.starts_with(kAtenPrefix) ? "LibTorch " TORCH_VERSION " lacks" : "is not one of PyTorch's ATen operators",
      "; export the model without it");
}

jit::Value* insert_call(jit::Graph& graph, const std::string& name, const Values& arguments) {
  return graph.insert(c10::Symbol::fromQualString(name),
                      std::vector<jit::NamedValue>(arguments.begin(), arguments.end()));
}

void insert_assertion(jit::Graph& graph, jit::Value* condition, jit::Value* message) {
  const jit::WithInsertPoint on_failure(insert_if(graph, condition)->blocks()[1]);
  graph.insert(c10::prim::RaiseException, {message});
}

bool is_scalar(const jit::Value* value) {
  return value->type()->isSubtypeOf(*c10::NumberType::get()) || value->type() == c10::BoolType::get();
}

/// As Python passes a number for a tensor: it stays on the host, and does not take part in type promotion.
jit::Value* wrap_number(jit::Graph& graph, jit::Value* number) {
  const auto wrap = [](Arguments in) { return at::native::wrapped_scalar_tensor(in[0].toScalar()); };
  if (const auto constant = jit::toIValue(number)) return graph.insertConstant(wrap({*constant}));
  jit::Node* anchor = graph.insertNode(graph.createNone());
  return insert_kernel(anchor, {number}, wrap);
}

/// ATen's Scalar may be a bool, and TorchScript's may not. The passes would fold any cast but an opaque operator.
jit::Value* retype_as_number(jit::Graph& graph, jit::Value* boolean) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    jit::registerOperator({"flowcurve::to_scalar(bool value) -> Scalar", [](jit::Stack& /*unchanged*/) {},
                           c10::AliasAnalysisKind::CONSERVATIVE});
  });
  return graph.insert(c10::Symbol::fromQualString("flowcurve::to_scalar"), {boolean});
}

/// The values of a list that the graph builds or holds as a constant.
Values get_list_items(jit::Graph& graph, jit::Value* list) {
  const auto constant = jit::toIValue(list);
  if (!constant) return list->node()->inputs().vec();
  return c10::fmap(constant->toListRef(), [&](const c10::IValue& item) { return graph.insertConstant(item); });
}

/// Python converts arguments implicitly, where TorchScript needs the parameter's exact type.
jit::Value* convert_argument(jit::Graph& graph, jit::Value* value, const c10::Argument& parameter) {
  c10::TypePtr type = parameter.type();
  if (value->type()->isSubtypeOf(*type)) return value;
  if (const auto optional = type->cast<c10::OptionalType>()) type = optional->getElementType();
  if (const auto list = type->cast<c10::ListType>()) {
    Values items;
    if (value->type()->cast<c10::ListType>())
      items = get_list_items(graph, value);
    else if (is_scalar(value))
      items.assign(parameter.N().value_or(1), value);
    else
      return value;
    const c10::Argument element("", list->getElementType());
    for (jit::Value*& item : items) item = convert_argument(graph, item, element);
    return graph.insertNode(graph.createList(element.type(), items))->output();
  }
  if (!is_scalar(value)) return value;
  if (type->kind() == c10::TypeKind::TensorType) return wrap_number(graph, value);
  if (type->kind() == c10::TypeKind::NumberType) return retype_as_number(graph, value);
  return convert_scalar(value, type);
}

Values bind_arguments(jit::Graph& graph, const c10::FunctionSchema& schema, const NamedValues& arguments) {
  std::map<std::string, jit::Value*> unbound(arguments.begin(), arguments.end());
  const bool is_factory = std::ranges::none_of(arguments | std::views::values, is_tensor);
  Values values;
  for (const c10::Argument& parameter : schema.arguments()) {
    const auto given = unbound.extract(parameter.name());
    if (!given && !parameter.default_value()) refuse("the argument ", quote(parameter.name()), " is missing");
    jit::Value* value = given ? given.mapped() : graph.insertConstant(*parameter.default_value());
    // A new tensor must name its device, for loading to replace it.
    if (is_factory && parameter.name() == "device") value = graph.insertConstant(at::Device(at::kCPU));
    values.push_back(convert_argument(graph, value, parameter));
  }
  if (!unbound.empty()) refuse("LibTorch " TORCH_VERSION " lacks the argument ", quote(unbound.begin()->first));
  return values;
}

Values insert_aten_operator(jit::Graph& graph, const std::string& target, const NamedValues& arguments) {
  const std::size_t dot = target.rfind('.');
  const std::string name = "aten::" + target.substr(kAtenPrefix.size(), dot - kAtenPrefix.size());
  const std::string overload = target.substr(dot + 1);
  const auto handle = c10::Dispatcher::singleton().findSchema({name, overload == "default" ? "" : overload});
  if (!handle) throw_unknown_operator(target);
  if (name == "aten::from_file") refuse("uses the operator ", quote(target), ", which opens another file");
  if (kIgnored.contains(name)) return {};
  const c10::FunctionSchema& schema = handle->schema();
  try {
    const Values inputs = bind_arguments(graph, schema, arguments);
    if (name == "aten::_assert_scalar") return insert_assertion(graph, inputs[0], inputs[1]), Values();
    const auto kind = c10::Symbol::fromQualString(kEquivalents.contains(name) ? kEquivalents.at(name) : name);
    jit::Node* node = graph.insertNode(graph.create(kind, inputs, 0));
    for (const c10::Argument& result : schema.returns()) node->addOutput()->setType(result.type());
    if (!node->maybeOperator()) refuse("the arguments have other types than its schema");
    return node->outputs().vec();
  } catch (const InputError& error) {
    refuse("has an invalid call of ", quote(target), ": ", error.what());
  }
}

}  // namespace

jit::Value* convert_scalar(jit::Value* value, const c10::TypePtr& type) {
  static const std::map<c10::TypeKind, c10::Symbol> kCasts{{c10::TypeKind::IntType, aten::Int},
                                                           {c10::TypeKind::FloatType, aten::Float},
                                                           {c10::TypeKind::BoolType, aten::Bool}};
  if (value->type() == type || !kCasts.contains(type->kind())) return value;
  jit::Graph& graph = *value->owningGraph();
  // A number of unknown type may hold a bool, which TorchScript's casts of numbers reject.
  if (value->type()->kind() == c10::TypeKind::NumberType) value = wrap_number(graph, value);
  return graph.insert(kCasts.at(type->kind()), {value});
}

jit::Node* insert_if(jit::Graph& graph, jit::Value* condition) {
  jit::Node* node = graph.insertNode(graph.create(c10::prim::If, {convert_scalar(condition, c10::BoolType::get())}, 0));
  node->addBlock();
  node->addBlock();
  return node;
}

Values insert_operator(jit::Graph& graph, const std::string& target, const NamedValues& arguments) {
  if (target.starts_with(kAtenPrefix)) return insert_aten_operator(graph, target, arguments);
  auto operands = arguments | std::views::values | std::ranges::to<Values>();
  if (!std::ranges::all_of(operands, is_scalar)) throw_unknown_operator(target);
  if (kConversions.contains(target) && operands.size() == 1) return operands;
  if (kScalarOperators.contains(target)) return {insert_call(graph, kScalarOperators.at(target), operands)};
  if (target != "torch.sym_ite" || operands.size() != 3) throw_unknown_operator(target);
  jit::Node* choice = insert_if(graph, operands[0]);
  choice->blocks()[0]->registerOutput(operands[1]);
  choice->blocks()[1]->registerOutput(convert_scalar(operands[2], operands[1]->type()));
  return {choice->addOutput()->setType(operands[1]->type())};
}

}  // namespace flowcurve::pt2
