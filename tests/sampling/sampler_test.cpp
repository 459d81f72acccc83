#include "core/base/json.h"
#include "core/sampling/teacher.h"
#include "core/schedule/compile.h"
#include "tests/support/checks.h"
#include "tests/support/models.h"

using namespace flowcurve;
using namespace flowcurve::test;

namespace {

const Json& golden() {
  static const Json cases = parse_json(read_file(TEST_DATA "/golden.json", kMaxJsonBytes));
  return cases;
}

Batch points_of(const Json& rows) {
  Batch batch{{2}};
  for (const Json& row : rows) batch.append({{2}, row.get<std::vector<float>>()});
  return batch;
}

Batch run(const ModelPtr& model, const Schedule& schedule, const Inputs& inputs) {
  return Sampler(model).run(compile(schedule, model->source()), inputs);
}

}  // namespace

class SamplerTest : public QObject {
  Q_OBJECT

 private slots:
  void matches_other_implementations_data() {
    QTest::addColumn<int>("index");
    for (int i = 0; i < std::ssize(golden()["cases"]); ++i)
      QTest::newRow(golden()["cases"][i]["name"].get<std::string>().c_str()) << i;
  }
  void matches_other_implementations() {
    QFETCH(int, index);
    const Json& given = golden()["cases"][index];
    const ModelPtr model = model_named(std::filesystem::path(given["model"].get<std::string>()).stem());
    const Inputs inputs = make_inputs(model->card(), points_of(golden()["noise"]));
    const bool teacher = given["preset"].is_null();
    const Batch samples =
        teacher ? teach(*model, inputs).samples : run(model, parse_preset(given["preset"].dump()).schedule, inputs);
    VERIFY_BELOW(largest_difference(samples.values, points_of(given["expected"]).values), teacher ? 1e-2 : 2e-4);
  }

  void every_path_and_solver_converges_to_the_teachers_sample() {
    std::mt19937 random(1);
    for (const char* name : {"mixture-velocity", "mixture-data", "mixture-v"}) {
      const ModelPtr model = model_named(name);
      const Source& source = model->source();
      const Inputs inputs = make_inputs(model->card(), points_of(golden()["noise"]));
      const Batch exact = teach(*model, inputs, {1e-6}).samples;
      for (int kind = 0; kind < 6; ++kind) {
        Schedule schedule = untrained({.nfe = 250, .solver = {SolverKind(kind)}}, source);
        const int degree = 2 + static_cast<int>(random() % 40);
        schedule.path = {random_curve(random, degree, 0, 1), random_curve(random, degree, 1, 0)};
        if (!source.is_flow()) {
          // A list holds the two ends where the teacher has them.
          schedule.steps = {.kind = Spacing::Sigmas, .space = SigmaSpace::Ve};
          for (int i = 0; i <= step_count(schedule); ++i) {
            const double share = static_cast<double>(i) / step_count(schedule);
            schedule.steps.values.push_back(
                std::exp(-std::lerp(log_snr(source.first_level()), log_snr(source.last_level()), share)));
          }
        }
        VERIFY_BELOW(largest_difference(run(model, schedule, inputs).values, exact.values), kind == 0 ? 0.06 : 0.01);
      }
    }
  }

  void the_teacher_controls_each_samples_error_alone() {
    const ModelPtr model = model_named("mixture-velocity");
    const Inputs inputs = make_inputs(model->card(), 40, 1);
    const Lesson together = teach(*model, inputs);
    VERIFY_BELOW(largest_difference(teach(*model, inputs.slice(7, 8)).samples.values, together.samples[7]), 1e-4);
    QVERIFY(teach(*model, inputs, {1e-2}).mean_calls < together.mean_calls);
  }

  void the_teacher_and_a_fine_plan_pass_through_the_same_states() {
    const ModelPtr model = model_named("mixture-velocity");
    const Inputs inputs = make_inputs(model->card(), points_of(golden()["noise"]));
    const Trace trace =
        Sampler(model).trace(compile({.nfe = 200, .solver = {SolverKind::Midpoint}}, model->source()), inputs);
    const Lesson lesson = teach(*model, inputs, {1e-5, {0, trace.levels[100]}});
    QVERIFY(lesson.states[0] == inputs.noise);
    VERIFY_BELOW(largest_difference(lesson.states[1].values, trace.states[100].values), 1e-3);
    // From pure noise the best guess is the mixture's mean.
    VERIFY_BELOW(largest_difference(trace.estimates[0][3], std::vector{0.37, 0.1}), 1e-4);
  }

  void noise_of_a_seed_is_pinned() {
    const std::vector<float> expected{-0.7699121, -1.8403914, -0.3588625, -0.6438650, 0.6867320, 0.9957101};
    VERIFY_BELOW(largest_difference(make_inputs(Card{.shape = {2}}, 3, 7).noise.values, expected), 2e-7);
  }

  void reused_calls_change_nothing() {
    const ModelPtr model = model_named("fashion-flow");
    Sampler sampler(model);
    Schedule schedule{.nfe = 3, .steps = {.kind = Spacing::Sigmas, .values = {1, 0.6, 0.3, 0}}};
    for (int move = 0; move < 6; ++move) {
      const Inputs inputs = make_inputs(model->card(), 3, move / 4, {.guidance = move == 5 ? 2.0 : 1.0});
      schedule.steps.values[1 + move % 2] -= move == 2 ? 0 : 0.02;
      VERIFY_BELOW(largest_difference(sampler.run(compile(schedule, model->source()), inputs).values,
                                      run(model, schedule, inputs).values),
                   1e-5);
    }
  }

  void a_sample_does_not_depend_on_the_count() {
    const ModelPtr model = model_named("mixture-noise");
    const Batch many = run(model, {}, make_inputs(model->card(), 1000, 5));
    VERIFY_BELOW(largest_difference(many.slice(0, 3).values, run(model, {}, make_inputs(model->card(), 3, 5)).values),
                 1e-4);
    VERIFY_BELOW(largest_difference(
                     many[999], run(model, {}, make_inputs(model->card(), 1, 5, {}, NoiseUse::Sampling, 999)).values),
                 1e-4);
  }

  void guidance_extrapolates_from_the_unconditional_call() {
    const ModelPtr model = model_named("fashion-flow");
    const auto one_step = [&](const Prompting& prompting) {
      return run(model, {.nfe = 1}, make_inputs(model->card(), 2, 0, prompting)).values;
    };
    std::vector<float> expected = one_step({{10}});
    const std::vector<float> conditional = one_step({{3, 8}});
    QVERIFY(largest_difference(expected, conditional) > 0.1);
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] += 3 * (conditional[i] - expected[i]);
    VERIFY_BELOW(largest_difference(one_step({{3, 8}, 3}), expected), 1e-4);
    VERIFY_REFUSED(one_step({{11}}), "labels 0 to 9");
    VERIFY_REFUSED(make_inputs(model_named("mixture-v")->card(), 1, 0, {.guidance = 2}), "cannot be guided");
  }

  void pixels_map_the_range_to_eight_bits() {
    const ModelPtr model = model_named("emoji-flow");
    const Preview preview = Sampler(model, Precision::Preview)
                                .preview(compile({.nfe = 2}, model->source()), make_inputs(model->card(), 2, 0));
    QCOMPARE(preview.pixels.shape, (Shape{32, 32, 3}));
    QVERIFY(preview.pixels == to_pixels(*model, preview.samples));
    for (const int pixel : {0, 500, 1023})
      VERIFY_NEAR(preview.pixels[1][3 * pixel + 2],
                  std::clamp((preview.samples[1][2048 + pixel] + 1) * 127.5, 0.0, 255.0), 0.501);
  }

  void a_stop_cancels() {
    const ModelPtr model = model_named("mixture-velocity");
    std::stop_source stop;
    stop.request_stop();
    const Inputs inputs = make_inputs(model->card(), 4, 0);
    QVERIFY_THROWS_EXCEPTION(Cancelled, teach(*model, inputs, {}, {stop.get_token()}));
    QVERIFY_THROWS_EXCEPTION(Cancelled, Sampler(model).run(compile({}, model->source()), inputs, {stop.get_token()}));
  }
};

QTEST_APPLESS_MAIN(SamplerTest)
#include "sampler_test.moc"
