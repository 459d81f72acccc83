#include "core/schedule/compile.h"

#include "core/schedule/profiles.h"
#include "core/schedule/program.h"
#include "core/schedule/steps.h"
#include "tests/support/checks.h"

using namespace flowcurve;
using namespace flowcurve::test;

namespace {

const Source kFlow;
const Source kEdm({.predicts = Prediction::Data, .kind = SourceKind::Edm});
const Source kVp({.predicts = Prediction::Noise,
                  .kind = SourceKind::Vp,
                  .betas = Betas::ScaledLinear,
                  .beta_start = 0.00085,
                  .beta_end = 0.012});

double de_casteljau(Curve points, double s) {
  for (auto n = points.size() - 1; n > 0; --n) {
    for (std::size_t i = 0; i < n; ++i) points[i] = (1 - s) * points[i] + s * points[i + 1];
  }
  return points[0];
}

std::vector<double> sigmas_of(const Schedule& schedule, const Source& source) {
  std::vector<double> sigmas;
  for (const double level : step_levels(schedule, source)) sigmas.push_back(sigma_at(level, source.space()));
  return sigmas;
}

}  // namespace

class CompileTest : public QObject {
  Q_OBJECT

 private slots:
  void curves_match_de_casteljau_at_every_degree() {
    std::mt19937 random(1);
    for (int n = 1; n <= kMaxDegree; ++n) {
      const Curve curve = random_curve(random, n, 0, 1, 2);
      for (const double s : {0.0, 1e-3, 0.37, 0.999, 1.0}) {
        VERIFY_NEAR(bezier(curve, s), de_casteljau(curve, s), 1e-13);
        VERIFY_NEAR(bezier(elevated(curve, kMaxDegree), s), de_casteljau(curve, s), 1e-13);
      }
      VERIFY_NEAR(bezier(derivative(curve), 0.4),
                  (de_casteljau(curve, 0.4 + 1e-6) - de_casteljau(curve, 0.4 - 1e-6)) / 2e-6, 1e-7);
    }
  }

  void profiles_have_their_velocities() {
    const double t = 0.3;
    const std::vector<double> expected{
        1, 2 * (1 - t), 1.5 * (1 - t * t), 3 * (1 - t) * (1 - t), 6 * t * (1 - t), 30 * t * t * (1 - t) * (1 - t)};
    QCOMPARE(profiles().size(), expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i)
      VERIFY_NEAR(bezier(derivative(profiles()[i].pace), t), expected[i], 1e-12);
  }

  void snr_never_falls() {
    std::mt19937 random(2);
    for (int trial = 0; trial < 200; ++trial) {
      const int n = 1 + static_cast<int>(random() % kMaxDegree);
      const Path path{random_curve(random, n, 0, 1, 3), random_curve(random, n, 1, 0, 3)};
      for (int i = 0; i < 100; ++i) QVERIFY(path.at((i + 1) / 100.0).log_snr() >= path.at(i / 100.0).log_snr() - 1e-12);
      VERIFY_NEAR(path.level(path.reach(0.3)), 0.3, 1e-9);
    }
  }

  void spacings_match_their_formulas() {
    Schedule schedule{.nfe = 4};
    // k-diffusion's get_sigmas_karras(5, 0.002, 80), and SD3's shift of 3.
    schedule.steps.kind = Spacing::Karras;
    VERIFY_BELOW(largest_difference(sigmas_of(schedule, kEdm), std::vector{80.0, 17.52783, 2.515219, 0.1697528, 0.002}),
                 1e-4);
    schedule.steps.kind = Spacing::Shifted;
    VERIFY_BELOW(largest_difference(sigmas_of(schedule, kFlow), std::vector{1.0, 0.9, 0.75, 0.5, 0.0}), 1e-12);
    schedule.steps.kind = Spacing::Auto;
    VERIFY_NEAR(sigmas_of(schedule, kEdm)[2], std::sqrt(80 * 0.002), 1e-9);
    VERIFY_NEAR(sigmas_of(schedule, kVp)[0], 14.6146, 1e-4);
    VERIFY_NEAR(sigmas_of(schedule, kVp)[4], 0.0292, 1e-4);
    schedule.steps.kind = Spacing::Uniform;
    VERIFY_NEAR(step_levels(schedule, kEdm)[2], (1 / 81.0 + 1 / 1.002) / 2, 1e-12);
    schedule.steps.kind = Spacing::LogSnr;
    VERIFY_NEAR(sigmas_of(schedule, kFlow)[2], 0.4 / 1.4, 1e-12);
  }

  void euler_on_a_flow_is_the_plain_sum() {
    const Program program = lower(compile({.nfe = 4}, kFlow), kFlow);
    VERIFY_BELOW(largest_difference(program.times, std::vector{0.0, 0.25, 0.5, 0.75}), 1e-12);
    VERIFY_BELOW(largest_difference(program.inputs[4], Row{1, 0.25, 0.25, 0.25, 0.25}), 1e-12);
  }

  void every_valid_schedule_compiles_to_as_many_calls() {
    std::mt19937 random(3);
    for (int trial = 0; trial < 1500; ++trial) {
      const Source& source = *std::array{&kFlow, &kEdm, &kVp}[trial % 3];
      const int n = 1 + static_cast<int>(random() % 40);
      Schedule schedule = untrained({.nfe = 1 + static_cast<int>(random() % 24),
                                     .solver = {SolverKind(random() % 6), 1 + static_cast<int>(random() % 4)}},
                                    source);
      schedule.path = {random_curve(random, n, 0, 1, 1.5), random_curve(random, n, 1, 0, 1.5)};
      schedule.steps = {.kind = Spacing(random() % 5), .pace = profiles()[random() % 6].pace};
      schedule.time_offsets.assign(step_count(schedule) - 1, trial % 2 == 0 ? 0.0 : 0.01);
      QCOMPARE(compile(schedule, source).calls(), schedule.nfe);
    }
    QCOMPARE(compile({.nfe = kMaxCalls, .solver = {SolverKind::Unipc}}, kFlow).calls(), kMaxCalls);
  }

  void vp_times_are_the_step_indices() {
    VERIFY_NEAR(kVp.time(kVp.first_level()), 999, 1e-6);
    // diffusers' sigma of timestep 500 under these betas.
    VERIFY_NEAR(kVp.time(level_at_sigma(1.6182, SigmaSpace::Ve)), 500, 0.05);
    Schedule schedule{.nfe = 7, .whole_timesteps = true};
    for (const double level : compile(schedule, kVp).levels)
      VERIFY_NEAR(kVp.time(level), std::round(kVp.time(level)), 1e-6);
  }

  void a_last_alpha_bar_of_zero_starts_one_step_later() {
    const Source source({.predicts = Prediction::Noise,
                         .kind = SourceKind::Vp,
                         .betas = Betas::Listed,
                         .steps = 4,
                         .listed_betas = {0.1, 0.3, 0.6, 1}});
    QVERIFY(source.skips_pure_noise());
    VERIFY_NEAR(source.time(compile({.nfe = 2}, source).levels[0]), 2, 1e-9);
  }

  void a_stale_refinement_is_never_applied() {
    Schedule schedule{.nfe = 3};
    Plan refined = compile(schedule, kFlow);
    refined.weights[3][1] += 0.1;
    schedule.refinement = {compile(schedule, kFlow), refined};
    QVERIFY(compile(schedule, kFlow) == refined);
    VERIFY_REFUSED(compile(schedule, kEdm), "refinement");
    schedule.steps.pace = profile_named("coasting").pace;
    VERIFY_REFUSED(compile(schedule, kFlow), "refinement");
    schedule.refinement->enabled = false;
    QVERIFY(compile(schedule, kFlow) == compile_unrefined(schedule, kFlow));
  }

  void refuses_what_cannot_run() {
    const Steps unordered{.kind = Spacing::Sigmas, .values = {1, 0.5, 0.7, 0.2, 0}};
    VERIFY_REFUSED(compile({.nfe = 5, .solver = {SolverKind::Midpoint}}, kFlow), "must be even, not 5");
    VERIFY_REFUSED(compile({.nfe = 6, .solver = {SolverKind::Heun}}, kFlow), "must be odd");
    VERIFY_REFUSED(compile({.nfe = 7, .solver = {SolverKind::Heun}}, kEdm), "must be even");
    VERIFY_REFUSED(compile({.nfe = 257}, kFlow), "1 to 256");
    VERIFY_REFUSED(compile({.path = {.alpha = {0, 0.6, 0.4, 1}}}, kFlow), "point 3 (0.4) is below point 2");
    VERIFY_REFUSED(compile({.path = {.alpha = Curve(130)}}, kFlow), "2 to 129");
    VERIFY_REFUSED(compile({.nfe = 4, .steps = unordered}, kFlow), "sigma 3 (0.7)");
    VERIFY_REFUSED(compile({.nfe = 4, .time_offsets = {0.1}}, kFlow), "3 time offsets");
  }
};

QTEST_APPLESS_MAIN(CompileTest)
#include "compile_test.moc"
