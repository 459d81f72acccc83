#include "tests/support/script_models.h"

#include <ATen/ops/ones.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/frontend/resolver.h>

#include "core/model/probe.h"

namespace flowcurve::test {
namespace {
namespace jit = torch::jit;

struct WithFork : jit::NativeResolver {
  jit::SugaredValuePtr resolveValue(const std::string& name, jit::GraphFunction& function,
                                    const jit::SourceRange& place) override {
    if (name == "fork") return jit::SpecialFormValue::create(c10::prim::fork);
    return NativeResolver::resolveValue(name, function, place);
  }
};

}  // namespace

void write_script(const std::filesystem::path& file, const ScriptSource& source) {
  torch::jit::Module module("__torch__.Network");
  module.register_attribute("training", c10::BoolType::get(), false);
  std::int64_t skipped = 0;
  for (const auto& [name, shape] : source.weights) {
    const at::Tensor values = probe_noise(++skipped, shape, at::kCPU)[-1].div(std::sqrt(elements(shape) / shape[0]));
    module.register_parameter(name, values.to(source.half ? at::kHalf : at::kFloat), false);
  }
  for (const auto& [name, shape] : source.buffers) module.register_buffer(name, at::ones(shape));
  module.define(source.methods, std::make_shared<WithFork>());
  module.save(file.string(), {{"flowcurve.json", source.card}});
}

}  // namespace flowcurve::test
