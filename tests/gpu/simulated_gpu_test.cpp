#include <QScopeGuard>
#include <future>

#include "core/evaluation/doctor.h"
#include "core/evaluation/evaluate.h"
#include "core/exchange/npy.h"
#include "core/fitting/fit.h"
#include "core/fitting/learner.h"
#include "core/schedule/compile.h"
#include "core/training/train.h"
#include "tests/support/gpu/tally.h"
#include "tests/support/models.h"

using namespace flowcurve;
using namespace flowcurve::test;
namespace fs = std::filesystem;

namespace {

ModelPtr on_gpu(const fs::path& file) { return Model::load(file, {.device = "cuda"}); }

Plan bent(const ModelPtr& model, int nfe, double bend) {
  return compile({.nfe = nfe, .path = {{0, bend, 1}, {1, 0}}}, model->source());
}

TrainOptions brief_training(Method method) {
  return {.method = method,
          .effort = 0.1,
          .use_cache = false,
          .settings = {.teacher_calls = 8, .pairs = 8, .validation_pairs = 8, .batch = 4}};
}

}  // namespace

/// The engine's GPU paths, beside its CPU paths. No test may break a rule of the device, unless it says so.
class SimulatedGpuTest : public QObject {
  Q_OBJECT

  Scratch scratch_;

  fs::path script(const ScriptSource& source) {
    write_script(scratch_ / "model.pt", source);
    return scratch_ / "model.pt";
  }

  static Tally lawful_tally() {
    const Tally tally = take_tally();
    for (const std::string& fault : tally.faults) QTest::qFail(fault.c_str(), __FILE__, __LINE__);
    return tally;
  }

  static void check_paths(const fs::path& file, std::size_t paths) {
    const std::vector<Check> checks = check_fast_paths(file, {}, "cuda");
    QCOMPARE(checks.size(), paths);
    for (const Check& check : checks) QVERIFY2(check.passed(), text(check.name, ' ', check.error).c_str());
    QCOMPARE(lawful_tally().captures, std::ssize(checks));
  }

  [[nodiscard]] FitOptions brief_fit(const std::string& device) const {
    return {.data = scratch_ / "pictures.npy",
            .out = scratch_ / "fitted.pt",
            .existing = Existing::Overwrite,
            .device = device,
            .width = 8,
            .steps = 6,
            .batch = 8,
            .quality = {.every = 1000, .samples = 4, .low_nfe = 2, .high_nfe = 3}};
  }
  [[nodiscard]] Batch fitted_samples(const FitOptions& options) const {
    fit(options);
    const ModelPtr model = Model::load(options.out, {.device = "cpu"});
    return Sampler(model).run(bent(model, 2, 0.5), make_inputs(model->card(), 2, 0));
  }

 private slots:
  void initTestCase() {
    const ModelPtr model = model_named("fashion-flow");
    write_file(scratch_ / "pictures.npy",
               format_npy(Sampler(model).run(bent(model, 2, 0.5), make_inputs(model->card(), 32, 0))));
  }

  void cleanup() {
    set_gpu_bytes(kGpuBytes);
    lawful_tally();
  }

  void every_fast_path_is_captured_and_agrees() { check_paths(bundled_model("fashion-flow"), 6); }

  void exported_programs_take_every_fast_path() {
    for (const char* name : {"unet-2.16.pt2", "unet-fixed-2.11.pt2"})
      check_paths(fs::path(TEST_DATA) / "models" / name, 6);
  }

  void unusable_gpu_gives_the_cpu_with_the_reason() {
    const auto restore = qScopeGuard([] { set_cuda_versions(0, 0); });
    for (const auto& [driver, capability, reason] :
         {std::tuple(12'040, 0, "driver 580"), std::tuple(13'000, 61, "is 6.1")}) {
      set_cuda_versions(driver, capability);
      const ModelPtr model = Model::load(bundled_model("mixture-velocity"));
      QVERIFY(!model->on_gpu() && model->notes().at(0).contains(reason));
      QVERIFY(describe_installation().devices.at(1).contains(reason));
      VERIFY_REFUSED(on_gpu(bundled_model("mixture-velocity")), reason);
    }
  }

  void attention_takes_half_precision_after_a_float32_norm() {
    check_paths(script({forward(R"(h = torch.linear(x * t.view(-1, 1, 1), self.w, None).unsqueeze(1) * 0.3
  return torch.scaled_dot_product_attention(h * self.gain, h * self.gain, h).squeeze(1))"),
                        flow_card(R"("view": "points", "shape": [5, 3])"),
                        {{"w", {3, 3}}, {"gain", {3}}}}),
                6);
  }

  void constants_follow_the_model_to_the_device() {
    // A number of a weight's as a row, a choice and a bound, and a list of tensors.
    check_paths(script({forward(R"(half = (self.w[0] * 0.5).detach()
  t = torch.where(t > 2.0, half, t.clamp(half - 9.0, half + 9.0))
  rows = torch.stack([(half / x.size(1)).to(t.dtype).expand(t.size(0)), t], 1)
  return x[:, torch.arange(2).flip(0)] * rows * half)"),
                        flow_card(),
                        {{"w", {2}}}}),
                6);
  }

  void a_time_without_a_gradient_trains_in_float32() {
    check_paths(script({forward("return torch.linear(x, self.w, None) * (t * 100).long().unsqueeze(1) * 0.001"),
                        flow_card(),
                        {{"w", {2, 2}}}}),
                4);
  }

  void opening_waits_for_little_but_the_weights() {
    const ModelPtr model = on_gpu(bundled_model("emoji-flow"));
    Sampler(model, Precision::Preview).preview(bent(model, 2, 0.5), make_inputs(model->card(), 1, 0));
    // It has 120 tensors.
    VERIFY_BELOW(lawful_tally().waits, 170);
  }

  void a_drag_is_one_replay() {
    const ModelPtr model = on_gpu(bundled_model("fashion-flow"));
    const Inputs inputs = make_inputs(model->card(), 3, 0);
    Sampler sampler(model, Precision::Preview);
    for (int move = 0; move < 5; ++move) sampler.preview(bent(model, 3, 0.3 + 0.05 * move), inputs);
    lawful_tally();
    const Preview preview = sampler.preview(bent(model, 3, 0.7), inputs);
    const Tally tally = lawful_tally();
    QCOMPARE(tally.replays, 1);
    QCOMPARE(tally.captures, 0);
    VERIFY_BELOW(tally.launches, 12);
    const Preview exact = Sampler(model_named("fashion-flow")).preview(bent(model, 3, 0.7), inputs);
    VERIFY_BELOW(largest_difference(preview.pixels.values, exact.pixels.values), 2.5);
  }

  void a_model_that_cannot_be_captured_still_runs() {
    const fs::path file = script({forward("return x * t.unsqueeze(1) * float(t.max() > -1.0)"), flow_card()});
    const ModelPtr model = on_gpu(file);
    const Inputs inputs = make_inputs(model->card(), 4, 0);
    Sampler sampler(model), plain(Model::load(file, {.device = "cpu"}));
    for (const double bend : {0.3, 0.4, 0.5, 0.6}) {
      const Plan plan = bent(model, 3, bend);
      VERIFY_BELOW(largest_difference(sampler.run(plan, inputs).values, plain.run(plan, inputs).values), 1e-6);
    }
    QCOMPARE(sampler.captures(), 0);
    QCOMPARE(take_tally().faults.size(), 1);
  }

  void every_method_trains_as_on_the_cpu() {
    const ModelPtr plain = model_named("mixture-velocity");
    const ModelPtr model = on_gpu(plain->file());
    for (const Method method : {Method::Bezier, Method::Ld3, Method::Both, Method::Bespoke, Method::Gits, Method::Dmn,
                                Method::Vdm, Method::Multimarginal}) {
      // Eight steps, in which the CPU measures the curvature as often as a GPU.
      const auto levels = [&](const ModelPtr& on) {
        return compile(train(on, {.nfe = 4}, brief_training(method)).schedule, on->source()).levels;
      };
      VERIFY_BELOW(largest_difference(levels(model), levels(plain)), 1e-3);
    }
  }

  void previews_go_on_beside_the_default_training() {
    const ModelPtr model = on_gpu(bundled_model("fashion-flow"));
    const Inputs inputs = make_inputs(model->card(), 2, 0);
    auto training = std::async(std::launch::async, [&] { return train(model, {.nfe = 3}, brief_training({})); });
    Sampler sampler(model, Precision::Preview);
    for (int move = 0; move < 8; ++move) sampler.preview(bent(model, 3, 0.3 + 0.05 * move), inputs);
    const Plan trained = compile(training.get().schedule, model->source());

    const std::vector plans{trained, compile({.nfe = 3}, model->source())};
    const EvaluateOptions options{.score = {.count = 8, .use_cache = false}, .features = "auto"};
    const Evaluation found = evaluate(model, plans, options);
    const Evaluation expected = evaluate(model_named("fashion-flow"), plans, options);
    VERIFY_BELOW(found.plans[0][0].value, found.plans[1][0].value);
    for (std::size_t i = 0; i < expected.plans[0].size(); ++i)
      VERIFY_NEAR(found.plans[0][i].value, expected.plans[0][i].value, 0.01 * expected.plans[0][i].value);
  }

  void fitting_gives_the_cpus_network() {
    const Batch expected = fitted_samples(brief_fit("cpu"));
    VERIFY_BELOW(largest_difference(fitted_samples(brief_fit("cuda")).values, expected.values), 1e-3);
    QVERIFY(lawful_tally().replays >= 4);
  }

  void sampling_on_a_full_device_takes_smaller_chunks() {
    const ModelPtr model = on_gpu(bundled_model("fashion-flow"));
    const Inputs inputs = make_inputs(model->card(), 64, 0);
    lawful_tally();
    const Batch samples = Sampler(model).run(bent(model, 2, 0.5), inputs);
    const std::int64_t at_once = lawful_tally().launches;
    set_gpu_bytes(gpu_bytes_held() + (6 << 20));
    VERIFY_BELOW(largest_difference(Sampler(model).run(bent(model, 2, 0.5), inputs).values, samples.values), 1e-4);
    const Tally tally = lawful_tally();
    VERIFY_BELOW(2 * at_once, tally.launches + tally.replayed);
  }

  void fitting_on_a_full_device_takes_smaller_parts() {
    const ModelPtr model = on_gpu(bundled_model("fashion-flow"));
    const Drill drill{make_inputs(model->card(), 32, 0).noise, std::vector<std::int64_t>(32), std::vector(32, 0.5F),
                      std::vector(32, 0.5F)};
    const auto last_loss = [&](std::int64_t spare_bytes) {
      Learner learner(*model, model->card());
      double loss = learner.step(drill, 1, 1e-3, 0.9);
      set_gpu_bytes(gpu_bytes_held() + spare_bytes);
      for (int step = 2; step < 6; ++step) loss = learner.step(drill, step, 1e-3, 0.9);
      return loss;
    };
    const double expected = last_loss(kGpuBytes), found = last_loss(24 << 20);
    VERIFY_NEAR(found, expected, 1e-3 * expected);
  }

  void changes_do_not_grow_memory() {
    const std::int64_t before = gpu_bytes_held();
    {
      const ModelPtr model = on_gpu(model_named("mixture-velocity")->file());
      Sampler sampler(model, Precision::Preview);
      std::array<std::int64_t, 2> held{};
      for (int change = 0; change < 200; ++change) {
        const Inputs inputs = make_inputs(model->card(), 1 + change % 20, 0);
        for (const double bend : {0.3, 0.4, 0.5}) sampler.preview(bent(model, 2 + change % 5, bend), inputs);
        held[change < 20 ? 0 : 1] = gpu_bytes_held();
      }
      QCOMPARE(held[1], held[0]);
    }
    QCOMPARE(gpu_bytes_held(), before);
  }
};

QTEST_APPLESS_MAIN(SimulatedGpuTest)
#include "simulated_gpu_test.moc"
