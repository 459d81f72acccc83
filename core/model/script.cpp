#include "core/model/script.h"

#include <ATen/ops/cat.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/jit/runtime/interpreter.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/version.h>

#include <map>
#include <mutex>

#include "core/base/consent.h"
#include "core/base/error.h"
#include "core/model/archive.h"
#include "core/model/batch_analysis.h"
#include "core/model/device.h"
#include "core/model/pt2/dynamic_batch.h"
#include "core/model/pt2/loader.h"
#include "core/model/rewrite.h"
#include "core/model/writes.h"

namespace flowcurve {
namespace {
namespace jit = torch::jit;

jit::Module load_torchscript(const std::filesystem::path& file) {
  inspect_archive(file);
  try {
    return jit::load(file.string(), at::kCPU, /*load_debug_files=*/false);
  } catch (const std::exception& error) {
    const std::string cause = brief(error);
    const std::string_view unknown = "Unknown builtin op: ";
    if (!cause.starts_with(unknown)) throw FileError(file, "cannot be loaded as TorchScript: " + cause);
    throw FileError(file, text("uses the operator ", cause.substr(unknown.size(), cause.find('.') - unknown.size()),
                               ", which LibTorch " TORCH_VERSION " lacks; export the model with torch.export, or ",
                               "build Flowcurve with the PyTorch that wrote it (FLOWCURVE_PYTHON)"));
  }
}

/// Networks often wrap their prediction in a tuple or a dictionary.
at::Tensor first_tensor(const c10::IValue& value) {
  if (value.isTensor()) return value.toTensor();
  if (value.isTuple() && !value.toTupleRef().elements().empty()) return first_tensor(value.toTupleRef().elements()[0]);
  if (value.isList() && !value.toListRef().empty()) return first_tensor(value.toListRef()[0]);
  if (value.isGenericDict() && !value.toGenericDict().empty())
    return first_tensor(value.toGenericDict().begin()->value());
  throw std::runtime_error("it returns no tensor");
}

/// Of all that a module could change, but its weights.
c10::IValue own_state(const c10::IValue& value) {
  if (!value.isModule()) return value.deepcopy();
  const jit::ObjectPtr copy = value.toObject()->copy();
  for (std::size_t slot = 0; slot < copy->slots().size(); ++slot) {
    if (!copy->type()->is_parameter(slot)) copy->setSlot(slot, own_state(copy->getSlot(slot)));
  }
  return copy;
}

}  // namespace

struct Script::Parts {
  Parts(const std::filesystem::path& file, Weights mode) : weights(mode) {
    check_consent(file);
    blaming(file, [&] {
      if (const auto archive = pt2::Archive::open(file)) {
        pt2::LoadedModule loaded = pt2::load_module(*archive);
        module = loaded.module;
        input_specs = std::move(loaded.input_specs);
      } else {
        module = load_torchscript(file);
      }
    });
    // Again, so that the bytes that were read are those that were allowed.
    check_consent(file);
  }

  jit::Module module;
  std::map<std::string, InputSpecs> input_specs;  ///< By method. TorchScript declares none.
  Weights weights;
  std::mutex mutex;
  std::mutex state_mutex;
  std::map<std::pair<std::string, Route>, Callable> methods;
};

Script::Script(const std::filesystem::path& file, at::Device device, Weights weights)
    : device_(device), parts_(std::make_unique<Parts>(file, weights)) {
  const DeviceScope scope(device);
  jit::Module& module = parts_->module;
  if (!has("forward")) throw FileError(file, "has no forward method");
  module.eval();
  for (const at::Tensor& tensor : tensors_in(module._ivalue())) {
    weight_count_ += tensor.numel();
    stored_in_half_ |= tensor.is_floating_point() && tensor.element_size() == 2;
    tensor.set_requires_grad(false);
    tensor.set_data(adapted(tensor, device).to(device));
  }
  std::vector<std::string> kept{"forward"};
  if (has("decode")) kept.emplace_back("decode");
  for (const std::string& name : kept) {
    inline_calls(*module.get_method(name).graph());
    retarget(*module.get_method(name).graph(), device);
  }
  for (auto& [name, specs] : parts_->input_specs) pt2::generalize_batch_size(module.get_method(name), specs, device);
  if (weights == Weights::Frozen) module = frozen(module, kept);
  for (const std::string& name : kept) retarget(*module.get_method(name).graph(), device);
  synchronize(device);
}

Script::~Script() = default;

bool Script::has(const std::string& method) const { return parts_->module.find_method(method).has_value(); }

bool Script::accepts(const std::string& method, int arguments) const {
  const auto& declared = parts_->module.get_method(method).function().getSchema().arguments();
  const auto optional = [](const c10::Argument& argument) { return argument.default_value().has_value(); };
  return arguments < std::ssize(declared) && std::all_of(declared.begin() + 1 + arguments, declared.end(), optional);
}

std::int64_t Script::get_fixed_batch_size() const {
  const auto specs = parts_->input_specs.find("forward");
  if (specs == parts_->input_specs.end()) return 0;
  const SizeRange batch = get_batch_range(specs->second);
  return batch.min == batch.max ? batch.min : 0;
}

Tensors Script::parameters() const {
  Tensors all;
  for (const at::Tensor& parameter : parts_->module.parameters()) all.push_back(parameter);
  return all;
}

Tensors Script::trained_parameters() const {
  // Tied weights are listed once for each use.
  Tensors all = tensors_in(parameters());
  std::erase_if(all, [](const at::Tensor& tensor) { return !tensor.is_floating_point(); });
  return all;
}

const Callable& Script::method(const std::string& name, Route route) const {
  const std::scoped_lock lock(parts_->mutex);
  Callable& callable = parts_->methods[{name, route}];
  if (callable) return callable;

  const jit::Method method = parts_->module.get_method(name);
  std::shared_ptr<jit::Graph> graph = method.graph()->copy();
  const Traces traces = traces_of(graph);
  if (route == Route::Checked) {
    insert_size_reports(*graph);
    check_indices(*graph);
  }
  if (route == Route::Fused || route == Route::Half) {
    simplify(graph);
    if (parts_->weights == Weights::Variable) fuse_variable(graph);
    fuse(graph, device_, route == Route::Half ? at::kHalf : at::kFloat);
  }
  synchronize(device_);
  // The bare interpreter: the graph executor would profile and recompile, which no capture survives.
  callable = [code = jit::Code(graph, name), schema = method.function().getSchema(), parts = parts_.get(), route,
              traces](const Tensors& arguments) {
    // A network may write to its attributes while another core calls it, so each call gets its own. Checked calls
    // take turns instead, so that loading finds out a network that depends on its last call.
    std::unique_lock<std::mutex> turn;
    jit::Stack stack{parts->module._ivalue()};
    if (traces.attributes && route == Route::Checked)
      turn = std::unique_lock(parts->state_mutex);
    else if (traces.attributes)
      stack[0] = own_state(stack[0]);
    for (const at::Tensor& argument : arguments) stack.emplace_back(traces.arguments ? argument.clone() : argument);
    schema.checkAndNormalizeInputs(stack);
    jit::InterpreterState(code).run(stack);
    return first_tensor(stack.at(0)).to(at::kFloat);
  };
  if (parts_->input_specs.contains(name)) callable = enforce_input_specs(callable, parts_->input_specs[name]);
  return callable;
}

at::Tensor flat_gradient(const at::Tensor& loss, const Tensors& parameters) {
  Tensors parts = torch::autograd::grad({loss}, parameters, {}, false, false, /*allow_unused=*/true);
  for (std::size_t i = 0; i < parts.size(); ++i)
    parts[i] = parts[i].defined() ? parts[i].flatten() : parameters[i].new_zeros({parameters[i].numel()});
  return at::cat(parts);
}

double relative_error(const at::Tensor& value, const at::Tensor& reference) {
  const at::Tensor exact = reference.cpu().to(at::kDouble);
  return value.cpu().sub(exact).norm().item<double>() / std::max(exact.norm().item<double>(), 1e-30);
}

}  // namespace flowcurve
