#include "core/exchange/import.h"
#include "core/exchange/named.h"
#include "core/exchange/pace_fit.h"
#include "core/schedule/compile.h"
#include "tests/exchange/lists.h"

using namespace flowcurve;

namespace {

SigmaList imported(std::string_view typed, const ListReading& reading = {}) {
  return import_list(parse_number_list(typed), reading).sigmas;
}

const Source kStableDiffusion(usual_convention(SigmaSpace::Ve));

}  // namespace

class ListImportTest : public QObject {
  Q_OBJECT

 private slots:
  void spellings_data() {
    QTest::addColumn<QByteArray>("typed");
    for (const char* typed : {
             "14.6, 3, 0.25, 0",
             "14.6,3,.25,0",
             "14.6, 3, 0.25, 0,\n",
             "\uFEFF14.6, 3, 0.25, 0",
             "[14.6, 3.0, 0.25, 0.0]",
             "[[14.6], [3], [0.25], [0]]",
             "(14.6, 3, 0.25, 0)",
             "{14.6f, 3.f, 0.25f, 0.f};",
             "[14.6   3.\n  0.25  0.  ]",
             "tensor([1.4600e+01, 3.0000e+00,\n        2.5000e-01, 0.0000e+00], device='cuda:0', dtype=torch.float32)",
             "array([14.6 ,  3.  ,  0.25,  0.  ], dtype=float32)",
             "[np.float64(14.6), np.float64(3.0), np.float64(0.25), np.float64(0.0)]",
             "[tensor(14.6, device='cuda:0'), tensor(3., device='cuda:0'), tensor(0.25), tensor(0.)]",
             "SIGMAS_4 = [\n  14.6,  # step 1\n  3, 0.25,\n  0,\n]",
             R"({"steps": 3, "sigmas": [14.6, 3, 0.25, 0], "cfg": 7})",
             "```python\nsigmas = [14.6, 3, 0.25, 0]\n```",
             "Sigmas: 14.6, 3, 0.25, 0",
             "sigmas = 14.6,\n3,\n0.25,\n0",
             "--sigmas \"14.6,3,0.25,0\"",
             "14.6\n3\n0.25\n0\n",
             "14.6\r\n3\r\n\r\n0.25\r\n0\r\n",
             "14.6, 3\n0.25, 0",
             "14.6\t3\t0.25\t0",
             "14.6\u00A03 0.25 -0.0",
             "sigmas:\n  - 14.6\n  - 3\n  - 0.25\n  - 0",
             "sigma\n14.6\n3\n0.25\n0",
             "SDXL, 3 steps\nSteps: 3\nExported 2024-05-01\n\nσ\n14.6\n3\n0.25\n0",
             "14,6; 3; 0,25; 0",
             "14,6;3;2,5E-01;0;",
             "14,6\n3\n0,25\n0",
             "14,6, 3, 0,25, 0",
             R"("14,6","3","0,25","0")",
             "step,sigma,timestep\n0,14.6,999\n1,3,700\n2,0.25,60\n3,0,0\n",
             "Timestep;Sigma\n999;14,6\n700;3\n60;0,25\n0;0\n",
             "step,sigma\n1,\"14,6\"\n2,3\n3,\"0,25\"\n4,0\n",
             ",sigma\n0,14.6\n1,3\n2,0.25\n3,0\n",
             "0    14.60\n1     3.00\n2     0.25\n3     0.00\ndtype: float64",
             "| step | sigma |\n|---|---|\n| 0 | 14.6 |\n| 1 | 3 |\n| 2 | 0.25 |\n| 3 | 0 |",
         })
      QTest::newRow(QByteArray(typed).toPercentEncoding(" ,;[]()")) << QByteArray(typed);
  }
  void spellings() {
    QFETCH(QByteArray, typed);
    const SigmaList list = imported(typed.toStdString());
    QCOMPARE(list.space, SigmaSpace::Ve);
    compare_values(list.values, {14.6, 3, 0.25, 0}, 0);
  }

  void refusals_data() {
    QTest::addColumn<QByteArray>("typed");
    QTest::addColumn<QString>("words");
    const auto row = [](const QByteArray& typed, const char* words) {
      QTest::newRow(typed.left(40).toPercentEncoding(" ,")) << typed << words;
    };
    row("14.6, 3, 1, 0, 0", "value 5 (0) is not below value 4");
    row("1, .5, .7, .2, 0", "value 3 (0.7) is not below value 2");
    row("0, 0.25, 0.5, 1", "rise");
    row("1, 0.5, -0.1", "value 3 is -0.1");
    row("1, nan, 0", "value 2 is \"nan\"");
    row("inf\n3\n0", "value 1 is \"inf\"");
    row("1, 0.5x, 0", "value 2 is \"0.5x\"");
    row("14.6x\n3\n0", "value 1 is \"14.6x\"");
    row("1\n#N/A\n0", "value 2 is \"#n/a\"");
    row("n/a\n3\n0", "value 1 is \"n/a\"");
    row("sigma\nabout 14.6\n3\n0", "value 1 is \"about\"");
    row("１４．６\n3\n0", "value 1 is");
    row("step,sigma,timestep\n0,,999\n1,3,700\n2,0,0", "row 1 of the table has an empty cell");
    row("tensor([14.6, 14.5, ..., 0.03, 0.0])", "left out");
    row("[1, 0.75, 0.5", "never closes");
    row("[1, 0.5, 0] * 14.6", "arithmetic");
    row("a = [1, 0.5, 0]\nb = [1, 0.4, 0]", "more than one list");
    row("999,749\n499,249", "decimal commas");
    row("step,a,b\n0,1,1\n1,0.5,0.4\n2,0,0", "none is headed sigma");
    row("999, 749, 499, 249", "look like timesteps");
    row("1.0, , 0.83, 0", "value 2 is empty");
    row("1;0,9;;0", "value 3 is empty");
    row("sigma\n\"\"\n0.9\n0", "value 1 is empty");
    row("1.0\n0.9\n\"\"\n0", "value 3 is empty");
    row(R"({"3": {"class_type": "KSampler", "inputs": {"model": ["4", 0]}}})", "ComfyUI workflow");
    row(R"({"_class_name": "EulerDiscreteScheduler", "beta_end": 0.012})", "diffusers configuration");
    row("", "no numbers");
    row("sigmas", "no numbers");
    row(QByteArray("\xFF\xFE\x31\0,\0\x30\0", 8), "UTF-8");
    row(QByteArray("1, ").repeated(20'000), "the limit is 10001");
    row(QByteArray(kMaxListBytes + 1, '7'), "the limit is 262144");
  }
  void refusals() {
    QFETCH(QByteArray, typed);
    QFETCH(QString, words);
    VERIFY_REFUSED(imported(typed.toStdString()), words.toStdString());
  }

  void long_runs_are_refused() {
    for (const char filler : {'[', ' ', 'a', '9', ',', '(', '"'})
      QVERIFY_THROWS_EXCEPTION(InputError, imported(std::string(kMaxListBytes, filler)));
  }

  void the_space_follows_the_numbers_the_model_or_the_user() {
    QCOMPARE(imported("1, 0.5, 0").space, SigmaSpace::Flow);
    QCOMPARE(imported("0.9, 0.5, 0").space, SigmaSpace::Flow);
    QCOMPARE(imported("0.9, 0.5, 0", {.model = kStableDiffusion}).space, SigmaSpace::Ve);
    QCOMPARE(imported("1, 0.5, 0", {.space = SigmaSpace::Ve}).space, SigmaSpace::Ve);
    compare_values(imported("700, 54.5, 1.8, 0.03, 0").values, {700, 54.5, 1.8, 0.03, 0});
    VERIFY_REFUSED(imported("14.6, 1, 0", {.space = SigmaSpace::Flow}), "at most 1");
  }

  void timesteps_become_sigmas() {
    // The sigmas of diffusers' EulerDiscreteScheduler for Stable Diffusion.
    compare_values(imported("999, 749, 499, 249", {.model = kStableDiffusion}).values,
                   {14.614647, 4.081729, 1.612886, 0.693205, 0}, 1e-5);
    compare_values(imported("1000, 937.5, 625", {.model = Source()}).values, {1, 0.9375, 0.625, 0});
    compare_values(imported("step,timestep\n0,100\n1,50\n2,0", {.space = SigmaSpace::Flow}).values, {0.1, 0.05, 0});
    VERIFY_REFUSED(imported("1500, 700", {.timesteps = true, .model = kStableDiffusion}), "highest is 999");
  }

  void one_sigma_makes_a_step_with_a_last_zero() {
    VERIFY_REFUSED(edited(imported("2.5"), {}), "at least two");
    compare_values(edited(imported("2.5"), {.append_zero = true}).values, {2.5, 0});
  }

  void scaled_timesteps_take_the_cards_own_table() {
    const Convention indexed{.predicts = Prediction::Noise, .kind = SourceKind::Vp};
    Convention scaled = indexed;
    scaled.time = {1, 0};
    const Values expected = imported("999, 499.5, 0", {.model = Source(indexed)}).values;
    compare_values(imported("1, 0.5, 0", {.timesteps = true, .model = Source(scaled)}).values, expected);
    compare_values(imported("timesteps = [1, 0.5, 0]", {.model = Source(scaled)}).values, expected);
    compare_values(
        imported("999, 499.5, 0", {.space = SigmaSpace::Ve, .timesteps = true, .model = Source(scaled)}).values,
        expected);
  }

  void resampling_keeps_both_ends() {
    const SigmaList partial = resampled(imported("1, .9892, .9767, .962, .9444"), 3);
    compare_values(partial.values, {1, 0.9892 - 0.0125 / 3, 0.9767 - 0.0147 * 2 / 3, 0.9444});
    compare_values(resampled(imported("16, 4, 1, 0"), 6).values, {16, 8, 4, 2, 1, 0.5, 0});
    QCOMPARE(resampled(partial, 3), partial);
  }

  void the_parts_of_a_split_meet() {
    const SigmaList list = imported("1, 0.93751, 0.75, 0");
    compare_values(split_at(list, 0.875).first.values, {1, 0.93751, 0.875});
    compare_values(split_at(list, 0.875).second.values, {0.875, 0.75, 0});
    compare_values(split_at(list, 0.9375).first.values, {1, 0.93751});
    compare_values(split_at(list, 0.9375).second.values, {0.93751, 0.75, 0});
    VERIFY_REFUSED(split_at(list, 1), "cannot be split");
  }

  void a_list_for_diffusers_gets_its_shift_and_its_zero() {
    compare_values(edited(imported("1, .75, .5, .25"), {.append_zero = true, .shift = 3}).values,
                   {1, 0.9, 0.75, 0.5, 0});
    VERIFY_REFUSED(edited(imported("14, 0"), {.shift = 3}), "only flow sigmas");
  }

  void a_fitted_pace_puts_the_steps_on_the_list() {
    // (1 − t)³, the profile smooth-landing.
    const Values cubic{1, 0.512, 0.216, 0.064, 0.008, 0};
    const PaceFit fit = fit_pace({SigmaSpace::Flow, cubic}, Source());
    QCOMPARE(fit.schedule.steps.kind, Spacing::Auto);
    compare_values(sigmas_of(fit.schedule, Source()).values, cubic, 1e-3);
    QVERIFY(fit.error < 1e-3);

    const PaceFit diffusion = fit_pace(imported("14.6146, 3, 0.5, 0.0292, 0"), kStableDiffusion);
    compare_values(sigmas_of(diffusion.schedule, kStableDiffusion).values, {14.6146, 3, 0.5, 0.0292}, 1e-3);
    VERIFY_REFUSED(fit_pace(imported("1, 0.95, 0.9"), Source()), "whole range");
  }

  void named_schedules_match_their_sources() {
    const auto sigmas = [](std::string_view name, int steps, const Source& source) {
      return sigmas_of(schedule_named(name).schedule({.nfe = steps}, source), source).values;
    };
    const Source edm({.predicts = Prediction::Data, .kind = SourceKind::Edm});
    // From k-diffusion, scipy.stats.beta.ppf, and diffusers' shift and AysSchedules.
    compare_values(sigmas("karras", 4, edm), {80, 17.527832, 2.515219, 0.169753, 0.002}, 1e-5);
    compare_values(sigmas("exponential", 4, edm), {80, 5.656854, 0.4, 0.028284, 0.002}, 1e-5);
    compare_values(sigmas("beta", 4, Source()), {1, 0.824320, 0.5, 0.175680, 0}, 1e-5);
    compare_values(sigmas("shifted", 4, Source()), {1, 0.9, 0.75, 0.5, 0});
    compare_values(sigmas("ays-sdxl", 5, kStableDiffusion), {14.615, 3.771, 1.342, 0.555, 0.234, 0.029});
    VERIFY_REFUSED(sigmas("ays-sdxl", 5, Source()), "for diffusion models");
    VERIFY_REFUSED(schedule_named("keras"), "karras");
  }

  void named_schedules_run_with_every_solver() {
    for (const NamedSchedule& named : named_schedules()) {
      QVERIFY(!named.origin.empty());
      for (const Source& source : {named.for_flows ? Source() : kStableDiffusion, kStableDiffusion}) {
        for (const std::string_view name : kSolvers.all) {
          const Schedule schedule = named.schedule({.nfe = 8, .solver = {kSolvers.parse(name, "")}}, source);
          QCOMPARE(compile(schedule, source).calls(), schedule.nfe);
          QCOMPARE(kSolvers.of(schedule.solver.kind), name);
        }
      }
    }
  }
};

QTEST_APPLESS_MAIN(ListImportTest)
#include "list_import_test.moc"
