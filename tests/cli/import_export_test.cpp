#include "core/exchange/preset.h"
#include "tests/cli/program.h"
#include "tests/exchange/lists.h"

using namespace flowcurve;

class ImportExportTest : public QObject, test::Program {
  Q_OBJECT

  [[nodiscard]] Schedule schedule(const std::string& name) const { return read_preset(scratch_ / name).schedule; }

 private slots:
  void initTestCase() {
    write_file(scratch_ / "column.csv", "Sigma\r\n1\r\n0,9\r\n0,75\r\n0,5\r\n0\r\n");
    write_file(scratch_ / "times.txt", "[999, 749, 499, 249]");
    write_file(scratch_ / "zeros.txt", "14.6, 3, 1, 0, 0");
    write_file(scratch_ / "curved.json", R"({"format": 1, "nfe": 2, "solver": "euler",
      "path": {"kind": "bezier", "alpha": [0, 0, 1], "sigma": [1, 0]}})");
    write_file(scratch_ / "card.json", R"({"format": 1, "shape": [2], "predicts": "noise",
      "path": {"kind": "vp", "betas": "linear", "beta_start": 0.0001, "beta_end": 0.02, "steps": 1000}})");
  }

  void a_list_goes_in_and_comes_out() {
    QVERIFY(run("import column.csv --out p.json").is_object());
    QCOMPARE(schedule("p.json").nfe, 4);
    QCOMPARE(schedule("p.json").solver.kind, SolverKind::Euler);
    QVERIFY(run("export --preset p.json --to sigmas --shift 3 --out list.txt").is_object());
    QCOMPARE(read_file(scratch_ / "list.txt", 100), "1.0, 0.75, 0.5, 0.25, 0.0\n");
    const Json plan = parse_json(run("export --preset p.json --model emoji-flow --to plan")["text"].get<std::string>());
    compare_values(plan["levels"], {0, 0.1, 0.25, 0.5});
    compare_values(plan["weights"][1], {0.9, 0.1});
  }

  void timesteps_keep_their_model() {
    QVERIFY(run("import times.txt --card card.json --out p.json").is_object());
    VERIFY_NEAR(schedule("p.json").steps.values.at(0), 157.4073, 1e-3);
    QCOMPARE(run("export --preset p.json --to timesteps")["text"].get<std::string>(), "999, 749, 499, 249\n");
  }

  void a_list_is_resampled_split_or_fitted() {
    QVERIFY(run("import column.csv --steps 2 --split 0.875 --out high.json --rest low.json").is_object());
    compare_values(schedule("high.json").steps.values, {1, 0.875});
    compare_values(schedule("low.json").steps.values, {0.875, 0.75, 0});
    VERIFY_BELOW(run("import column.csv --fit-pace --out p.json")["fit_error"].get<double>(), 1e-3);
    QCOMPARE(schedule("p.json").steps.kind, Spacing::Auto);
    QVERIFY(run("import --named ays-sdxl --out p.json").is_object());
    QCOMPARE(schedule("p.json").steps.values.at(1), 6.315);
  }

  void the_nearest_list_is_saved_for_a_preview() {
    // At s = 1/2 the path has ᾱ = 1/4 and σ̄ = 1/2.
    QCOMPARE(run("export --preset curved.json --to sigmas --nearest near.json")["text"].get<std::string>(),
             "1.0, 0.666666667, 0.0\n");
    compare_values(schedule("near.json").steps.values, {1, 2.0 / 3, 0});
  }

  void a_suggested_card_serves_the_export() {
    QVERIFY(run("suggest mixture-velocity --out suggested.json").is_object());
    QCOMPARE(run("export --preset curved.json --card suggested.json --to pytorch")["text"].get<std::string>(),
             run("export --preset curved.json --model mixture-velocity --to pytorch")["text"].get<std::string>());
  }

  void bad_input_exits_with_2_and_writes_nothing_data() {
    QTest::addColumn<QString>("arguments");
    QTest::addColumn<QString>("message");
    const auto row = [](const char* arguments, const char* message) {
      QTest::newRow(arguments) << arguments << message;
    };
    row("import zeros.txt", "zeros.txt: the values are out of order: value 5");
    row("import times.txt", "times.txt: these look like timesteps");
    row("import gone.txt", "gone.txt: cannot be read");
    row("import kept.txt", "kept.txt: is an input too");
    row("import column.csv --split 2 --rest rest.json", "column.csv: the list runs from 1 to 0");
    row("import column.csv --split 0.5 --rest ./kept.txt", "two outputs");
    row("import", "give a file");
    row("export --preset curved.json --to sigmas", "curved.json: a list cannot hold a curved path. Export it exactly");
    row("export --preset curved.json --card card.json --to comfyui", "train --for comfyui");
    row("export --preset curved.json --to onnx", "must be one of diffusers");
  }
  void bad_input_exits_with_2_and_writes_nothing() {
    QFETCH(QString, arguments);
    QFETCH(QString, message);
    write_file(scratch_ / "kept.txt", "1, 0");
    const QString said = QString::fromStdString(run(arguments + " --out kept.txt").get<std::string>());
    QVERIFY2(said.startsWith("2 ") && said.contains(message) && said.count('\n') == 1, qPrintable(said));
    QCOMPARE(read_file(scratch_ / "kept.txt", 100), "1, 0");
  }
};

QTEST_GUILESS_MAIN(ImportExportTest)
#include "import_export_test.moc"
