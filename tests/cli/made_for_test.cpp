#include <QRegularExpression>

#include "core/exchange/export.h"
#include "core/exchange/model_record.h"
#include "tests/cli/program.h"

using namespace flowcurve;
using namespace flowcurve::test;
namespace fs = std::filesystem;

/// A preset keeps what it was made for, and each way on that a refusal names succeeds.
class MadeForTest : public QObject, Program {
  Q_OBJECT

  [[nodiscard]] std::string read_text(const std::string& name) const { return read_file(scratch_ / name, 1 << 24); }
  [[nodiscard]] QString dump(const QString& arguments) const { return QString::fromStdString(run(arguments).dump()); }

  void verify_contains(const QString& arguments, const QString& expected) const {
    const QString printed = dump(arguments);
    QVERIFY2(printed.contains(expected), qPrintable(printed));
  }
  void verify_succeeds(const QString& arguments) const {
    const Json report = run(arguments);
    QVERIFY2(report.is_object(), qPrintable(arguments + ": " + report.dump().c_str()));
  }

 private slots:
  void initTestCase() {
    fs::copy(TEST_DATA "/models/mixture-noise.pt", scratch_ / "noise.pt");
    fs::copy(TEST_DATA "/models/unet-2.16.pt2", scratch_ / "unet.pt2");
    verify_succeeds("train --model unet.pt2 --nfe 2 --guidance 7 --effort 0.05 --distance mse --out guided.json");
    verify_succeeds("train --model noise.pt --nfe 4 --effort 0.3 --out refined.json");
    verify_succeeds("new --nfe 2 --out plain.json");
  }

  void guidance_defaults_to_the_presets_and_then_the_cards() {
    const QString sample = "sample --model unet.pt2 --count 2 ";
    QCOMPARE(run(sample + "--preset guided.json --out default.npy")["guidance"].get<double>(), 7);
    verify_succeeds(sample + "--preset guided.json --guidance 7 --out explicit.npy");
    QCOMPARE(read_text("default.npy"), read_text("explicit.npy"));
    QCOMPARE(run(sample + "--preset guided.json --guidance 1 --out a.npy")["guidance"].get<double>(), 1);
    QCOMPARE(run("evaluate --model unet.pt2 --count 2 --preset plain.json guided.json")["guidance"].get<double>(), 7);

    write_file(scratch_ / "card.json", R"({"format": 1, "shape": [3, 8, 8], "predicts": "velocity", "guidance": 4.5,
      "path": {"kind": "linear"}, "labels": ["a", "b"], "null_label": 2})");
    QCOMPARE(run(sample + "--card card.json --preset plain.json --out a.npy")["guidance"].get<double>(), 4.5);
    verify_succeeds("train --model unet.pt2 --card card.json --nfe 2 --effort 0.05 --distance mse --out default.json");
    QCOMPARE(read_preset(scratch_ / "default.json").model->guidance, 4.5);
    verify_contains("evaluate --model unet.pt2 --preset guided.json default.json", "guidances 7 and 4.5");
  }

  void every_export_carries_the_guidance() {
    for (const QString format : {"diffusers", "comfyui", "pytorch"})
      verify_contains("export --preset guided.json --to " + format, R"(SHAPE = [3, 8, 8]\nGUIDANCE = 7.0)");
    verify_contains("export --preset guided.json --to plan", R"(\"guidance\": 7.0)");
    for (const QString format : {"sigmas", "csv", "diffusers-sigmas", "comfyui-sigmas", "sd-cpp", "k-diffusion"})
      QVERIFY(run("export --preset guided.json --nearest near.json --to " + format)["usage"].dump().contains("7.0"));
  }

  void another_model_is_named_beside_the_presets_own() {
    const QString notes =
        run("sample --model fashion-flow --count 1 --preset guided.json --out a.npy")["notes"].dump().c_str();
    QVERIFY2(notes.contains("trained for unet (") && notes.contains("not for fashion-flow ("), qPrintable(notes));
    QVERIFY(!run("sample --model unet.pt2 --count 1 --preset guided.json --out a.npy").contains("notes"));
  }

  void family_stands_in_for_weights() {
    verify_succeeds("new --family sdxl --nfe 2 --out family.json");
    verify_contains("export --preset family.json --to diffusers", R"(PREDICTS = \"noise\")");
    verify_contains("export --preset family.json --family wan --to diffusers", R"(PREDICTS = \"reverse-velocity\")");
    write_file(scratch_ / "times.txt", "999, 749, 499, 249");
    VERIFY_NEAR(run("import times.txt --family sd15 --out p.json")["sigmas"][0].get<double>(), 14.6146, 1e-3);
    verify_contains("new --family sd9 --out p.json", "there are: flux");
  }

  void advice_of_a_refusal_succeeds_data() {
    QTest::addColumn<QString>("format");
    for (const char* format :
         {"comfyui", "sigmas", "diffusers-sigmas", "timesteps", "comfyui-sigmas", "sd-cpp", "k-diffusion"})
      QTest::newRow(format) << format;
  }
  void advice_of_a_refusal_succeeds() {
    QFETCH(const QString, format);
    const QString command = "export --preset refined.json ", refusal = dump(command + "--to " + format);
    QVERIFY2(refusal.contains("train --for " + format) && refusal.contains("--nearest"), qPrintable(refusal));
    QVERIFY(refusal.contains("--to plan"));
    for (const auto& match : QRegularExpression(R"(--to \w+)").globalMatch(refusal))
      verify_succeeds(command + match.captured());
    verify_contains(command + "--nearest near.json --to " + format, "The nearest schedule ");
    verify_succeeds("train --model noise.pt --preset refined.json --effort 0.1 --out fitted.json --for " + format);
    const Preset fitted = read_preset(scratch_ / "fitted.json");
    QVERIFY(can_export(fitted.schedule, Source(*fitted.model->convention),
                       {.format = kFormats.parse(format.toStdString(), "format"), .require_exact = true}));
  }

  void trained_list_goes_out_to_every_receiver() {
    verify_succeeds("train --model noise.pt --nfe 4 --target sigmas --effort 0.1 --out list.json");
    for (const QString format : {"sd-cpp", "comfyui-sigmas", "timesteps"})
      verify_succeeds("export --preset list.json --to " + format);
  }

  void nearest_node_keeps_the_refinement() {
    verify_contains("export --preset refined.json --to comfyui --nearest near.json", "rounds the refinement's levels");
    const Json scores = run("evaluate --model noise.pt --preset refined.json near.json")["scores"];
    VERIFY_BELOW(scores[1]["distance"].get<double>(), 1.2 * scores[0]["distance"].get<double>());
  }

  void worse_result_reports_the_inputs_score_and_keeps_it() {
    const std::string input = read_text("refined.json");
    const double score = read_preset(scratch_ / "refined.json").training->distance_after;
    for (const QString method : {"ld3", "gits"}) {
      const Json report =
          run("train --model noise.pt --preset refined.json --effort 0.3 --out refined.json --method " + method);
      VERIFY_NEAR(report["distance_before"].get<double>(), score, 1e-3 * score);
      QVERIFY(report["distance_after"].get<double>() > score);
      QCOMPARE(read_preset(scratch_ / report["out"].get<std::string>()).training->method, method.toStdString());
      QCOMPARE(read_text("refined.json"), input);
    }
  }

  void curved_path_converges_unless_its_ends_are_free() {
    const Schedule cubic{.nfe = 256, .solver = {SolverKind::Unipc}, .path = {{0, 0, 0.2, 1}, {1, 0.9, 0.1, 0}}};
    write_preset(scratch_ / "cubic.json", {.schedule = cubic});
    Json stored = parse_json(read_text("cubic.json"));
    stored.erase("free_ends_nfe");
    write_file(scratch_ / "stored.json", stored.dump());
    const Json scores = run("evaluate --model noise.pt --count 64 --preset cubic.json stored.json")["scores"];
    VERIFY_BELOW(scores[0]["distance"].get<double>(), 1e-6);
    QVERIFY(scores[1]["distance"].get<double>() > 1e-5);
    verify_succeeds("train --model noise.pt --nfe 4 --method bezier --effort 0.1 --out bezier.json");
    QCOMPARE(read_preset(scratch_ / "bezier.json").schedule.free_ends_nfe, 4);
  }

  void pipelines_are_named_for_what_they_are() {
    fs::create_directories(scratch_ / "sd");
    write_file(scratch_ / "sd/model_index.json", "{}");
    verify_contains("inspect sd", "sd: is a diffusers pipeline");
    verify_contains("inspect google/ddpm-cifar10-32", "name on the Hugging Face hub");
    verify_contains("inspect models/gone.pt", "No such file");
  }

  void no_output_replaces_a_model_or_takes_the_place_of_its_card() {
    verify_contains("new --out noise.json", "is where the card of noise.pt is looked for");
    verify_contains("export --preset plain.json --to plan --out unet.json", "card of unet.pt2");
    verify_contains("export --preset plain.json --to plan --out noise.pt", "is a model");
  }

  void running_out_of_memory_names_the_size() {
    if (qEnvironmentVariableIsSet("ASAN_OPTIONS")) QSKIP("The sanitizer reserves more address space than any cap.");
    QProcess process;
    process.setWorkingDirectory((scratch_ / "").c_str());
    process.start("prlimit",
                  {"--data=4000000000", (data_folder() / "../../bin/flowcurve").lexically_normal().c_str(), "sample",
                   "--model", "noise.pt", "--teacher", "--count", "1000000000", "--device", "cpu", "--out", "a.npy"});
    QVERIFY(process.waitForFinished(120'000));
    QVERIFY(process.readAllStandardError().contains("1000000000 samples of shape [2] take 7.45 GiB"));
  }
};

QTEST_GUILESS_MAIN(MadeForTest)
#include "made_for_test.moc"
