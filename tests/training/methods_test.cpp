#include "core/evaluation/evaluate.h"
#include "core/schedule/compile.h"
#include "core/schedule/editing.h"
#include "core/schedule/path_forms.h"
#include "core/schedule/resampling.h"
#include "core/schedule/steps.h"
#include "core/training/dmn.h"
#include "core/training/families.h"
#include "core/training/gits.h"
#include "core/training/stepwise.h"
#include "tests/support/checks.h"
#include "tests/support/models.h"

using namespace flowcurve;
using namespace flowcurve::test;

namespace {

const Source kEdm({.predicts = Prediction::Data, .kind = SourceKind::Edm});
const Path kWavy{.form = PathForm::Multimarginal, .terms = {0, 0, 0.6, 0.1, 0, 0}};

Schedule shaken(const Parameters& family) {
  const Eigen::ArrayXd phases = Eigen::ArrayXd::LinSpaced(family.start.size(), 1, 40);
  return family.schedule(family.start + 0.1 * phases.sin().matrix());
}

}  // namespace

class MethodsTest : public QObject {
  Q_OBJECT

 private slots:
  // The values are those of step_optim.py in scxue/DM-NonUniform, between σ = 80 and 0.002.
  void dmn_matches_its_authors_code() {
    struct Case {
      int power, steps;
      double even, least;
    };
    for (const Case known :
         {Case{2, 5, 400.51620560545825, 52.120638900847595}, Case{1, 5, 428.5785029034234, 102.22626248582847},
          Case{1, 10, 31.955166790507217, 17.843862794774896}, Case{2, 10, 19.400481578340123, 7.017960994763351}}) {
      const auto even = resampled(Curve{-std::log(80), -std::log(0.002)}, known.steps + 1);
      VERIFY_NEAR(dmn_bound(even, known.power), known.even, 1e-9);
      std::vector<double> found = dmn_levels(kEdm, known.steps, known.power);
      for (double& level : found) level = log_snr(level);
      VERIFY_BELOW(dmn_bound(found, known.power), 1.001 * known.least);
      if (known.power == 1 && known.steps == 5)
        VERIFY_BELOW(largest_difference(found, Curve{-4.382, -1.1193, -0.1075, 0.9843, 2.6273, 6.2146}), 0.01);
    }
  }

  // The values are those of gits_utils.py in zju-pi/diff-sampler, on the same made-up trajectories.
  void gits_matches_its_authors_code() {
    Trajectories ways;
    for (int i = 0; i < 13; ++i) {
      const double sigma = 8 * std::pow(0.7, i);
      ways.levels.push_back(1 / (1 + sigma));
      ways.states.emplace_back(4, 3);
      ways.estimates.emplace_back(4, 3);
      for (int b = 0; b < 3; ++b) {
        for (int c = 0; c < 4; ++c) {
          ways.states[i](c, b) = (sigma * std::cos(1 + b + 2 * c) + std::sin(0.3 * i * (c + 1) + b)) / (1 + sigma);
          ways.estimates[i](c, b) = std::sin(0.3 * (i + 1) * (c + 1) + b);
        }
      }
    }
    const Matrix costs = gits_costs(ways, SigmaSpace::Ve);
    VERIFY_BELOW(largest_difference(Curve{costs(0, 1), costs(0, 12), costs(3, 7), costs(10, 11), costs(11, 12)},
                                    Curve{-0.4195643, 1.7323475, 0.7283450, 0.3977515, 0.6233695}),
                 1e-5);
    QCOMPARE(gits_route(costs, 1), (std::vector{0, 12}));
    QCOMPARE(gits_route(costs, 3), (std::vector{0, 3, 6, 12}));
    QCOMPARE(gits_route(costs, 5), (std::vector{0, 1, 3, 6, 11, 12}));
    QCOMPARE(gits_route(costs, 8), (std::vector{0, 1, 2, 3, 5, 6, 10, 11, 12}));
  }

  void formulas_have_their_slopes_and_survive_a_file() {
    const Schedule start{.nfe = 4, .solver = {SolverKind::Midpoint}};
    for (const Parameters& family : {vdm_parameters(start, {}, 5), multimarginal_parameters(start, {}, 5),
                                     bespoke_parameters(start, {}), bespoke_parameters(start, kEdm)}) {
      const Schedule schedule = shaken(family);
      const Path& path = schedule.path;
      QVERIFY(path.level(0) == 0 && path.level(1) == 1 && !path.is_linear());
      for (const double s : {0.1, 0.37, 0.8}) {
        VERIFY_NEAR(path.at(s).alpha_slope, (path.at(s + 1e-6).alpha - path.at(s - 1e-6).alpha) / 2e-6, 1e-6);
        VERIFY_NEAR(path.at(s).sigma_slope, (path.at(s + 1e-6).sigma - path.at(s - 1e-6).sigma) / 2e-6, 1e-6);
      }
      QVERIFY(parse_preset(format_preset({.schedule = schedule})).schedule == schedule);
      const Schedule curved{.nfe = 4, .path = {{0, 0.9, 1}, {1, 0}}};
      for (const Schedule& between :
           {blended(curved, schedule, 0.5), blended(schedule, curved, 0.5),
            blended(family.schedule(family.start), schedule, 0.5), Schedule{.path = as_bezier(path)}})
        QVERIFY_THROWS_NO_EXCEPTION(compile(between, {}));
    }
    VERIFY_REFUSED(validate(Schedule{.path = {.alpha = {0, 0.2, 1}, .form = kWavy.form, .terms = kWavy.terms}}),
                   "not both");
    VERIFY_REFUSED(validate(Schedule{.path = {.form = PathForm::Vdm, .terms = {1, 0.5, -1}}}), "negative");
    VERIFY_REFUSED(validate(Schedule{.path = {.form = PathForm::Bespoke, .terms = {0, 0, 1}}}), "groups of 5");
  }

  void the_trigonometric_path_shows_where_its_snr_falls() {
    // At s = 1/2, α̃ = 1/2 + 0.36 and σ̃ = 1/2 + 0.01.
    VERIFY_NEAR(kWavy.level(0.5), 0.86 / 1.37, 1e-12);
    const auto falls = snr_falls(kWavy);
    QCOMPARE(falls.size(), 2);
    for (const auto& [from, to] : falls) {
      QVERIFY(kWavy.at(from + 0.002).alpha_slope < 0 && kWavy.at(to - 0.002).alpha_slope < 0);
      QVERIFY(kWavy.at(from - 0.002).alpha_slope > 0 && kWavy.at(to + 0.002).alpha_slope > 0);
    }
  }

  // Shaul et al.'s equation 17, for one step from pure noise, where the velocity is the data estimate less the noise.
  void a_bespoke_step_follows_its_paper() {
    const double t_slope = 1.3;
    const double s_slope = -0.2;
    const double s_next = 0.9;
    const Path path{.form = PathForm::Bespoke, .terms = {0, 0, t_slope, 0, s_slope, 1, 1, 1, std::log(s_next), 0}};
    VERIFY_BELOW(largest_difference(compile({.nfe = 1, .path = path}, {}).weights[1],
                                    Row{(1 + s_slope - t_slope) / s_next, t_slope / s_next}),
                 1e-12);
  }

  void the_stepwise_loss_of_one_step_is_its_error() {
    const ModelPtr model = model_named("mixture-velocity");
    const Inputs inputs = make_inputs(model->card(), 32, 0);
    const Batch targets = teach(*model, inputs).samples;
    Rows rows(32);
    std::iota(rows.begin(), rows.end(), 0);
    StepwiseLoss loss(model, inputs, 200);
    loss.choose(rows);
    for (const Schedule& start : {Schedule{.nfe = 1}, Schedule{.nfe = 2, .solver = {SolverKind::Midpoint}}}) {
      const Schedule schedule = shaken(bespoke_parameters(start, model->source()));
      const Batch samples = Sampler(model).run(compile(schedule, model->source()), inputs);
      double error = 0;
      for (const auto i : rows) error += std::hypot(samples[i][0] - targets[i][0], samples[i][1] - targets[i][1]);
      error /= 32 * std::sqrt(2);
      VERIFY_NEAR(loss(schedule), error, 0.01 * error);
    }
  }

  void every_trained_method_beats_the_untrained_solver() {
    for (const char* name : {"mixture-velocity", "mixture-noise"}) {
      const ModelPtr model = model_named(name);
      const Schedule start{.nfe = 4};
      const auto score = [&](const Schedule& schedule) {
        return evaluate(model, {compile(schedule, model->source())}, {{.count = 512}}).plans[0][0].value;
      };
      const double before = score(start);
      for (const Method method : {Method::Ld3, Method::Both, Method::Bespoke, Method::Vdm, Method::Multimarginal}) {
        const TrainOptions options{
            .method = method, .degree = 8, .effort = 0.5, .bespoke_loss = BespokeLoss::Trajectory};
        const Schedule trained = train(model, start, options).schedule;
        QVERIFY2(score(trained) < 0.9 * before,
                 text(name, ' ', kMethods.of(method), ' ', score(trained) / before).c_str());
        QCOMPARE(trained.path.is_linear(), method == Method::Ld3);
        QCOMPARE(trained.steps.kind == Spacing::Sigmas, method == Method::Ld3 || method == Method::Both);
        QCOMPARE(trained.time_offsets.empty(), trained.steps.kind != Spacing::Sigmas);
      }
    }
  }

  void stepwise_training_lowers_its_own_loss() {
    const ModelPtr model = model_named("mixture-velocity");
    StepwiseLoss loss(model, make_inputs(model->card(), 256, 7), kTrajectorySteps);
    Rows rows(256);
    std::iota(rows.begin(), rows.end(), 0);
    loss.choose(rows);
    for (const SolverKind solver : {SolverKind::Euler, SolverKind::Midpoint}) {
      const Schedule start{.nfe = 6, .solver = {solver}};
      Schedule last;
      train(model, start, {.method = Method::Bespoke}, {}, [&](const TrainUpdate& update) { last = update.current; });
      VERIFY_BELOW(loss(last), 0.9 * loss(start));
    }
  }

  void a_direct_method_keeps_its_answer() {
    const ModelPtr model = model_named("mixture-velocity");
    const TrainResult result = train(model, {.nfe = 4}, {.method = Method::Dmn});
    QVERIFY(result.record->distance_after > result.record->distance_before);
    VERIFY_BELOW(largest_difference(step_levels(result.schedule, {}), dmn_levels({}, 4, 1)), 1e-12);
    const Schedule gits = train(model, {.nfe = 4}, {.method = Method::Gits}).schedule;
    QCOMPARE(gits.steps.values.size(), 5);
    for (const double sigma : gits.steps.values) VERIFY_NEAR(sigma * 60, std::round(sigma * 60), 1e-9);
  }

  void the_papers_settings_are_options() {
    const ModelPtr model = model_named("mixture-velocity");
    TrainOptions options{.method = Method::Ld3, .recipe = Recipe::Paper};
    options.settings = {.teacher_calls = 4,
                        .teacher_solver = SolverKind::Midpoint,
                        .pairs = 12,
                        .validation_pairs = 9,
                        .epochs = 3,
                        .batch = 3,
                        .rate = 0,
                        .offset_rate = 0};
    TrainUpdate last;
    const Schedule start{.nfe = 4, .solver = {SolverKind::Midpoint}};
    const auto run = [&] {
      return *train(model, start, options, {}, [&](const TrainUpdate& now) { last = now; }).record;
    };
    const TrainingRecord record = run();
    // The teacher is the student itself.
    VERIFY_BELOW(record.distance_before, 1e-10);
    QCOMPARE(record.validation_pairs, 9);
    QCOMPARE(last.step, 12);
    options.settings.teacher_calls = 30;
    run();
    QCOMPARE(last.current.steps.values, (Curve{1, 0.5, 0}));
    options.settings.rate = 0.01;
    run();
    QVERIFY(last.current.steps.values[1] != 0.5 && last.current.time_offsets == Curve{0});

    options.settings.teacher_calls = 5;
    VERIFY_REFUSED(run(), "the teacher: midpoint");
    VERIFY_REFUSED(train(model, start, {.settings = {.rate = 0.1}}), "no learning rates");
    VERIFY_REFUSED(train(model, start, {.settings = {.pairs = 4, .batch = 5}}), "batch size must be 1 to 4");
    VERIFY_REFUSED(train(model, {.solver = {SolverKind::Unipc}}, {.method = Method::Bespoke}), "euler and midpoint");
    VERIFY_REFUSED(train(model, start, {.method = Method::Gits, .target = Target::Curve}), "does not fit");
  }
};

QTEST_GUILESS_MAIN(MethodsTest)
#include "methods_test.moc"
