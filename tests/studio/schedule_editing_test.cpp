#include <QClipboard>
#include <QDoubleSpinBox>
#include <QTableWidget>

#include "core/schedule/compile.h"
#include "core/schedule/profiles.h"
#include "core/schedule/steps.h"
#include "tests/studio/rig.h"
#include "widgets/controls/banner.h"

using namespace flowcurve;
using namespace flowcurve::studio;
using namespace flowcurve::test;

/// All of this works with no model loaded.
class ScheduleEditingTest : public QObject {
  Q_OBJECT

  static QList<QPointF> line_of(const Plot& plot, const QString& name) {
    return std::ranges::find(plot.lines(), name, &Line::name)->points;
  }

 private slots:
  void initTestCase() { isolate(); }

  void a_drag_redraws_the_log_snr_as_it_goes_and_is_one_undo_step() {
    Rig rig("");
    const auto straight = line_of(rig.editor("Log-SNR"), "schedule");
    const QPointF held = rig.pull_point();
    QVERIFY(line_of(rig.editor("Log-SNR"), "schedule") != straight);
    QVERIFY(!rig.window.isWindowModified());
    Hand(rig.editor()).release(held);
    QCOMPARE(rig.document.history().count(), 1);
    QVERIFY(rig.window.isWindowModified());
    const Schedule dragged = rig.schedule();
    rig.undo();
    QCOMPARE(rig.schedule(), Schedule());
    QVERIFY(!rig.window.isWindowModified());
    rig.hand.key(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
    QCOMPARE(rig.schedule(), dragged);

    const QPointF escaped = rig.pull_point(20);
    rig.hand.key(Qt::Key_Escape);
    Hand(rig.editor()).release(escaped);
    QCOMPARE(rig.schedule(), dragged);
    QCOMPARE(rig.document.history().count(), 1);
  }

  void fields_follow_the_active_point_and_set_the_number_of_points() {
    Rig rig("");
    Hand(rig.editor()).click(rig.editor().pixel({0, 8}));
    QCOMPARE(rig.find<QDoubleSpinBox>("Value").value(), 0.25);
    rig.enter("Value", "0.4");
    VERIFY_NEAR(rig.schedule().path.alpha[8], 0.4, 1e-12);
    const Plan plan = rig.document.plan();
    rig.enter("Points", "65");
    QCOMPARE(degree(rig.schedule().path.sigma), 64);
    QVERIFY(alike(rig.document.plan(), plan, 1e-12));
    rig.enter("Points", "13");
    QCOMPARE(degree(rig.schedule().path.alpha), 12);
    VERIFY_BELOW(largest_difference(rig.document.plan().levels, plan.levels), 0.01);
    rig.undo();
    QCOMPARE(degree(rig.schedule().path.alpha), 64);
    rig.press("Straighten");
    QCOMPARE(rig.schedule(), Schedule());
  }

  void the_pace_starts_from_a_profile_and_shows_its_velocity() {
    Rig rig("");
    rig.open_tab("Pace");
    rig.pick_item("Velocity profiles", "Coasting");
    QCOMPARE(rig.schedule().steps.pace, profile_named("coasting").pace);
    QCOMPARE(line_of(rig.find<Plot>("Velocity"), "velocity v(t)").front().y(), 1.5);
    rig.drag_point(1, 30, "Pace");
    QVERIFY(line_of(rig.find<Plot>("Velocity"), "velocity v(t)").front().y() > 1.7);
    QVERIFY(rig.find<QListWidget>("Velocity profiles").selectedItems().empty());
  }

  void a_dragged_step_makes_a_list_which_the_pace_takes_back() {
    Rig rig("");
    PointEditor& steps = rig.editor("Log-SNR");
    Hand(steps).drag(steps.pixel({0, 3}), steps.to_pixel({0.6, log_snr(0.6)}) - steps.pixel({0, 3}));
    QCOMPARE(rig.schedule().steps.kind, Spacing::Sigmas);
    VERIFY_NEAR(rig.schedule().steps.values[3], 0.4, 0.01);
    VERIFY_NEAR(rig.schedule().steps.values[2], 4.0 / 6, 1e-9);
    rig.open_tab("Pace");
    rig.drag_point(2, 5, "Pace");
    QCOMPARE(rig.schedule().steps.kind, Spacing::Auto);
    VERIFY_NEAR(step_levels(rig.schedule(), {})[3], 0.6, 0.03);
  }

  void the_table_takes_sigmas_and_timesteps_and_refuses_disorder() {
    Rig rig("");
    rig.open_tab("Table");
    auto& table = rig.find<QTableWidget>("Table of steps");
    const auto type = [&](int row, int column, const QString& text) {
      Hand(*table.viewport()).click(table.visualItemRect(table.item(row, column)).center());
      rig.hand.key(Qt::Key_F2);
      rig.hand.type(text);
      QTest::qWait(10);
    };
    type(1, 0, "0.9");
    type(2, 1, "750");
    QCOMPARE(rig.schedule().steps.values[1], 0.9);
    QCOMPARE(table.item(2, 0)->text(), "0.75");
    const Schedule before = rig.schedule();
    type(3, 0, "0.95");
    QVERIFY2(rig.notice().contains("out of order"), qPrintable(rig.notice()));
    QCOMPARE(rig.schedule(), before);
    QCOMPARE(table.item(3, 0)->text(), "0.5");
  }

  void the_induced_time_and_scale_follow_the_path() {
    Rig rig("");
    rig.open_tab("Time and scale");
    rig.drag_point(16, 30);
    const PathPoint middle = rig.schedule().path.at(0.5);
    const Plot& plot = rig.find<Plot>("Time and scale");
    VERIFY_NEAR(line_of(plot, "time t(s)")[48].y(), middle.level(), 1e-12);
    VERIFY_NEAR(line_of(plot, "scale c(s)")[48].y(), middle.alpha + middle.sigma, 1e-12);
  }

  void an_edit_on_another_model_keeps_the_presets_own() {
    const Preset trained{.model = ModelRecord{"flow", "1", Convention()}, .training = TrainingRecord()};
    const ModelRecord other{"diffusion", "2", Convention{.predicts = Prediction::Noise, .kind = SourceKind::Vp}};
    Document document;
    document.reset(trained);
    document.set_model(other);
    document.edit({}, [](Schedule& edited) { ++edited.nfe; });
    QVERIFY(document.preset().model == resolve_record(trained) && !document.preset().training);
    document.edit({}, [](Schedule& edited) { --edited.nfe; });
    QVERIFY(document.preset() == trained);
  }

  void bad_edits_get_one_error_and_change_nothing() {
    Rig rig("");
    rig.pick("Solver", "Midpoint");
    const Schedule before = rig.schedule();
    rig.enter("Calls (NFE)", "7");
    QVERIFY2(rig.notice().contains("even NFE"), qPrintable(rig.notice()));
    QCOMPARE(rig.find<QSpinBox>("Calls (NFE)").value(), 6);
    QApplication::clipboard()->setText("0 0.7 0.3 1");
    rig.editor().setFocus();
    rig.hand.key(Qt::Key_V, Qt::ControlModifier);
    QVERIFY2(rig.notice().contains("out of order"), qPrintable(rig.notice()));
    QCOMPARE(rig.schedule(), before);
    QCOMPARE(rig.document.history().count(), 1);
  }

  void an_edit_switches_the_refinement_off_visibly_and_undoably() {
    Rig rig("");
    const Plan refined = compile({.solver = {SolverKind::Ipndm}}, {});
    rig.document.reset(
        {.schedule = {.refinement = Refinement{compile({}, {}), refined}}, .training = TrainingRecord{}});
    rig.drag_point();
    QVERIFY(!rig.schedule().refined() && !rig.document.preset().training);
    QVERIFY(rig.notice().contains("refinement"));
    Hand(*rig.window.findChild<Banner*>()->findChild<QAbstractButton*>(QString(), Qt::FindDirectChildrenOnly)).click();
    QCOMPARE(rig.document.plan(), refined);
    QVERIFY(rig.document.preset().training);
  }
};

QTEST_MAIN(ScheduleEditingTest)
#include "schedule_editing_test.moc"
