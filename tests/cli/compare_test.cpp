#include <csignal>

#include "core/exchange/preset.h"
#include "tests/cli/program.h"

using namespace flowcurve;
using namespace flowcurve::test;

class CompareTest : public QObject, Program {
  Q_OBJECT

  const QString compare_ = "compare --model mixture-velocity --effort 0.15 --degree 8 --count 64 ";

  [[nodiscard]] std::string content(const std::string& name) const { return read_file(scratch_ / name, 1 << 20); }

 private slots:
  void each_cell_is_what_train_and_evaluate_give() {
    const QString size = "--pairs 48 --validation-pairs 32 --teacher-nfe 0 ";
    const Json cells =
        run(compare_ + size + "--methods ld3,bespoke-star --solvers euler,unipc --nfe 1,3 --out a")["cells"];
    QCOMPARE(cells.size(), 12);
    const Json& ld3 = cells[5];
    QVERIFY(ld3["method"] == "ld3" && ld3["solver"] == "euler" && ld3["nfe"] == 3);
    QVERIFY(ld3["distance"] < cells[1]["distance"]);
    QVERIFY(
        run("train --model mixture-velocity --effort 0.15 --method ld3 --nfe 3 --out ld3.json " + size).is_object());
    QVERIFY(read_preset(scratch_ / "ld3.json").schedule ==
            read_preset(scratch_ / "a/presets/ld3-euler-3.json").schedule);
    const Json scores = run("evaluate --model mixture-velocity --count 64 --preset ld3.json");
    QVERIFY2(scores.dump().find(ld3["distance"].dump()) != std::string::npos, scores.dump().c_str());

    QVERIFY(!cells[11].contains("distance") &&
            cells[11]["note"].dump().find("euler and midpoint") != std::string::npos);
    QVERIFY(content("a/comparison.csv").find(text("\"ld3\",euler,3,", ld3["distance"].get<double>(), ',')) !=
            std::string::npos);
    QVERIFY(content("a/comparison.md").find("| | euler 1 | euler 3 | unipc 1 | unipc 3 |") != std::string::npos);
    QCOMPARE(QString::fromStdString(content("a/comparison.svg")).count("<circle"), 10);
  }

  void the_other_studies_are_rows() {
    write_preset(scratch_ / "odd.json", {.name = "=<b>|x", .schedule = {.nfe = 9, .steps = {.pace = {0, 1, 1}}}});
    const Json cells =
        run(compare_ + "--degrees 3 --trained-at 5 --preset odd.json --profiles --nfe 2,4 --out b")["cells"];
    QCOMPARE(cells.size(), 20);
    const auto path = [&](int cell) {
      return read_preset(scratch_ / cells[cell]["preset"].get<std::string>()).schedule.path;
    };
    QCOMPARE(path(2).alpha.size(), 4);
    QVERIFY(path(4) == path(5) && !path(4).is_linear() && path(2) != path(3));
    // The linear profile is the untrained solver, and the preset's pace is uniform deceleration.
    QVERIFY(cells[9]["distance"] == cells[1]["distance"] && cells[11]["distance"] == cells[7]["distance"]);
    QVERIFY(content("b/comparison.csv").find("\n\"'=<b>|x\",") != std::string::npos);
    QVERIFY(content("b/comparison.md").find(R"(| =\<b\>\|x |)") != std::string::npos);
    QVERIFY(content("b/comparison.svg").find(">=&#60;b&#62;|x<") != std::string::npos);
  }

  void an_interrupted_run_resumes() {
    const QString command = compare_ + "--nfe 2,3 --out ";
    QProcess process;
    start(process, command + "c");
    QVERIFY(QTest::qWaitFor([&] { return exists(scratch_ / "c/presets/untrained-euler-3.json"); }, 120'000));
    ::kill(static_cast<pid_t>(process.processId()), SIGINT);
    QVERIFY(process.waitForFinished(120'000) && process.exitCode() == 0);
    const Json resumed = run(command + "c");
    QVERIFY(resumed["resumed"] >= 2 && resumed["stopped"] == false);
    QCOMPARE(run(command + "c")["resumed"].get<int>(), 22);
    QVERIFY(run(command + "d").is_object());
    QCOMPARE(content("c/comparison.md"), content("d/comparison.md"));

    const std::string other = run(command + "c --seed 1").get<std::string>();
    QVERIFY2(other.starts_with("2 ") && other.find("another setting of \"seed\"") != std::string::npos, other.c_str());
    QCOMPARE(content("c/comparison.md"), content("d/comparison.md"));
  }

  void bad_input_is_refused() {
    for (const char* bad : {"--methods ld4", "--nfe 0", "--degrees 1", "--solvers midpoint --nfe 3", "--batch 0"}) {
      const Json answer = run(compare_ + bad + " --out e");
      QVERIFY2(answer.is_string() && answer.get<std::string>().starts_with("2 "), bad);
    }
  }
};

QTEST_GUILESS_MAIN(CompareTest)
#include "compare_test.moc"
