#include <csignal>

#include "core/base/json.h"
#include "core/base/locations.h"
#include "core/exchange/npy.h"
#include "core/exchange/preset.h"
#include "core/schedule/compile.h"
#include "tests/cli/program.h"

using namespace flowcurve;
using namespace flowcurve::test;
namespace fs = std::filesystem;

class CommandsTest : public QObject, Program {
  Q_OBJECT

 private slots:
  void trains_a_preset_that_samples_and_scores() {
    const Json trained = run("train --model mixture-velocity --solver euler --nfe 3 --out t.json");
    VERIFY_BELOW(trained["distance_after"].get<double>(), trained["distance_before"].get<double>());
    QVERIFY(trained["teacher_seconds"] > 0 && trained["train_seconds"] > 0);
    QCOMPARE(read_preset(scratch_ / "t.json").model->hash, run("inspect mixture-velocity")["hash"].get<std::string>());

    QVERIFY(run("new --nfe 3 --pace coasting --out c.json").is_object());
    const Json scores = run("evaluate --model mixture-velocity --preset t.json c.json")["scores"];
    VERIFY_BELOW(scores[0]["distance"].get<double>() + 2 * scores[0]["distance_standard_error"].get<double>(),
                 scores[1]["distance"].get<double>());

    write_file(scratch_ / "noise.npy", format_npy({{2}, {-0.8173F, -0.5556F}}));
    QVERIFY(run("sample --model mixture-velocity --teacher --noise noise.npy --out s.npy").is_object());
    VERIFY_BELOW(largest_difference(read_npy(scratch_ / "s.npy").values, std::vector{-0.161226, -0.833328}), 1e-2);
    QVERIFY(
        run("sample --model fashion-flow --preset c.json --count 5 --labels 0,2 --guidance 2 --out s.png").is_object());
    QVERIFY(read_file(scratch_ / "s.png", 1 << 24).starts_with("\x89PNG"));
  }

  void doctor_and_bench_report() {
    QVERIFY(run("doctor --model fashion-flow")["ok"] == true);
    const Json bench = run("bench preview --model mixture-velocity --solver unipc --nfe 10");
    QVERIFY(bench["preview_ms"] > 0 && bench["recaptures"] == 0);
    const Json busy = run("bench preview --model mixture-velocity --training");
    QVERIFY(busy["preview_ms"] > 0 && busy["slowest_ms"] >= busy["preview_ms"]);
  }

  void bad_input_exits_with_2_and_loses_nothing_data() {
    QTest::addColumn<QString>("arguments");
    QTest::addColumn<QString>("message");
    QTest::newRow("missing") << "train --model gone.pt --out kept.npy" << "gone.pt: cannot be read";
    QTest::newRow("not a model") << "inspect order.json" << "order.json: is not a torch.export or TorchScript file";
    QTest::newRow("not a card") << "inspect mixture-velocity --card order.json"
                                << "order.json: is a preset, not a model's card";
    QTest::newRow("odd") << "train --model mixture-velocity --solver midpoint --nfe 5 --out kept.npy" << "must be even";
    QTest::newRow("order") << "sample --model mixture-velocity --preset order.json --out kept.npy"
                           << "order.json: the sigmas are out of order";
    QTest::newRow("noise") << "sample --model fashion-flow --teacher --noise kept.npy --out s.npy"
                           << "kept.npy: holds 1 samples of shape [2]";
    QTest::newRow("overwrite") << "sample --model mixture-velocity --teacher --noise kept.npy --out kept.npy"
                               << "kept.npy: is an input too";
    QTest::newRow("folder") << "train --model mixture-velocity --out no/p.json" << "no/p.json: cannot be written";
    QTest::newRow("option") << "sample --model mixture-velocity --teacher --count many --out kept.npy" << "--count";
  }
  void bad_input_exits_with_2_and_loses_nothing() {
    QFETCH(QString, arguments);
    QFETCH(QString, message);
    const Batch kept{{2}, {1, 2}};
    write_file(scratch_ / "kept.npy", format_npy(kept));
    write_file(
        scratch_ / "order.json",
        R"({"format": 1, "nfe": 2, "solver": "euler", "steps": {"kind": "sigmas", "space": "flow", "values": [1, 0, 0.5]}})");
    const auto said = QString::fromStdString(run(arguments).get<std::string>());
    QVERIFY2(said.startsWith("2 flowcurve: ") && said.contains(message) && said.count('\n') == 1, qPrintable(said));
    QVERIFY(read_npy(scratch_ / "kept.npy") == kept);
  }

  void no_output_replaces_the_card_beside_a_model() {
    fs::copy_file(bundled_model("mixture-velocity"), scratch_ / "mine.pt");
    const std::string card = R"({"format": 1, "shape": [2], "predicts": "velocity", "path": {"kind": "linear"}})";
    write_file(scratch_ / "mine.json", card);
    write_preset(scratch_ / "plain.json", {});
    for (const QString command : {"train", "import --named karras", "export --preset plain.json --to plan"}) {
      const std::string said = run(command + " --model mine.pt --out ./mine.json").dump();
      QVERIFY2(said.find("2 flowcurve: ./mine.json: is where the card of mine.pt") != std::string::npos, said.c_str());
      QCOMPARE(read_file(scratch_ / "mine.json", 1000), card);
    }
  }

  void an_interrupt_keeps_the_best_result() {
    qputenv("XDG_CACHE_HOME", (scratch_ / "cache").c_str());
    QProcess process;
    start(process, "train --model mixture-velocity --nfe 20 --effort 100 --out stopped.json --json");
    // Training starts once both sets of pairs are in the cache.
    const auto entries = [&] {
      return fs::exists(cache_folder() / "teacher")
                 ? std::distance(fs::directory_iterator(cache_folder() / "teacher"), {})
                 : 0;
    };
    QTRY_VERIFY_WITH_TIMEOUT(entries() >= 2, 120'000);
    QTest::qWait(1000);
    kill(static_cast<pid_t>(process.processId()), SIGINT);
    QVERIFY(process.waitForFinished());
    QVERIFY(parse_json(process.readAllStandardOutput().toStdString())["stopped"] == true);
    const TrainingRecord record = *read_preset(scratch_ / "stopped.json").training;
    QVERIFY(record.distance_after <= record.distance_before);
  }

  void the_shipped_presets_compile() {
    int count = 0;
    for (const auto& entry : fs::directory_iterator(data_folder() / "presets")) {
      const Preset preset = read_preset(entry);
      QCOMPARE(compile(preset.schedule, preset.model ? Source(*preset.model->convention) : Source()).calls(),
               preset.schedule.nfe);
      ++count;
    }
    QVERIFY(count >= 9);
  }
};

QTEST_GUILESS_MAIN(CommandsTest)
#include "commands_test.moc"
