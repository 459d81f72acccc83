#include "core/training/train.h"
#include "core/training/differences.h"

#include "core/evaluation/evaluate.h"
#include "core/schedule/compile.h"
#include "core/training/objective.h"
#include "core/training/refinement.h"
#include "core/training/slopes.h"
#include "core/training/tracking.h"
#include "tests/support/checks.h"
#include "tests/support/models.h"

using namespace flowcurve;
using namespace flowcurve::test;
namespace fs = std::filesystem;

namespace {

const TrainOptions kQuick{.effort = 0.4, .use_cache = false};

double score(const ModelPtr& model, const Schedule& schedule) {
  return evaluate(model, {compile(schedule, model->source())}, {{.count = 512, .use_cache = false}}).plans[0][0].value;
}

/// The exact velocity for data of deviation 1/4 about 1/2, at the level that `level` computes from t.
std::string gaussian_flow(const std::string& level = "t") {
  return "def forward(self, x, t):\n  u = (" + level + R"().unsqueeze(1)
  pull = (x.flatten(1) - u / 2) / (u * u / 16 + (1 - u) * (1 - u))
  return (0.5 + (u / 16 - (1 - u)) * pull).view_as(x)
)";
}

}  // namespace

class TrainTest : public QObject {
  Q_OBJECT

  Scratch scratch_;

 private slots:
  void the_plans_gradient_matches_finite_differences() {
    std::mt19937 random(1);
    for (const auto& [name, kind] : {std::pair("mixture-velocity", SolverKind::Midpoint),
                                     {"mixture-noise", SolverKind::Ipndm},
                                     {"mixture-score", SolverKind::Unipc}}) {
      const ModelPtr model = model_named(name);
      const Source& source = model->source();
      const Schedule schedule{
          .nfe = 6, .solver = {kind}, .path = {random_curve(random, 4, 0, 1, 0.2), random_curve(random, 4, 1, 0, 0.2)}};
      const Distance distance(model);
      const Pairs pairs = make_pairs(model, {.count = 8}, false);
      for (const Parameters& family : {path_parameters(schedule, source, 4, Offsets::Squashed),
                                       plan_parameters(schedule, compile(schedule, source), source)}) {
        Objective objective(model, distance, pairs, {.calls = 6});
        const auto program = [&](const Vector& at) { return lower(compile(family.schedule(at), source), source); };
        const auto loss = [&](const Vector& at) {
          return objective.distances(program(at), objective.all_rows()).mean();
        };
        const Vector at = family.start.array() + 0.004;
        const Vector gradient = objective.derivatives(program(at), objective.all_rows()).gradients.colwise().mean() *
                                table_jacobian(family.smooth_plan, at, source);
        Vector differences(at.size());
        for (int i = 0; i < at.size(); ++i) {
          const Vector step = 1e-3 * Vector::Unit(at.size(), i);
          differences[i] = (loss(at + step) - loss(at - step)) / 2e-3;
        }
        VERIFY_BELOW((gradient - differences).norm() / differences.norm(), 0.02);
      }
    }
  }

  void slopes_point_the_way_that_the_distance_rises() {
    const ModelPtr model = model_named("mixture-velocity");
    const Distance distance(model);
    const Pairs pairs = make_pairs(model, {.count = 16}, false);
    const Schedule schedule{.nfe = 4, .path = {.alpha = {0, 0.4, 1}}, .steps = {.pace = {0, 0.6, 1}}};
    const auto loss = [&](double alpha, double pace) {
      Schedule moved = schedule;
      moved.path.alpha[1] += alpha;
      moved.steps.pace[1] += pace;
      const auto each =
          distance.between(Sampler(model).run(compile(moved, model->source()), pairs.inputs), pairs.targets);
      return std::accumulate(each.begin(), each.end(), 0.0) / 16;
    };
    const Slopes slopes = distance_slopes(model, distance, schedule, pairs.inputs, pairs.targets);
    VERIFY_NEAR(slopes.alpha[1], (loss(1e-3, 0) - loss(-1e-3, 0)) / 2e-3, 1e-3);
    VERIFY_NEAR(slopes.pace[1], (loss(0, 1e-3) - loss(0, -1e-3)) / 2e-3, 1e-3);
    QCOMPARE(slopes.sigma, (Curve{0, 0}));
  }

  void probes_average_to_the_gauss_newton_matrix() {
    // The sample is linear in the last row, so that block of JᵀJ is known: the mean square of the noise.
    const ModelPtr model = load({gaussian_flow(), flow_card(R"("shape": [1, 8, 8])")});
    const Distance distance(model, "mse");
    Objective objective(model, distance, make_pairs(model, {.count = 2048, .teacher_calls = 4}, false), {.calls = 2});
    const Derivatives found =
        objective.derivatives(lower(compile({.nfe = 2}, Source()), Source()), objective.all_rows(), /*probes=*/true);
    VERIFY_NEAR(found.probes.col(row_offset(2, 2)).squaredNorm() / 2048, 1, 0.1);
  }

  void a_tracking_plan_finds_the_closed_form_of_a_gaussian_flow() {
    // Each state is the mean's path plus the noise times the marginal's deviation, and the first estimate is the mean.
    const ModelPtr model = load({gaussian_flow(), flow_card(R"("shape": [1, 8, 8])")});
    Tracker tracker(model, make_inputs(model->card(), 4, 0), fixed_teacher(Source(), 48, SolverKind::Unipc), {});
    const Plan plan = tracker.fitted({{0, 0.37}, {{1}, {0, 0}, {0, 0, 0}}});
    VERIFY_BELOW(largest_difference(plan.weights[1], Row{std::hypot(0.37 / 4, 0.63), 0.37}), 1e-3);
    const Batch samples = Sampler(model).run(plan, make_inputs(model->card(), Batch{{1, 8, 8}, std::vector(64, 2.0F)}));
    VERIFY_BELOW(largest_difference(samples.values, std::vector(64, 0.5 + 2.0 / 4)), 2e-3);
  }

  void each_method_improves_on_the_last() {
    for (const char* name : {"mixture-velocity", "mixture-data", "mixture-noise"}) {
      const ModelPtr model = model_named(name);
      const Schedule start{.nfe = 4, .solver = {model->source().is_flow() ? SolverKind::Euler : SolverKind::Unipc}};
      const double paper = score(model, train(model, start, {Method::Bezier, Recipe::Paper}).schedule);
      const TrainResult refined = train(model, start, {});
      VERIFY_BELOW(paper, score(model, start));
      VERIFY_BELOW(score(model, train(model, start, {Method::Bezier}).schedule), 1.5 * paper);
      VERIFY_BELOW(score(model, refined.schedule), 0.7 * paper);
      QVERIFY(refined.schedule.refined());
    }
  }

  void the_same_seed_gives_the_same_result() {
    const ModelPtr model = model_named("fashion-flow");
    const TrainOptions options{.seed = 3, .effort = 0.08, .use_cache = false};
    const TrainResult first = train(model, {.nfe = 2}, options);
    QVERIFY(train(model, {.nfe = 2}, options).schedule == first.schedule);
    QCOMPARE(first.record->distance, "perceptual");
    VERIFY_BELOW(first.record->distance_after, first.record->distance_before);
  }

  void targets_give_what_they_name() {
    const ModelPtr model = model_named("mixture-noise");
    const auto trained = [&](Target target) {
      TrainOptions options = kQuick;
      options.target = target;
      const TrainResult result = train(model, {.nfe = 5}, options);
      return result.record->distance_after < result.record->distance_before ? result.schedule : Schedule();
    };
    Schedule curve = trained(Target::Curve);
    QVERIFY(!curve.path.is_linear() && !curve.refinement && curve.time_offsets.empty());
    for (const int nfe : {3, 4, 6, 7}) {
      curve.nfe = nfe;
      VERIFY_BELOW(score(model, curve), score(model, {.nfe = nfe}));
    }
    const Schedule list = trained(Target::Sigmas);
    QVERIFY(list.path == Path() && !list.refinement && list.time_offsets.empty() && list.steps.values.size() == 6);
    const Schedule whole = trained(Target::Timesteps);
    QVERIFY(whole.refined());
    for (const double t : lower(compile(whole, model->source()), model->source()).times)
      VERIFY_NEAR(t, std::round(t), 1e-6);
    VERIFY_REFUSED(train(model_named("mixture-data"), {}, {.target = Target::Timesteps}), "no whole timesteps");
  }

  void it_starts_from_the_users_curve_and_never_ends_worse() {
    const ModelPtr model = model_named("mixture-velocity");
    const Schedule start{.nfe = 3, .path = {{0, 0.9, 1}, {1, 0.7, 0}}};
    std::vector<Schedule> seen;
    std::vector<Stage> stages;
    const TrainResult first = train(model, start, kQuick, {}, [&](const TrainUpdate& update) {
      if (update.batch_distance) seen.push_back(update.current);
      stages.push_back(update.stage);
    });
    VERIFY_NEAR(seen.front().path.level(0.5), start.path.level(0.5), 0.2);
    QVERIFY(std::ranges::is_sorted(stages) && stages.front() == Stage::Teacher && stages.back() == Stage::Refinement);
    for (const Method method : {Method::Flowcurve, Method::Bezier}) {
      TrainOptions again = kQuick;
      again.method = method;
      QVERIFY(train(model, first.schedule, again).record->distance_after <= first.record->distance_after + 1e-9);
    }
  }

  void a_stop_keeps_the_best_so_far() {
    const ModelPtr model = model_named("mixture-velocity");
    for (const int last : {0, 7}) {
      std::stop_source stop;
      int steps = 0;
      const TrainResult result =
          train(model, {.nfe = 3}, {.use_cache = false}, stop.get_token(), [&](const TrainUpdate& update) {
            steps = update.step;
            if (update.step == last) stop.request_stop();
          });
      QVERIFY(result.stopped && steps == last);
      QVERIFY(last == 0 ? result.schedule == Schedule{.nfe = 3}
                        : result.record->distance_after < result.record->distance_before);
    }
  }

  void it_survives_a_loss_that_is_not_finite() {
    // The square root is NaN for the samples that stray beyond the data.
    write_script(scratch_ / "root.pt", {"def forward(self, x):\n  return (0.95 - x).sqrt() + x\n"});
    const ModelPtr model = load({gaussian_flow(), flow_card(R"("shape": [2])")});
    for (const Recipe recipe : {Recipe::Fast, Recipe::Paper}) {
      const TrainResult result =
          train(model, {.nfe = 3}, {Method::Bezier, recipe, Target::Refined, scratch_ / "root.pt"});
      VERIFY_BELOW(result.record->distance_after, 0.5 * result.record->distance_before);
    }
  }

  void levels_train_though_time_has_no_gradient() {
    const std::string card = flow_card(R"("shape": [2], "time": {"noise": 0, "data": 1000})");
    TrainOptions options = kQuick;
    options.target = Target::Sigmas;
    const Schedule smooth = train(load({gaussian_flow("t / 1000"), card}), {.nfe = 3}, options).schedule;
    const Schedule stepped =
        train(load({gaussian_flow("t.long().float() / 1000"), card}), {.nfe = 3}, options).schedule;
    QVERIFY(std::abs(smooth.steps.values[1] - 2.0 / 3) > 0.1);
    VERIFY_BELOW(largest_difference(stepped.steps.values, smooth.steps.values), 0.03);
  }

  void distances_have_their_textbook_values() {
    const ModelPtr cloud = load({gaussian_flow(), flow_card(R"("shape": [2, 3], "view": "points")")});
    const Batch a{{2, 3}, {0, 0, 0, 1, 0, 0}};
    const Batch b{{2, 3}, {1, 0, 0, 0, 2, 0}};
    VERIFY_NEAR(Distance(cloud).between(a, b)[0], (1 + 0) / 2.0 + (0 + 4) / 2.0, 1e-6);
    VERIFY_NEAR(Distance(cloud, "mse").between(a, b)[0], 6.0 / 6, 1e-6);
    VERIFY_REFUSED(Distance(cloud, "perceptual"), "needs the view \"image\"");

    const ModelPtr page =
        load({gaussian_flow(),
              flow_card(R"("shape": [2, 6], "view": "layout", "range": [0, 1], "classes": ["box", "none"])")});
    const Batch shifted{{2, 6}, {0.6, 0.5, 0.2, 0.2, 1, 0, 0.1, 0.1, 0.1, 0.1, 0, 1}};
    const Batch teacher{{2, 6}, {0.5, 0.5, 0.2, 0.2, 1, 0, 0.9, 0.9, 0.1, 0.1, 0, 1}};
    VERIFY_NEAR(Distance(page).between(shifted, teacher)[0], 1 - 1.0 / 3, 1e-5);

    const ModelPtr latent =
        load({gaussian_flow() + "def decode(self, x):\n  return 3 * x\n", flow_card(R"("shape": [2])")});
    VERIFY_NEAR(Distance(latent).between({{2}, {1, 0}}, {{2}, {0, 0}})[0], 4.5, 1e-6);
    VERIFY_REFUSED(Distance(latent, bundled_model("perceptual")), "perceptual.pt: cannot take");
  }

  void every_view_trains_under_its_own_distance() {
    for (const std::string keys :
         {R"("shape": [16, 3], "view": "points")", R"("shape": [4, 5, 7])", R"("shape": [1, 3, 3], "range": [0, 1])",
          R"("shape": [4, 6], "view": "layout", "classes": ["box", "none"])"}) {
      const TrainingRecord record = *train(load({gaussian_flow(), flow_card(keys)}), {.nfe = 2}, kQuick).record;
      VERIFY_BELOW(record.distance_after, 0.3 * record.distance_before);
    }
  }

  void cached_pairs_depend_on_all_their_inputs_and_are_remade_if_damaged() {
    qputenv("XDG_CACHE_HOME", (scratch_ / "cache").c_str());
    const ModelPtr model = model_named("fashion-flow");
    const PairRequest usual{.count = 2, .teacher_calls = 3};
    const std::vector<PairRequest> requests{usual,
                                            {2, 1, {}, usual.use, 3},
                                            {2, 0, {{4}}, usual.use, 3},
                                            {2, 0, {{}, 2}, usual.use, 3},
                                            {2, 0, {}, NoiseUse::Validation, 3},
                                            {2, 0, {}, usual.use, 4}};
    for (const PairRequest& request : requests)
      QVERIFY(make_pairs(model, request, true).targets == make_pairs(model, request, false).targets);
    const auto teaches = [&] {
      bool taught = false;
      const Batch targets = make_pairs(model, usual, true, {{}, [&](double) { taught = true; }}).targets;
      return targets == make_pairs(model, usual, false).targets ? static_cast<int>(taught) : -1;
    };
    QCOMPARE(teaches(), 0);
    for (const auto& entry : fs::directory_iterator(cache_folder() / "teacher"))
      fs::resize_file(entry, entry.file_size() - 4);
    QCOMPARE(teaches(), 1);
    QCOMPARE(teaches(), 0);
  }
};

QTEST_APPLESS_MAIN(TrainTest)
#include "train_test.moc"
