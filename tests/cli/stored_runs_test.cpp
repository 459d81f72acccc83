#include "tests/cli/program.h"

using namespace flowcurve;
using namespace flowcurve::test;
namespace fs = std::filesystem;

/// Resumes the runs in tests/data/format-1-runs. The expected values are what the version that wrote them goes on to
/// give.
class StoredRunsTest : public QObject, Program {
  Q_OBJECT

 private slots:
  void initTestCase() { fs::copy(TEST_DATA "/format-1-runs", scratch_ / "", fs::copy_options::recursive); }

  void fit_checkpoint_resumes_with_the_same_minibatches() {
    const Json report =
        run("fit --data fit/fit-data.npy --width 8 --batch 8 --count 16 --high-nfe 8 --seed 5 --measure-every 10 "
            "--steps 20 --resume --device cpu --out fit/fitted.pt");
    QVERIFY2(report.is_object(), report.dump().c_str());
    VERIFY_NEAR(report["loss"].get<double>(), 1.7035334944725036, 1e-5);
    VERIFY_NEAR(report["quality"][2]["frechet_high"].get<double>(), 0.46596515102898417, 1e-5);
  }

  void comparison_directory_resumes_without_repeating_a_cell() {
    const std::string stored = read_file(scratch_ / "comparison/comparison.json", 1 << 20);
    const Json report = run("compare --model mixture-velocity --methods ld3 --preset \"" TEST_DATA
                            "/format-1/preset-bezier.json\" --nfe 2 --effort 0.1 "
                            "--count 32 --out comparison");
    QVERIFY2(report.is_object(), report.dump().c_str());
    QCOMPARE(report["cells"].size(), 3);
    QCOMPARE(read_file(scratch_ / "comparison/comparison.json", 1 << 20), stored);
  }
};

QTEST_GUILESS_MAIN(StoredRunsTest)
#include "stored_runs_test.moc"
