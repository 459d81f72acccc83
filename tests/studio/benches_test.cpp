#include <QApplication>
#include <QSpinBox>
#include <QTableWidget>

#include "core/evaluation/evaluate.h"
#include "core/schedule/profiles.h"
#include "tests/studio/bench_rig.h"
#include "widgets/forms/sheet_view.h"
#include "widgets/plots/plot.h"

using namespace flowcurve;
using namespace flowcurve::studio;

class BenchesTest : public QObject {
  Q_OBJECT

  test::Scratch scratch_;
  std::unique_ptr<test::Rig> rig_;

 private slots:
  void initTestCase() { test::isolate(); }
  void init() { rig_ = std::make_unique<test::Rig>(); }
  void cleanup() { rig_.reset(); }

  void evaluation_shows_what_the_core_measures() {
    rig_->session.pinboard.pin();
    rig_->session.pinboard.change(0, "<b>%2</b>", true);
    rig_->session.document.edit("Fewer", [](Schedule& schedule) { schedule = {.nfe = 2}; });
    const test::BenchRig bench(*rig_, Qt::Key_F8);
    bench.type<QSpinBox>("Count", "300");
    bench.click("Fréchet distance");
    bench.type<PathField>("Reference", "missing.npy");
    bench.run_to_end();
    QVERIFY2(bench.complaint().startsWith("missing.npy: cannot be read"), qPrintable(bench.complaint()));
    bench.type<PathField>("Reference", "");
    bench.run_to_end();
    QVERIFY(bench.complaint().isEmpty());

    const Readings expected =
        evaluate(rig_->session.previewer.model(), {rig_->session.document.plan()}, {.score = {300}, .features = "auto"})
            .plans[0];
    const auto* table = bench.control<QTableWidget>("Measures");
    QCOMPARE(table->rowCount(), 3);
    QVERIFY(table->item(2, 0)->text().startsWith("<b>%2</b>, "));
    for (int i = 0; i < 2; ++i) QCOMPARE(table->item(1, i + 1)->text().toStdString(), format_reading(expected.at(i)));
    QVERIFY(!bench.status().contains("Out of date"));
    rig_->session.document.undo();
    QVERIFY(bench.status().contains("Out of date"));

    bench.type<QSpinBox>("Count", "9000000");
    bench.click("Start");
    QTest::qWait(300);
    bench.click("Stop");
    AWAIT(bench.status().startsWith("Stopped"));
  }

  void a_network_is_fitted_stopped_resumed_and_opened() {
    const std::filesystem::path folder = scratch_ / "tiles";
    std::filesystem::create_directory(folder);
    QImage tile(8, 8, QImage::Format_RGB888);
    for (int i = 0; i < 6; ++i) {
      tile.fill(QColor::fromHsv(60 * i, 200, 200));
      QVERIFY(tile.save(from_path(folder / text(i, ".png"))));
    }
    write_file(folder / "<i>broken.png", "no picture");
    const test::BenchRig bench(*rig_, Qt::Key_F9);
    bench.click("Start");
    QCOMPARE(bench.complaint(), "Choose the data to train on.");
    bench.type<PathField>("Data", from_path(folder));
    bench.type<PathField>("Save to", from_path(scratch_ / "tiles-flow"));
    for (const char* name : {"Size", "Width", "Batch", "Count", "High NFE"}) bench.type<QSpinBox>(name, "8");
    bench.type<QSpinBox>("Steps", "1000000");
    QTest::keyClick(bench.control<QComboBox>("Profile"), Qt::Key_C);
    bench.click("Start");

    const auto* samples = bench.control<SheetView>("Live samples");
    AWAIT(!samples->sheet().isNull());
    const QImage first = samples->sheet();
    AWAIT(samples->sheet() != first);
    QVERIFY(bench.control<QPlainTextEdit>("Notes")->toPlainText().contains("<i>broken.png: is damaged"));
    QVERIFY(!bench.control<PathField>("Data")->isEnabled());
    bench.click("Stop");
    AWAIT(bench.status().startsWith("Stopped at step"));

    const int steps = bench.status().section(' ', 3, 3).toInt() + 2;
    bench.type<QSpinBox>("Steps", QString::number(steps));
    QTimer::singleShot(0, [] { QTest::keyClick(QApplication::activeModalWidget(), Qt::Key_Return); });
    bench.run_to_end();
    QVERIFY2(bench.status().startsWith(QString("Saved tiles-flow.pt at step %1.").arg(steps)),
             qPrintable(bench.status() + bench.complaint()));
    const Line& low = bench.control<Plot>("Quality")->lines().at(0);
    QVERIFY(low.points.size() <= 4 && low.points.front().x() == 0 && low.points.back().x() == steps);
    QCOMPARE(bench.control<Plot>("Error account")->lines().at(2).points.size(), 4);

    bench.click("Open it");
    AWAIT(rig_->session.previewer.model()->card().name == "tiles-flow");
    QVERIFY(rig_->session.document.source().convention().profile.pace == profile_named("coasting").pace);

    // Quitting in the middle of a run saves it.
    QTest::keyClick(bench.control<QComboBox>("Start from"), Qt::Key_Down);
    bench.type<PathField>("Save to", from_path(scratch_ / "tuned.pt"));
    bench.type<QSpinBox>("Steps", "1000000");
    bench.click("Start");
    AWAIT(bench.status().contains("loss") && !bench.status().startsWith("Step 0"));
    rig_.reset();
    QCOMPARE(Model::load(scratch_ / "tuned.pt", {.device = "cpu"})->card().name, "tuned");
  }
};

QTEST_MAIN(BenchesTest)
#include "benches_test.moc"
