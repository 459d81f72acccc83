#include "core/evaluation/clouds.h"
#include "core/evaluation/evaluate.h"
#include "core/evaluation/features.h"
#include "core/evaluation/frechet.h"
#include "core/evaluation/layouts.h"
#include "core/exchange/npy.h"
#include "core/sampling/sampler.h"
#include "core/sampling/teacher.h"
#include "core/schedule/compile.h"
#include "tests/support/checks.h"
#include "tests/support/models.h"
#include "tests/support/script_models.h"

using namespace flowcurve;
using namespace flowcurve::test;

namespace {

/// gain · sin(pitch · i²) + shift, which any language can make again.
Batch wave(std::int64_t count, const Shape& shape, double pitch, double gain = 1, double shift = 0) {
  Batch batch{shape};
  for (std::int64_t i = 0; i < count * elements(shape); ++i)
    batch.values.push_back(static_cast<float>(gain * std::sin(pitch * static_cast<double>(i * i)) + shift));
  return batch;
}

Gaussian gaussian_of(const Batch& vectors, std::int64_t block = 1 << 20) {
  Moments moments;
  for (std::int64_t first = 0; first < vectors.count(); first += block)
    moments.add(vectors.slice(first, std::min(first + block, vectors.count())));
  return moments.gaussian();
}

Plan euler(int nfe) { return compile({.nfe = nfe}, Source()); }

Reading reading(const Readings& readings, const std::string& key) {
  const auto found = std::ranges::find(readings, key, &Reading::key);
  return found == readings.end() ? Reading{.value = NAN} : *found;
}

}  // namespace

class MeasuresTest : public QObject {
  Q_OBJECT

  Scratch scratch_;

  std::filesystem::path script(const std::string& name, const std::string& methods) {
    write_script(scratch_ / name, {methods});
    return scratch_ / name;
  }

  /// Its flow moves each value by its label and a half.
  ModelPtr drifting(const Card& card) {
    const std::string ones = card.shape.size() == 2 ? "1, 1" : "1, 1, 1";
    const auto file = script(
        "drift.pt", text("def forward(self, x, t, label):\n  return 0 * x + (t + label).view(-1, ", ones, ")\n"));
    Card labelled = card;
    labelled.labels = {"a", "b"};
    return Model::load(file, {.device = "cpu", .card = labelled});
  }

 private slots:
  // The values are those of pytorch-fid 0.3.0, on NumPy's mean and covariance.
  void frechet_distance_matches_pytorch_fid() {
    const Gaussian other = gaussian_of(wave(40, {6}, 0.11, 1.5, 0.25));
    for (const std::int64_t block : {50, 7, 1})
      VERIFY_NEAR(frechet_distance(gaussian_of(wave(50, {6}, 0.37), block), other), 1.3365656077613242, 1e-7);
    const Gaussian singular = gaussian_of(wave(4, {6}, 0.37));
    VERIFY_NEAR(frechet_distance(singular, other), 4.08803730246078, 1e-6);
    VERIFY_NEAR(frechet_distance(other, singular), 4.08803730246078, 1e-6);
    VERIFY_NEAR(frechet_distance(other, other), 0, 1e-12);
  }

  // The values are those of the evaluation code of Point-Voxel Diffusion (Zhou et al., 2021).
  void cloud_measures_match_pvd() {
    CloudMatch match(drifting({.shape = {40, 3}, .view = View::Points}),
                     std::make_shared<Batch>(wave(7, {40, 3}, 0.11, 0.4, 0.1)));
    const Batch samples = wave(9, {40, 3}, 0.37, 0.5);
    match.add(samples.slice(0, 4));
    match.add(samples.slice(4, 9));
    VERIFY_NEAR(match.minimum_matching_distance(), 0.08819342440039837, 1e-6);
    VERIFY_NEAR(match.coverage(), 4.0 / 7, 1e-12);
    VERIFY_NEAR(match.divergence(), 0.9149791480271414, 1e-9);
  }

  // The values are those of the code of Kikuchi et al. (2021).
  void layout_measures_match_layoutgan() {
    const Card card{.shape = {8, 7}, .view = View::Layout, .classes = {"a", "b", "none"}};
    const Batch layouts = wave(3, card.shape, 0.37, 0.9);
    const std::array alignments{0.025091839113241792, 0.035256267680436645, 0.04596330593222298};
    const std::array overlaps{0.20458825048239054, 0.11569741548124335, 0.23036505182249117};
    for (int i = 0; i < 3; ++i) {
      VERIFY_NEAR(alignment(card, layouts[i]), alignments[i], 1e-7);
      VERIFY_NEAR(overlap(card, layouts[i]), overlaps[i], 1e-7);
    }
    const std::vector<float> blank{0, 0, 0, 0, 0, 0, 1};
    QCOMPARE(alignment(card, blank) + overlap(card, blank), 0.0);
  }

  void streamed_measures_equal_those_of_all_samples_at_once() {
    const ModelPtr model = model_named("mixture-velocity");
    const std::int64_t count = 2100;
    const auto scorer = script("first.pt", "def forward(self, x):\n  return x[:, 0]\n");
    const Evaluation result =
        evaluate(model, {euler(3)}, {.score = {count, 5}, .features = "values", .scorer = scorer});
    const Inputs inputs = make_inputs(model->card(), count, 5);
    const Batch samples = Sampler(model).run(euler(3), inputs);
    const Batch targets = teach(*model, inputs).samples;
    double sum = 0;
    double squares = 0;
    double first = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      const double error =
          (std::pow(samples[i][0] - targets[i][0], 2) + std::pow(samples[i][1] - targets[i][1], 2)) / 2;
      sum += error;
      squares += error * error;
      first += samples[i][0];
    }
    const Readings& readings = result.plans.at(0);
    VERIFY_NEAR(reading(readings, "distance").value, sum / count, 1e-5);
    VERIFY_NEAR(*reading(readings, "distance").standard_error,
                std::sqrt((squares - sum * sum / count) / (count - 1) / count), 1e-6);
    VERIFY_NEAR(reading(readings, "score").value, first / count, 1e-6);
    VERIFY_NEAR(reading(readings, "frechet").value, frechet_distance(gaussian_of(samples), gaussian_of(targets)), 1e-5);
    QCOMPARE(result.teacher.size(), 1U);
  }

  void a_reference_is_examples_or_their_statistics() {
    const ModelPtr model = model_named("mixture-velocity");
    const Gaussian own = gaussian_of(Sampler(model).run(euler(4), make_inputs(model->card(), 100, 0)));
    EvaluateOptions options{.score = {.count = 100, .distance = "none"},
                            .reference = TEST_DATA "/arrays/statistics.npz"};
    const auto frechet = [&] { return reading(evaluate(model, {euler(4)}, options).plans.at(0), "frechet").value; };
    VERIFY_REFUSED(frechet(), "statistics.npz: holds statistics");
    options.features = script("twice.pt", "def forward(self, x):\n  return torch.cat([x, x], 1)\n");
    VERIFY_REFUSED(frechet(), "describes 2 features, but twice.pt gives 4");
    options.features = script("same.pt", "def forward(self, x):\n  return x\n");
    VERIFY_NEAR(frechet(), frechet_distance(own, {{1, -2}, {2, 0.5, 0.5, 1}}), 1e-6);
    const Batch examples = wave(600, {2}, 0.11);
    options.reference = scratch_.with("examples.npy", format_npy(examples));
    VERIFY_NEAR(frechet(), frechet_distance(own, gaussian_of(examples)), 1e-6);
    options.inception = true;
    VERIFY_REFUSED(frechet(), "Inception's 2048 features");
  }

  void networks_see_pictures_as_they_would_be_saved() {
    const ModelPtr model = drifting({.shape = {1, 1, 4}, .low = 0, .high = 255});
    const Features features = load_features(model, script("same.pt", "def forward(self, x):\n  return x\n"));
    VERIFY_BELOW(
        largest_difference(features.of({{1, 1, 4}, {-9, 51.3, 204, 300}}).values, std::array{-1.0, -0.6, 0.6, 1.0}),
        1e-6);
  }

  void a_distance_that_is_not_finite_names_its_plan() {
    const Plan huge{{0}, {{1}, {1e30, 0}}};
    try {
      evaluate(drifting({.shape = {1, 1, 4}}), {euler(2), huge},
               {.score = {.count = 2, .distance = "mse"}, .names = {"a.json", "b.json"}});
      QFAIL("It was scored.");
    } catch (const NotFinite& error) {
      QVERIFY2(std::string(error.what()).starts_with("b.json: the distance mse"), error.what());
    }
  }

  void a_scorer_gets_each_samples_label() {
    const ModelPtr model = drifting({.shape = {1, 2, 2}});
    EvaluateOptions options;
    options.score = {.count = 9, .distance = "none"};
    options.score.prompting.labels = {1, 1, 0};
    options.scorer = script("label.pt", "def forward(self, x, label):\n  return label.float()\n");
    const Reading score = reading(evaluate(model, {euler(1)}, options).plans.at(0), "score");
    VERIFY_NEAR(score.value, 2.0 / 3, 1e-12);
    VERIFY_NEAR(*score.standard_error, 1.0 / 6, 1e-12);
    options.scorer = script("many.pt", "def forward(self, x):\n  return x\n");
    VERIFY_REFUSED(evaluate(model, {euler(1)}, options), "many.pt: is not a scorer: it gives 4 numbers");
    options.scorer = script("pooled.pt", "def forward(self, x):\n  return x.mean()\n");
    VERIFY_REFUSED(evaluate(model, {euler(1)}, options), "pooled.pt: cannot take samples of shape [1, 2, 2]");
    options.scorer.clear();
    VERIFY_REFUSED(evaluate(model, {euler(1)}, options), "nothing is left to measure");
  }

  void the_view_decides_the_measures() {
    // Midpoint is exact on this flow, and one Euler step falls short by a half.
    const std::vector plans{compile({.nfe = 2, .solver = {SolverKind::Midpoint}}, Source()), euler(1)};
    const Evaluation clouds =
        evaluate(drifting({.shape = {30, 3}, .view = View::Points, .low = -4, .high = 4}), plans, {.score = {12}});
    VERIFY_BELOW(reading(clouds.plans[0], "mmd").value, 1e-5);
    QCOMPARE(reading(clouds.plans[0], "coverage").value, 1.0);
    VERIFY_BELOW(reading(clouds.plans[0], "jsd").value, 0.01);
    VERIFY_BELOW(0.1, reading(clouds.plans[1], "mmd").value);
    const Evaluation layouts =
        evaluate(drifting({.shape = {8, 6}, .view = View::Layout, .classes = {"a", "none"}}), plans, {.score = {12}});
    VERIFY_NEAR(reading(layouts.plans[0], "overlap").value, reading(layouts.teacher, "overlap").value, 1e-3);
    VERIFY_BELOW(0.01, reading(layouts.teacher, "alignment").value);
  }

  void a_stop_keeps_the_samples_so_far() {
    const ModelPtr model = model_named("mixture-velocity");
    std::stop_source stop;
    const auto halt = [&](double done) { done > 0.5 && stop.request_stop(); };
    EvaluateOptions options{.score = {6000}};
    const Evaluation stopped = evaluate(model, {euler(2), euler(3)}, options, {stop.get_token(), halt});
    QVERIFY(stopped.stopped && stopped.count > 0 && stopped.count < 6000);
    options.score.count = stopped.count;
    QCOMPARE(stopped.plans[1][0].value, evaluate(model, {euler(3)}, options).plans[0][0].value);
    QVERIFY_THROWS_EXCEPTION(Cancelled, evaluate(model, {euler(2)}, options, {stop.get_token()}));
  }
};

QTEST_GUILESS_MAIN(MeasuresTest)
#include "measures_test.moc"
