#include "core/evaluation/doctor.h"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/version.h>

#include "core/model/archive.h"
#include "core/model/device.h"
#include "core/model/probe.h"
#include "core/sampling/batch_runner.h"
#include "core/sampling/execute.h"
#include "core/schedule/compile.h"
#include "core/training/objective.h"

namespace flowcurve {
namespace {
using at::Tensor;

constexpr int kSamples = 8;
/// The first run on a GPU is direct, the second is captured, and the third is a replay on new numbers.
constexpr int kRuns = 3;

Plan bent_plan(const Source& source, int run) {
  return compile({.nfe = 3, .path = {{0, 0.5 - 0.05 * run, 1}, {1, 0}}}, source);
}

/// The samples, and the gradient of each one's mean square in the table: by autograd alone, through the plain network.
std::pair<Tensor, Tensor> reference(const Model& model, const Program& program, const Inputs& inputs) {
  const at::AutoGradMode with_gradients(model.trainable());
  const Tensor table = table_of(program.table(), kSamples).clone().requires_grad_();
  Tensors terms{view_of(inputs.noise)};
  for (int k = 0; k < program.calls(); ++k) {
    const Tensor x = mix(at::stack(terms, 1), table, program.calls(), k);
    terms.push_back(model.network()(x, table.select(1, k), {at::tensor(inputs.labels)}, Route::Plain));
  }
  const Tensor sample = mix(at::stack(terms, 1), table, program.calls(), program.calls());
  const Tensor zeros = model.network().decode(at::zeros_like(sample));
  const Tensor loss = (model.network().decode(sample) - zeros).flatten(1).square().mean(1).sum();
  return {sample.detach(), model.trainable() ? torch::autograd::grad({loss}, {table})[0] : Tensor()};
}

/// The median over the samples: one on the edge between two pictures magnifies any rounding.
double typical_error(const Tensor& values, const Tensor& expected) {
  return ((values - expected).norm(2, 1) / expected.norm(2, 1)).median().item<double>();
}

/// Of the fused operators that `fit` uses on the CPU. Nothing if it would not use them.
std::optional<double> weight_gradient_error(const Model& model, const Program& program, const Inputs& inputs) {
  const DeviceScope scope(at::kCPU);
  Network network(model.file(), at::kCPU, model.card(), Weights::Variable);
  network.habits = model.network().habits;
  const Tensors parameters = network.script().trained_parameters();
  if (parameters.empty()) return std::nullopt;
  const at::AutoGradMode with_gradients(true);
  for (const Tensor& parameter : parameters) parameter.set_requires_grad(true);
  const auto gradient = [&](Route route) {
    const Tensor t = at::full({kSamples}, program.times[1], at::kFloat);
    return flat_gradient(network(view_of(inputs.noise), t, {at::tensor(inputs.labels)}, route).square().mean(),
                         parameters);
  };
  const Tensor plain = gradient(Route::Plain);
  if (agreeing_route(gradient, plain) != Route::Fused) return std::nullopt;
  return relative_error(gradient(Route::Fused), plain);
}

}  // namespace

Installation describe_installation() {
  Installation found{TORCH_VERSION, FLOWCURVE_CUDA_GRAPHS, FLOWCURVE_CUDA_KERNELS, {"cpu: " + device_name(at::kCPU)}};
  // An old driver hides all GPUs, so the first is asked about anyway.
  const auto gpu_count = static_cast<int>(at::getNumGPUs());
  for (int i = 0; i < std::max(gpu_count, 1); ++i) {
    if (const auto problem = find_gpu_problem(i))
      found.devices.push_back(text("cuda:", i, ": not usable, since ", *problem));
    else if (i < gpu_count)
      found.devices.push_back(text("cuda:", i, ": ", device_name(choose_device(text("cuda:", i)))));
  }
  return found;
}

std::vector<Check> check_fast_paths(const std::filesystem::path& file, const std::filesystem::path& card,
                                    const std::string& device) try {
  const ModelPtr model = Model::load(file, {device, card});
  const ModelPtr on_cpu = model->on_gpu() ? Model::load(file, {"cpu", card}) : model;
  const Source& source = model->source();
  const Inputs inputs = make_inputs(model->card(), kSamples, 0, {}, NoiseUse::Probing);
  const auto [samples, gradients] = reference(*on_cpu, lower(bent_plan(source, kRuns), source), inputs);
  const Distance distance(model, "mse");
  const Pairs pairs{inputs, {inputs.noise.shape, std::vector<float>(inputs.noise.values.size())}};
  // Times without a gradient of their own get a difference in training, which autograd does not know.
  const int skipped = on_cpu->network().gradients().in_time ? 0 : bent_plan(source, 0).calls();

  std::vector<Check> checks;
  for (const Precision precision : {Precision::Exact, Precision::Preview}) {
    if (precision == Precision::Preview && preview_route(model->network(), inputs) != Route::Half) break;
    const std::string kind = precision == Precision::Exact ? "float32" : "half precision";
    // A GPU's float32 convolutions round their products to ten bits, as they do in PyTorch.
    const double limit = !model->on_gpu() ? 1e-4 : precision == Precision::Exact ? 5e-3 : 1e-2;
    Sampler sampler(model, precision);
    Batch made;
    for (int run = 0; run <= kRuns; ++run) made = sampler.run(bent_plan(source, run), inputs);
    checks.push_back({"samples, " + kind + (sampler.captures() > 0 ? ", replayed from a graph" : ""),
                      typical_error(view_of(made), samples), limit});

    for (const bool recompute : {false, true}) {
      if (!gradients.defined() || (precision == Precision::Preview && skipped > 0)) break;
      Objective objective(model, distance, pairs,
                          {.calls = bent_plan(source, 0).calls(), .precision = precision, .memory = recompute ? 1 : 0});
      Eigen::MatrixXd found;
      for (int run = 1; run <= kRuns; ++run)
        found = objective.derivatives(lower(bent_plan(source, run), source), objective.all_rows()).gradients;
      const Tensor rows = at::from_blob(found.data(), {found.cols(), found.rows()}, at::kDouble).t();
      checks.push_back({"gradients, " + kind + (recompute ? ", calls made again" : ""),
                        typical_error(rows.slice(1, skipped), gradients.slice(1, skipped)), 10 * limit});
    }
  }
  if (model->on_gpu() || !model->trainable()) return checks;
  if (const auto error = weight_gradient_error(*model, lower(bent_plan(source, 0), source), inputs))
    checks.push_back({"gradients in the weights", *error, 1e-3});
  return checks;
} catch (const InputError&) {
  throw;
} catch (const std::exception& error) {
  throw std::runtime_error(file.string() + ": " + brief(error));
}

}  // namespace flowcurve
