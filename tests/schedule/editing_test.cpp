#include "core/schedule/editing.h"

#include <QTest>
#include <random>

#include "core/schedule/compile.h"
#include "core/schedule/fitting.h"
#include "core/schedule/profiles.h"
#include "core/schedule/steps.h"

using namespace flowcurve;

namespace {

double furthest_apart(const Curve& a, const Curve& b) {
  double furthest = 0;
  for (int i = 0; i <= 100; ++i) furthest = std::max(furthest, std::abs(bezier(a, i / 100.0) - bezier(b, i / 100.0)));
  return furthest;
}

}  // namespace

class EditingTest : public QObject {
  Q_OBJECT

 private slots:
  void a_point_pushes_its_neighbours_and_stops_at_the_end() {
    const auto only = soft_weights(5, {2}, 0);
    QCOMPARE(pulled({0, 0.25, 0.5, 0.75, 1}, only, 0.375), Curve({0, 0.25, 0.875, 0.875, 1}));
    QCOMPARE(pulled({1, 0.75, 0.5, 0.25, 0}, only, 0.375), Curve({1, 0.875, 0.875, 0.25, 0}));
    QCOMPARE(pulled({0, 0.25, 0.5, 0.75, 1}, only, -9), Curve({0, 0, 0, 0.75, 1}));
    QCOMPARE(pulled({0, 0.25, 0.5, 0.75, 1}, only, 9, 0.0625), Curve({0, 0.25, 0.875, 0.9375, 1}));
  }

  void a_soft_pull_fades_with_distance() {
    const auto weights = soft_weights(9, {4}, 2);
    QVERIFY(weights[4] == 1 && weights[3] < 1 && weights[2] < weights[3] && weights[2] > 0 && weights[1] == 0);
    QCOMPARE(weights[3], weights[5]);
  }

  void no_pull_or_blend_makes_an_invalid_schedule() {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> distance(-1.2, 1.2);
    Schedule schedule{.path = {elevated({0, 1}, 32), elevated({1, 0}, 32)}};
    for (int round = 0; round < 2000; ++round) {
      const Schedule before = schedule;
      Curve& curve = round % 2 ? schedule.path.alpha : schedule.path.sigma;
      curve = pulled(curve, soft_weights(33, {static_cast<int>(random() % 33)}, random() % 12), distance(random));
      QVERIFY_THROWS_NO_EXCEPTION(validate(schedule));
      QVERIFY_THROWS_NO_EXCEPTION(validate(blended(before, schedule, 0.37)));
    }
  }

  void fewer_points_undo_more_points() {
    for (const Profile& profile : profiles()) {
      const Curve back = with_degree(with_degree(profile.pace, 32), degree(profile.pace));
      QCOMPARE(back.size(), profile.pace.size());
      QVERIFY(furthest_apart(back, profile.pace) < 1e-5);
    }
  }

  void a_fit_keeps_its_points_in_order_and_beats_sampling() {
    Curve cliff(129, 1.0);
    std::fill(cliff.begin() + 40, cliff.end(), 0.0);
    for (const int fewer : {1, 8, 32, 127}) {
      const Curve fit = with_degree(cliff, fewer);
      QVERIFY_THROWS_NO_EXCEPTION(validate(Schedule{.path = {.sigma = fit}}));
      Curve sampled;
      for (int i = 0; i <= fewer; ++i) sampled.push_back(bezier(cliff, static_cast<double>(i) / fewer));
      QVERIFY(furthest_apart(fit, cliff) <= furthest_apart(sampled, cliff));
    }
  }

  void a_list_and_a_pace_turn_into_each_other() {
    for (const Source& source : {Source(), Source({.predicts = Prediction::Noise, .kind = SourceKind::Vp})}) {
      const Schedule paced{.steps = {.pace = profile_named("coasting").pace}};
      const Schedule listed = with_levels(paced, source, step_levels(paced, source));
      QVERIFY(alike(compile(listed, source), compile(paced, source), 1e-9));
      QVERIFY(alike(compile(with_pace(listed, source), source), compile(paced, source), 1e-4));
    }
  }

  void the_rest_follows_a_new_nfe() {
    Schedule schedule{.nfe = 2, .steps = {.kind = Spacing::Sigmas, .values = {1, 0.75, 0}}, .time_offsets = {0.01}};
    schedule.refinement = {compile(schedule, {}), compile({.nfe = 2}, {})};
    QCOMPARE(reconciled(schedule, {}), schedule);
    schedule.nfe = 7;
    schedule.solver.kind = SolverKind::Midpoint;
    schedule = reconciled(schedule, {});
    QCOMPARE(schedule.nfe, 8);
    QCOMPARE(schedule.steps.values, Curve({1, 0.875, 0.75, 0.375, 0}));
    QVERIFY(schedule.time_offsets.empty());
    QVERIFY(schedule.refinement && !schedule.refined());
  }
};

QTEST_APPLESS_MAIN(EditingTest)
#include "editing_test.moc"
