#include "core/fitting/fit.h"

#include <Eigen/Dense>
#include <QXmlStreamReader>
#include <csignal>

#include "core/exchange/npy.h"
#include "core/fitting/checkpoint.h"
#include "core/fitting/course.h"
#include "core/fitting/error_account.h"
#include "core/fitting/learner.h"
#include "core/sampling/teacher.h"
#include "core/schedule/compile.h"
#include "core/schedule/profiles.h"
#include "core/schedule/program.h"
#include "tests/cli/program.h"
#include "tests/support/models.h"
#include "tests/support/script_models.h"

using namespace flowcurve;
using namespace flowcurve::test;
namespace fs = std::filesystem;

namespace {

const Curve kCoasting = profile_named("coasting").pace;
const std::string kCoastingCard =
    R"({"format": 1, "shape": [2], "predicts": "velocity",)"
    R"("time": {"noise": 1000, "data": 0}, "profile": {"pace": "coasting", "takes": "clock"}, "path": )";
const std::string kLinearPath = R"({"kind": "linear"}})";
const std::string kEdmPath = R"({"kind": "edm", "sigma_min": 1, "sigma_max": 9}})";

double coasting(double t) { return 1.5 * t - 0.5 * t * t * t; }

ModelPtr load(const fs::path& file) { return Model::load(file, {.device = "cpu"}); }

/// What a flow's network returns at x = (x, x) and at the time that the card gives for this level.
double velocity(const ModelPtr& model, float x, double level) {
  const Batch estimate = Sampler(model).run({{level}, {{1}, {0, 1}}}, make_inputs(model->card(), {{2}, {x, x}}));
  return (estimate.values[0] - x) / (1 - level);
}

}  // namespace

class FitTest : public QObject, test::Program {
  Q_OBJECT

  FitOptions quick(const std::string& out, const fs::path& data) const {
    return {.data = data,
            .out = scratch_ / out,
            .device = "cpu",
            .width = 8,
            .steps = 6,
            .batch = 8,
            .quality = {.every = 1000000, .samples = 8, .low_nfe = 2, .high_nfe = 3}};
  }
  [[nodiscard]] fs::path points() const { return scratch_ / "points.npy"; }
  [[nodiscard]] fs::path script(const std::string& body, Prediction predicts = Prediction::Velocity) const {
    Card card{.shape = {2}, .view = View::Scatter};
    card.convention.predicts = predicts;
    write_script(
        scratch_ / "start.pt",
        {"def forward(self, x, t):\n  return " + body + '\n', format_card(card), {{"w", {3}}, {"unused", {2}}}});
    return scratch_ / "start.pt";
  }

 private slots:
  void initTestCase() {
    const ModelPtr mixture = model_named("mixture-velocity");
    write_file(points(), format_npy(teach(*mixture, make_inputs(mixture->card(), 1000, 0)).samples));
  }

  void the_objective_is_the_papers_data() {
    QTest::addColumn<bool>("clock");
    QTest::addColumn<bool>("reversed");
    QTest::newRow("clock") << true << false;
    QTest::newRow("position, reversed") << false << true;
  }
  // With all data at 1, a network a·x + b·t + c must reach the least-squares solution, which quadrature gives.
  void the_objective_is_the_papers() {
    QFETCH(bool, clock);
    QFETCH(bool, reversed);
    Eigen::Matrix3d products = Eigen::Matrix3d::Zero();
    Eigen::Vector3d targets = Eigen::Vector3d::Zero();
    for (int i = 0; i < 1000; ++i) {
      const double t = (i + 0.5) / 1000;
      for (const double noise : {-1, 1}) {
        const Eigen::Vector3d row(noise + coasting(t) * (1 - noise), clock ? t : coasting(t), 1);
        products += row * row.transpose();
        targets += row * (1 - noise);
      }
    }
    const Eigen::Vector3d best = products.ldlt().solve(targets);

    FitOptions options = quick(text("lines", clock, ".pt"), scratch_.with("ones.npy", format_npy({{2}, {1, 1, 1, 1}})));
    options.model = script("self.w[0] * x + self.w[1] * t.unsqueeze(1) + self.w[2]",
                           reversed ? Prediction::ReverseVelocity : Prediction::Velocity);
    options.pace = kCoasting;
    options.takes = clock ? TimeInput::Clock : TimeInput::Position;
    options.steps = 1500;
    options.batch = 512;
    options.rate = 0.03;
    fit(options);
    const ModelPtr model = load(options.out);
    for (const auto& [x, t] : {std::pair(0.F, 0.0), {1.F, 0.0}, {0.F, 0.5}, {1.F, 0.9}})
      VERIFY_NEAR(velocity(model, x, coasting(t)), best.dot(Eigen::Vector3d(x, clock ? t : coasting(t), 1)), 0.02);
  }

  void sampling_honours_the_card() {
    Card read = parse_card(kCoastingCard + kLinearPath);
    QVERIFY(parse_card(format_card(read)) == read);
    for (const TimeInput takes : {TimeInput::Clock, TimeInput::Position}) {
      read.convention.profile.takes = takes;
      const Source source(read.convention);
      const Plan plan = compile({.nfe = 5}, source);
      for (int i = 0; i < 5; ++i) {
        const double time = 1000 * (1 - (takes == TimeInput::Clock ? i / 5.0 : coasting(i / 5.0)));
        VERIFY_NEAR(plan.levels[i], coasting(i / 5.0), 1e-12);
        VERIFY_NEAR(lower(plan, source).times[i], time, 1e-6);
        VERIFY_NEAR(source.level_at_time(time), plan.levels[i], 1e-9);
      }
      VERIFY_NEAR(compile({.nfe = 5, .steps = {Spacing::Uniform}}, source).levels[1], 0.2, 1e-12);
    }
    VERIFY_REFUSED(parse_card(kCoastingCard + kEdmPath), "only a flow");
  }

  void a_new_network_learns_and_its_file_is_what_was_measured() {
    FitOptions options = quick("learnt.pt", points());
    options.pace = kCoasting;
    options.width = 16;
    options.steps = 400;
    options.batch = 64;
    options.quality = {.every = 200, .samples = 500, .high_nfe = 30};
    options.live_samples = 5;
    Batch shown;
    const FitReport report = fit(options, {}, [&](const FitUpdate& update) {
      if (update.samples) shown = update.samples->samples;
    });
    const std::vector<QualityPoint>& curve = report.history.points;
    QCOMPARE(curve.size(), 3U);
    VERIFY_BELOW(curve[2].high, curve[0].high / 10);
    VERIFY_BELOW(curve[2].high, curve[2].low);
    const ModelPtr model = load(options.out);
    QVERIFY(model->card().convention.profile == (TrainingProfile{kCoasting, TimeInput::Clock}));
    const Inputs inputs = make_inputs(model->card(), 5, 0, {}, NoiseUse::Validation);
    VERIFY_BELOW(
        largest_difference(Sampler(model).run(compile({.nfe = 8}, model->source()), inputs).values, shown.values),
        1e-4);
  }

  void the_saved_weights_are_the_running_average() {
    FitOptions options = quick("average.pt", points());
    options.model = script("self.w[2] + 0 * x + t.unsqueeze(1)");
    options.steps = 30;
    options.rate = 0.1;
    options.average_decay = 0.5;
    fit(options);
    const auto state = [&] {
      const std::string bytes = read_file(checkpoint_of(options.out), 1 << 20);
      return parse_npy(bytes.substr(bytes.find('\n') + 1));
    };
    const Batch before = state();
    options.existing = Existing::Resume;
    ++options.steps;
    fit(options);
    const Batch after = state();
    VERIFY_BELOW(1e-4, largest_difference(after[0], after[1]));
    for (int i = 0; i < 5; ++i) VERIFY_NEAR(after[1][i], (before[1][i] + after[0][i]) / 2, 1e-6);
    VERIFY_NEAR(velocity(load(options.out), 0, 0), after[1][4], 1e-6);
  }

  void a_batch_that_is_cut_up_for_memory_gives_the_same_step() {
    const auto state_with = [&](int width) {
      FitOptions options = quick("parts.pt", points());
      options.model = script(text("self.w[2] * x + 0 * x.repeat(1, ", width, ").sin()[:, :2] + t.unsqueeze(1)"));
      const ModelPtr model = load(options.model);
      const Course course = plan_course(model.get(), options, {});
      Learner learner(*model, course.card);
      const double loss = learner.step(draw_drill(course, 23, 0, 1), 1, 0.1, 0.5);
      return std::pair(loss, learner.state().values);
    };
    // 32 MB of activations a sample.
    const auto [loss, state] = state_with(4'000'000);
    const auto [whole_loss, whole_state] = state_with(1);
    VERIFY_NEAR(loss, whole_loss, 1e-5);
    VERIFY_BELOW(largest_difference(state, whole_state), 1e-5);
  }

  void a_resumed_run_equals_an_unbroken_one() {
    const FitOptions whole = quick("whole.pt", TEST_DATA "/arrays/pictures.npz");
    QCOMPARE(fit(whole).card.labels.size(), 3U);
    FitOptions broken = quick("broken.pt", whole.data);
    std::stop_source stop;
    const FitReport first = fit(broken, stop.get_token(), [&](const FitUpdate& update) {
      update.report.history.step == 2 && stop.request_stop();
    });
    QVERIFY(first.stopped && first.history.step == 2);
    QCOMPARE(load(broken.out)->card().null_label, 3);
    VERIFY_REFUSED(fit(broken), "broken.pt: exists already");
    broken.existing = Existing::Resume;
    fit(broken);
    QVERIFY(read_file(checkpoint_of(broken.out), 1 << 24) == read_file(checkpoint_of(whole.out), 1 << 24));

    broken.pace = kCoasting;
    VERIFY_REFUSED(fit(broken), "the profile changed");
    broken.pace = whole.pace;
    fs::resize_file(checkpoint_of(broken.out), 5000);
    VERIFY_REFUSED(fit(broken), "broken.pt.checkpoint: is cut short");
  }

  void batches_mirror_half_and_hide_a_tenth_of_the_labels() {
    Course course{
        {.shape = {1, 2, 2}, .labels = {"a", "b"}, .null_label = 2}, {{{1, 2, 2}, {1, 2, 3, 4}}, 1, {1}}, true};
    const auto share = [&](std::array<float, 4> picture) {
      const Drill drill = draw_drill(course, 4000, 0, 1);
      double found = 0;
      for (int i = 0; i < 4000; ++i) found += std::ranges::equal(drill.data[i], picture) ? 1 : 0;
      return found / 4000;
    };
    VERIFY_NEAR(share({2, 1, 4, 3}), 0.5, 0.03);
    VERIFY_NEAR(share({2, 1, 4, 3}) + share({1, 2, 3, 4}), 1, 1e-12);
    const std::vector<std::int64_t> labels = draw_drill(course, 4000, 0, 1).labels;
    VERIFY_NEAR(std::ranges::count(labels, 2), 400, 60);
    QCOMPARE(std::ranges::count(labels, 0), 0);
    course.flips = false;
    QCOMPARE(share({1, 2, 3, 4}), 1.0);
  }

  void subfolders_keep_or_take_over_a_models_labels() {
    const auto add = [&](const std::string& label) {
      fs::create_directories(scratch_ / "photos" / label);
      fs::copy(TEST_DATA "/arrays/turned.jpg", scratch_ / "photos" / label);
    };
    add("Boats");
    add("Smileys");
    const auto plan = [&] { return plan_course(model_named("emoji-flow").get(), quick("x.pt", scratch_ / "photos")); };
    QCOMPARE(plan().card.labels, (std::vector<std::string>{"Smileys", "Boats", "Food and drink"}));
    QCOMPARE(plan().examples.labels, (std::vector<std::int64_t>{1, 0}));
    add("Cars");
    add("Trains");
    VERIFY_REFUSED(plan(), "has 4 subfolders, too many for the model's 3 labels");
  }

  void the_built_in_network_takes_clouds_and_layouts() {
    const Card card{.shape = {5, 6}, .view = View::Layout, .classes = {"text", "none"}};
    FitOptions layouts = quick("layouts.pt", scratch_.with("layouts.npy", format_npy(make_inputs(card, 4, 0).noise)));
    layouts.card = scratch_.with("card.json", format_card(card));
    QVERIFY(fit(layouts).card.classes == card.classes);
    const FitOptions clouds =
        quick("clouds.pt", scratch_.with("clouds.npy", format_npy(make_inputs({.shape = {7, 3}}, 4, 0).noise)));
    fit(clouds);
    QVERIFY(load(clouds.out)->card().view == View::Points);
  }

  // For v = t², dv/dτ = 2τ, and one Euler step from a to b errs by ∫(τ² − a²) dτ.
  void the_error_account_follows_a_known_field() {
    const std::vector<double> variation = measure_variation(load(script("0 * x + (t * t).unsqueeze(1)")), 0);
    for (int k = 0; k + 1 < kVariationBins; ++k) VERIFY_NEAR(variation[k], (2 * k + 1.0) / kVariationBins, 2e-3);
    const AccountedStep step = error_account(variation, kCoasting, 8).at(4);
    const double a = coasting(0.5);
    const double b = coasting(0.625);
    VERIFY_NEAR(step.size, b - a, 1e-12);
    VERIFY_NEAR(step.error / ((b * b * b - a * a * a) / 3 - a * a * (b - a)), 1, 0.04);
  }

  void bad_input_is_refused_before_anything_is_written() {
    FitOptions options = quick("never.pt", points());
    options.model = TEST_DATA "/models/mixture-noise.pt";
    VERIFY_REFUSED(fit(options), "only a flow that predicts a velocity");
    options.model = bundled_model("emoji-flow");
    VERIFY_REFUSED(fit(options), "points.npy: holds examples of shape [2], but the model's is [3, 32, 32]");
    options.model.clear();
    options.data = scratch_.with("large.npy", format_npy({{2}, {0, 255, 3, 4}}));
    VERIFY_REFUSED(fit(options), "large.npy: has values from 0 to 255");
    options.existing = Existing::Resume;
    VERIFY_REFUSED(fit(options), "never.pt.checkpoint: cannot be read");
    QVERIFY(!fs::exists(options.out));
    options.existing = Existing::Overwrite;
    options.out = options.data;
    VERIFY_REFUSED(fit(options), "is an input too");
  }

  void a_gradient_that_is_not_finite_ends_the_run() {
    FitOptions options = quick("nan.pt", points());
    options.model = script("x * t.unsqueeze(1) + (0 * self.w[0]).sqrt()");
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, fit(options));
    QVERIFY(!fs::exists(options.out));
  }

  void a_measure_that_fails_leaves_the_weights_saved() {
    const FitOptions options = quick("measured.pt", points());
    const auto fail_last = [](const FitUpdate& update) {
      if (update.stage == FitStage::Measuring && update.report.history.step > 0) throw std::runtime_error("no memory");
    };
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, fit(options, {}, fail_last));
    QVERIFY(fs::exists(options.out));
  }

  void the_command_survives_a_kill_and_keeps_its_work_on_ctrl_c() {
    const QString command =
        "fit --data points.npy --width 8 --profile coasting --count 16 --device cpu --out cli.pt --steps ";
    const fs::path out = scratch_ / "cli.pt";
    for (const int signal : {SIGKILL, SIGINT}) {
      QProcess process;
      start(process, command + "9999999 --save-every 0 --json" + (signal == SIGINT ? " --resume" : ""));
      QTRY_VERIFY_WITH_TIMEOUT(fs::exists(out), 60000);
      ::kill(static_cast<pid_t>(process.processId()), signal);
      QVERIFY(process.waitForFinished());
      QCOMPARE(load(out)->card().name, "cli");
      fs::remove(out);
      if (signal == SIGKILL) continue;
      const Json stopped = parse_json(process.readAllStandardOutput().toStdString());
      QVERIFY(stopped["stopped"] == true);
      const int steps = stopped["steps"].get<int>() + 3;
      const Json done = run(command + QString::number(steps) + " --resume --plot plot.svg");
      QVERIFY2(done["quality"].back()["step"] == steps && done["account"].size() == 4, done.dump().c_str());
    }
    QXmlStreamReader plot(read_file(scratch_ / "plot.svg", 1 << 20).c_str());
    int lines = 0;
    while (!plot.atEnd())
      lines += plot.readNext() == QXmlStreamReader::StartElement && plot.name() == u"polyline" ? 1 : 0;
    QVERIFY(!plot.hasError() && lines == 5);
    QCOMPARE(run(command + "3").get<std::string>().substr(0, 35), "2 flowcurve: cli.pt: exists already");

    write_preset(scratch_ / "plain.json", {});
    const Json scored =
        run("evaluate --model cli.pt --preset plain.json --reference points.npy --count 20 --device cpu");
    QVERIFY2(scored["scores"][0]["frechet"] > 0 && scored["teacher"]["frechet"] > 0, scored.dump().c_str());
  }
};

QTEST_GUILESS_MAIN(FitTest)
#include "fit_test.moc"
