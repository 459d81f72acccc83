#include <QApplication>
#include <QSpinBox>
#include <QTableWidget>

#include "app/studio/benches/bench.h"
#include "core/evaluation/evaluate.h"
#include "core/schedule/compile.h"
#include "tests/studio/rig.h"
#include "widgets/controls/banner.h"

using namespace flowcurve;
using namespace flowcurve::studio;

class MethodsStudioTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { test::isolate(); }

  void each_method_trains_with_the_chosen_settings_and_is_one_undo_step() {
    test::Rig rig;
    rig.answer([&] { rig.press("More"); }, {[&](QDialog&) {
                 auto& pairs = rig.find<QSpinBox>("Validation pairs");
                 pairs.selectAll();
                 QTest::keyClicks(&pairs, "40\t");
               }});
    rig.session.trainer.options.effort = 0.3;
    const Schedule before = rig.schedule();
    for (int method = static_cast<int>(Method::Bezier); method < std::ssize(kMethods.all); ++method) {
      QTest::keyClick(&rig.find<QComboBox>("Method"), Qt::Key_Down);
      rig.session.trainer.run();
      AWAIT(rig.session.trainer.state() == Trainer::State::Idle);
      QVERIFY2(rig.document.preset().training && rig.schedule() != before, kMethods.all[method].data());
      QCOMPARE(rig.document.preset().training->method, kMethods.all[method]);
      QCOMPARE(rig.document.preset().training->validation_pairs, 40);
      rig.undo();
      QVERIFY(rig.schedule() == before);
    }
  }

  void a_formula_is_drawn_as_it_samples_until_a_drag_replaces_it() {
    test::Rig rig;
    const Path wavy{.form = PathForm::Multimarginal, .terms = {0, 0, 0.6, 0.1, 0, 0}};
    rig.document.edit("Wavy", [&](Schedule& schedule) { schedule.path = wavy; });
    const auto line = [&](const QString& name) {
      const auto found = std::ranges::find(rig.editor().lines(), name, &Line::name);
      return found == rig.editor().lines().end() ? QList<QPointF>() : found->points;
    };
    VERIFY_NEAR(line("ᾱ data").at(200).y(), 0.86 / 1.37, 1e-12);
    QVERIFY(line("SNR falls").front().y() > line("SNR falls").back().y());
    rig.drag_point();
    QVERIFY(rig.schedule().path.form == PathForm::Bezier && line("SNR falls").empty());
    rig.undo();
    QVERIFY(rig.schedule().path == wavy);
  }

  void a_compared_cell_opens_as_the_schedule_that_was_scored() {
    test::Scratch scratch;
    test::Rig rig;
    rig.session.trainer.options.effort = 0.2;
    rig.hand.key(Qt::Key_F8, Qt::ShiftModifier);
    auto& table = rig.find<QTableWidget>("Comparison");
    auto* bench = dynamic_cast<Bench*>(table.window());
    QVERIFY(bench && QTest::qWaitForWindowExposed(bench));
    rig.press("Start");
    QVERIFY(bench->findChild<Banner*>()->notice().text.contains("folder"));
    QTest::keyClicks(&rig.find<QLineEdit>("Folder"), from_path(scratch / "results"));
    rig.find<QLineEdit>("NFEs").selectAll();
    QTest::keyClicks(&rig.find<QLineEdit>("NFEs"), "3");
    rig.press("Start");
    AWAIT(!bench->job().running());
    QCOMPARE(table.rowCount(), 11);
    QVERIFY(exists(scratch / "results/comparison.csv"));

    table.setCurrentCell(3, 0);
    QTest::keyClick(&table, Qt::Key_Return);
    QCOMPARE(rig.document.preset().training->method, "ld3");
    const Evaluation scores = evaluate(rig.session.previewer.model(), {rig.document.plan()}, {});
    QCOMPARE(table.item(3, 0)->text().toStdString(), format_reading(scores.plans[0][0]));
  }
};

QTEST_MAIN(MethodsStudioTest)
#include "methods_studio_test.moc"
