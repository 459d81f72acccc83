#include <locale>

#include "core/exchange/export.h"
#include "core/exchange/import.h"
#include "core/schedule/compile.h"
#include "tests/exchange/lists.h"

using namespace flowcurve;

namespace {

const Source kFlow;
const Source kStableDiffusion(usual_convention(SigmaSpace::Ve));
constexpr std::array kLists{Format::Sigmas, Format::DiffusersSigmas, Format::Timesteps, Format::ComfyuiSigmas,
                            Format::SdCpp,  Format::KDiffusion,      Format::Csv};

Export exported(const Schedule& schedule, Format format, const Source& source = kFlow, double shift = 1) {
  return export_schedule({.schedule = schedule}, source, {.format = format, .shift = shift});
}

void expect_unfit(const Schedule& schedule, Format format, const Source& source, const char* words) {
  const ExportOptions exact{.format = format, .require_exact = true};
  QVERIFY_THROWS_EXCEPTION(Unfit, export_schedule({.schedule = schedule}, source, exact));
  VERIFY_REFUSED(export_schedule({.schedule = schedule}, source, exact), words);
  QVERIFY(schedule.is_plain_list() || !can_export(schedule, source, {.format = format}));
}

Schedule curved(SolverKind solver = SolverKind::Euler) {
  return {.nfe = 4, .solver = {solver}, .path = {{0, 0.1, 0.8, 1}, {1, 0.6, 0.1, 0}}};
}

}  // namespace

class ListExportTest : public QObject {
  Q_OBJECT

 private slots:
  void each_receiver_gets_its_own_form() {
    const Schedule even{.nfe = 4};
    QCOMPARE(exported(even, Format::Sigmas).text, "1.0, 0.75, 0.5, 0.25, 0.0\n");
    QCOMPARE(exported(even, Format::ComfyuiSigmas).text, "1.0, 0.75, 0.5, 0.25, 0.0\n");
    QCOMPARE(exported(even, Format::DiffusersSigmas).text, "1.0, 0.75, 0.5, 0.25\n");
    QVERIFY(exported(even, Format::SdCpp).usage.ends_with("euler --steps 4 --sigmas \"1.0, 0.75, 0.5, 0.25, 0.0\"\n"));
    QCOMPARE(exported({.nfe = 2}, Format::Csv, Source(usual_convention(SigmaSpace::Flow))).text,
             "step,sigma,timestep\n0,1.0,1000.0\n1,0.5,500.0\n2,0.0,0.0\n");
    for (const Format format : {Format::Sigmas, Format::DiffusersSigmas, Format::ComfyuiSigmas, Format::SdCpp})
      QVERIFY(exported(even, format).notes.empty());
  }

  void a_shift_is_undone() {
    const Schedule shifted = schedule_of({SigmaSpace::Flow, {1, 0.9, 0.75, 0.5, 0}});
    QCOMPARE(exported(shifted, Format::Sigmas, kFlow, 3).text, "1.0, 0.75, 0.5, 0.25, 0.0\n");
    QCOMPARE(exported(shifted, Format::DiffusersSigmas, kFlow, 3).text, "1.0, 0.75, 0.5, 0.25\n");
    VERIFY_REFUSED(exported(shifted, Format::Sigmas, kFlow, 0), "shift must be");
    VERIFY_REFUSED(exported({}, Format::Sigmas, kStableDiffusion, 3), "only flow sigmas");
  }

  void a_tiny_sigma_is_no_exponent_and_no_second_zero() {
    QCOMPARE(exported(schedule_of({SigmaSpace::Flow, {1, 3.1e-5, 1e-9, 0}}), Format::ComfyuiSigmas).text,
             "1.0, 0.000031, 0.000000001, 0.0\n");
    const Schedule ends_tiny = schedule_of({SigmaSpace::Ve, {14.6, 1, 1e-9}});
    QCOMPARE(exported(ends_tiny, Format::KDiffusion, kStableDiffusion).text, "14.6, 1.0, 0.000000001\n");
    expect_unfit(schedule_of({SigmaSpace::Flow, {1, 0.5, 0.5 - 1e-10, 0}}), Format::Sigmas, kFlow, "sigmas 2 and 3");
  }

  void numbers_ignore_the_locale() {
    struct Comma : std::numpunct<char> {
      [[nodiscard]] char do_decimal_point() const override { return ','; }
      [[nodiscard]] std::string do_grouping() const override { return "\2"; }
    };
    const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Comma));
    const std::string list = exported(schedule_of({SigmaSpace::Ve, {700.5, 0}}), Format::Sigmas, kStableDiffusion).text;
    const Values read = parse_number_list(list).values;
    std::locale::global(before);
    QCOMPARE(list, "700.5, 0.0\n");
    compare_values(read, {700.5, 0});
  }

  void what_a_list_cannot_hold_is_refused() {
    expect_unfit(curved(), Format::Sigmas, kFlow, "curved path");
    expect_unfit({.nfe = 3, .time_offsets = {0.05, 0}}, Format::Csv, kFlow, "decoupled times");
    Schedule refined{.nfe = 3};
    refined.refinement = {compile(refined, kFlow), compile(refined, kFlow)};
    refined.refinement->plan.weights[2][1] += 0.001;
    expect_unfit(refined, Format::Sigmas, kFlow, "refinement");
    refined.refinement->enabled = false;
    QCOMPARE(exported(refined, Format::Sigmas).text, "1.0, 0.666666667, 0.333333333, 0.0\n");
  }

  void what_a_receiver_would_run_differently_is_refused() {
    expect_unfit({.solver = {SolverKind::Unipc}}, Format::DiffusersSigmas, kFlow, "equals unipc");
    expect_unfit({.solver = {SolverKind::Dpmpp2m}}, Format::ComfyuiSigmas, kFlow, "equals dpmpp-2m");
    expect_unfit({.solver = {SolverKind::Heun}}, Format::KDiffusion, kStableDiffusion, "equals heun");
    expect_unfit(schedule_of({SigmaSpace::Flow, {1, 0.95, 0.9}}), Format::DiffusersSigmas, kFlow, "end at sigma 0");
    expect_unfit(schedule_of({SigmaSpace::Flow, {0.5, 0.2, 0}}), Format::DiffusersSigmas, kFlow, "2 times");
    expect_unfit({}, Format::ComfyuiSigmas, kStableDiffusion, "ComfyUI rounds");
    expect_unfit({}, Format::Comfyui, kStableDiffusion, "call 2 is at timestep");
    expect_unfit({.whole_timesteps = true}, Format::KDiffusion, kStableDiffusion, "this schedule rounds");
    expect_unfit({}, Format::SdCpp, kStableDiffusion, "would end at sigma 0");
    expect_unfit({}, Format::Timesteps, kStableDiffusion, "between whole timesteps");
    expect_unfit({}, Format::Timesteps, kFlow, "table of betas");
  }

  void timesteps_that_collide_are_caught() {
    const Schedule close = schedule_of({SigmaSpace::Ve, {14.6146, 0.031, 0.0295, 0}});
    expect_unfit(close, Format::Timesteps, kStableDiffusion, "steps 2 and 3 both round to timestep 0");
    QVERIFY(!nearest_fitting(close, kStableDiffusion, Format::Timesteps));
  }

  void another_first_noise_is_refused_and_the_nearest_schedule_starts_from_it() {
    // stable-diffusion.cpp scales the noise by σ = 14.6146, where the preview has √(1 + σ²) = 14.6488.
    const Schedule listed = schedule_of({SigmaSpace::Ve, {14.6146, 2, 0}});
    expect_unfit(listed, Format::SdCpp, kStableDiffusion, "0.997667 times");
    const Schedule nearest = *nearest_fitting(listed, kStableDiffusion, Format::SdCpp);
    VERIFY_NEAR(compile(nearest, kStableDiffusion).weights[0][0], 14.6146 / 15.6146, 1e-6);
    QCOMPARE(exported(nearest, Format::SdCpp, kStableDiffusion).text, "14.6146, 2.0, 0.0\n");
    QVERIFY(!nearest_fitting(schedule_of({SigmaSpace::Flow, {0.5, 0.2, 0}}), kFlow, Format::DiffusersSigmas));
  }

  void plain_list_goes_out_with_a_note_for_each_difference() {
    const std::string sdxl = "14.615, 6.315, 3.771, 2.181, 1.342, 0.862, 0.555, 0.38, 0.234, 0.113, 0.0\n";
    const Schedule listed = schedule_of(import_list(parse_number_list(sdxl)).sigmas);
    for (const Format format :
         {Format::Sigmas, Format::DiffusersSigmas, Format::ComfyuiSigmas, Format::SdCpp, Format::KDiffusion})
      QCOMPARE(exported(listed, format, kStableDiffusion).text, sdxl);
    QCOMPARE(exported(listed, Format::Timesteps, kStableDiffusion).text,
             "999, 845, 730, 587, 443, 310, 193, 116, 53, 13\n");
    for (const Format format : {Format::ComfyuiSigmas, Format::Comfyui})
      QVERIFY(exported(listed, format, kStableDiffusion).notes.at(0).contains("rounds each time"));

    const Schedule open_ended = schedule_of({SigmaSpace::Flow, {1, 0.75, 0.5}});
    QCOMPARE(exported(open_ended, Format::DiffusersSigmas).text, "1.0, 0.75, 0.5\n");
    const Export stable_diffusion_cpp = exported(open_ended, Format::SdCpp);
    QCOMPARE(stable_diffusion_cpp.text, "1.0, 0.75, 0.5, 0.0\n");
    QVERIFY(stable_diffusion_cpp.usage.contains("--steps 3") &&
            stable_diffusion_cpp.notes.at(0).contains("one more step"));
  }

  void weights_beyond_float32_are_refused() {
    Schedule steep{.nfe = 2};
    steep.refinement = {compile(steep, kFlow), compile(steep, kFlow)};
    steep.refinement->plan.weights[1][1] = 2e23;
    for (const Format format : {Format::Diffusers, Format::Comfyui, Format::Pytorch, Format::Plan})
      VERIFY_REFUSED(exported(steep, format), "a weight of 2e+23");
  }

  void a_list_for_any_tool_names_its_solver() {
    const Export unipc = exported({.solver = {SolverKind::Unipc}}, Format::Sigmas);
    QVERIFY(QString::fromStdString(unipc.notes.at(0)).contains("unipc"));
  }

  void a_curved_path_fits_where_the_solver_sees_only_its_levels() {
    const Schedule schedule = curved(SolverKind::Dpmpp2m);
    const SigmaList list = import_list(parse_number_list(exported(schedule, Format::Sigmas).text)).sigmas;
    QVERIFY(alike(compile(schedule_of(list, schedule.solver), kFlow), compile(schedule, kFlow), 1e-7));
  }

  void the_nearest_schedule_fits_and_keeps_the_calls() {
    for (const Source& source : {kFlow, kStableDiffusion}) {
      for (const Format format : kLists) {
        if (format == Format::Timesteps && source.is_flow()) continue;
        const auto nearest = nearest_fitting(curved(SolverKind::Midpoint), source, format);
        QVERIFY2(nearest, kFormats.of(format).c_str());
        QCOMPARE(nearest->nfe, 4);
        QVERIFY(!exported(*nearest, format, source).text.empty());
      }
    }
  }

  void lists_come_back_as_they_went() {
    const Schedule schedule = *nearest_fitting({.nfe = 5}, kStableDiffusion, Format::Timesteps);
    const Values sigmas = sigmas_of(schedule, kStableDiffusion).values;
    for (const Format format : kLists) {
      const Schedule fitting = *nearest_fitting(schedule, kStableDiffusion, format);
      const NumberList numbers = parse_number_list(exported(fitting, format, kStableDiffusion).text);
      Values expected = sigmas;
      if (format == Format::Timesteps || format == Format::SdCpp) expected.back() = 0;
      compare_values(import_list(numbers, {.model = kStableDiffusion}).sigmas.values, expected, 1e-8);
    }
  }
};

QTEST_APPLESS_MAIN(ListExportTest)
#include "list_export_test.moc"
