#include <QTableWidget>

#include "core/schedule/compile.h"
#include "tests/studio/rig.h"
#include "tests/support/script_models.h"
#include "widgets/plots/heat_map.h"
#include "widgets/texts.h"
#include "widgets/theme.h"

using namespace flowcurve;
using namespace flowcurve::studio;
using namespace flowcurve::test;
using State = Trainer::State;

/// Previews, training and scores, through the window.
class LiveWorkTest : public QObject {
  Q_OBJECT

  Scratch scratch_;

  static double shown_distance(const Rig& rig) { return *rig.viewport().scene().frame.student->mean_distance(); }

 private slots:
  void initTestCase() { isolate(); }

  void drag_train_stop_save_and_reopen() {
    Rig rig;
    const QImage plot = rig.editor("Log-SNR").grab().toImage();
    const Batch samples = rig.viewport().scene().frame.student->samples;
    const auto on_screen = [&] { return rig.viewport().grab(rig.viewport().sheet(1).cell(0).toRect()).toImage(); };
    rig.viewport().finish();
    const QImage picture = on_screen();
    const QPointF held = rig.pull_point();
    AWAIT(rig.viewport().scene().frame.student->samples != samples);
    QVERIFY(rig.editor("Log-SNR").grab().toImage() != plot);
    AWAIT(on_screen() != picture);
    Hand(rig.editor()).release(held);
    AWAIT(rig.settled());
    const Schedule dragged = rig.schedule();
    const double before = shown_distance(rig);

    rig.train_a_while();
    rig.press("Stop");
    AWAIT(rig.session.trainer.state() == State::Idle && rig.settled());
    VERIFY_BELOW(shown_distance(rig), before);
    QVERIFY(!rig.find<Plot>("Loss").lines().empty());
    const Schedule trained = rig.schedule();
    rig.undo();
    QCOMPARE(rig.schedule(), dragged);
    rig.press("Redo");

    rig.answer_file(rig.shortcut(Qt::Key_S), scratch_ / "mine");
    QVERIFY(!rig.window.isWindowModified());
    Rig other("");
    other.answer_file(other.shortcut(Qt::Key_O), scratch_ / "mine.json");
    QCOMPARE(other.schedule(), trained);
    VERIFY_BELOW(other.document.preset().training->distance_after, other.document.preset().training->distance_before);
  }

  void both_stages_show_and_the_refinement_can_be_switched_off() {
    Rig rig;
    std::set<std::vector<double>> paths;
    std::set<std::vector<Row>> refinements;
    connect(&rig.document, &Document::changed, &rig.window, [&] {
      if (rig.document.training()) paths.insert(rig.editor().points()[0].values);
      if (rig.document.training() && rig.schedule().refined()) refinements.insert(rig.document.plan().weights);
    });
    rig.enter("Effort", "4");
    rig.hand.key(Qt::Key_F5);
    AWAIT(rig.session.trainer.state() == State::Idle && rig.settled());
    QVERIFY(paths.size() > 2 && refinements.size() > 2);
    QCOMPARE(rig.document.history().count(), 1);

    rig.open_tab("Refinement");
    const Refinement refinement = rig.schedule().refinement.value();
    QVERIFY(rig.find<HeatMap>("Weights").weights() == refinement.plan.weights);
    QCOMPARE(rig.find<Plot>("Moved steps").lines().back().points[2].x(), refinement.plan.levels[2]);
    const double refined = shown_distance(rig);
    rig.press("Use the refinement");
    AWAIT(rig.settled());
    QVERIFY(alike(rig.document.plan(), refinement.base, 1e-6));
    VERIFY_BELOW(refined, shown_distance(rig));
    rig.hand.key(Qt::Key_R);
    QVERIFY(rig.schedule().refined() && rig.document.preset().training);

    rig.answer_file(rig.menu_entry("Save training video…"), scratch_ / "run.mp4");
    AWAIT(!rig.session.saving.running());
    QCOMPARE(read_file(scratch_ / "run.mp4", 1 << 26).substr(4, 4), "ftyp");
  }

  void grabbing_a_point_pauses_and_training_goes_on_from_the_edit() {
    Rig rig;
    rig.train_a_while();
    Hand(rig.editor()).click(rig.editor().pixel({0, 16}));
    QCOMPARE(rig.session.trainer.state(), State::Paused);
    const Schedule held = rig.schedule();
    const std::size_t steps = rig.session.trainer.updates().size();
    QTest::qWait(300);
    QCOMPARE(rig.schedule(), held);
    rig.press("Resume");
    AWAIT(rig.session.trainer.updates().size() > steps + 3);

    const Schedule best = (rig.press("Pause"), QTest::qWait(100), rig.document.preset().schedule);
    rig.drag_point(16, rig.editor().value({0, 16}) < 0.5 ? 20 : -20);
    const Schedule edited = rig.schedule();
    QCOMPARE(rig.document.history().count(), 2);
    const std::size_t before = rig.session.trainer.updates().size();
    rig.press("Resume");
    AWAIT(rig.session.trainer.updates().size() > before);
    QCOMPARE(rig.session.trainer.updates()[before].current, edited);
    while (rig.document.history().index() > 1) rig.undo();
    QCOMPARE(rig.session.trainer.state(), State::Idle);
    QCOMPARE(rig.schedule(), best);
  }

  void the_controls_reach_the_trainer() {
    Rig rig;
    rig.pick("Method", "B");
    rig.pick("Recipe", "As");
    rig.pick("Target", "Near");
    rig.enter("Effort", "0.2");
    rig.press("Train");
    AWAIT(rig.session.trainer.state() == State::Idle);
    const TrainingRecord record = rig.document.preset().training.value();
    QCOMPARE(text(record.method, ' ', record.recipe, ' ', record.target, ' ', record.distance),
             "bezier paper curve mse");
  }

  void another_nfe_another_model_or_closing_ends_a_run_and_keeps_its_best() {
    Rig rig;
    rig.train_a_while();
    rig.enter("Calls (NFE)", "4");
    QCOMPARE(rig.session.trainer.state(), State::Idle);
    QCOMPARE(rig.document.history().text(0), "Training");
    rig.train_a_while();
    rig.session.open_model(TEST_DATA "/models/mixture-noise.pt");
    AWAIT(!rig.document.source().is_flow() && rig.settled());
    QCOMPARE(rig.document.history().count(), 3);
    rig.train_a_while();
    rig.document.save(scratch_ / "running.json");
    QCOMPARE(read_preset(scratch_ / "running.json").schedule, rig.document.preset().schedule);
    rig.answer_button([&] { rig.window.close(); }, "Discard");
    QVERIFY(!rig.window.isVisible());
  }

  void scrubbing_drift_and_slopes_explain_the_result() {
    Rig rig;
    rig.viewport().setFocus();
    rig.hand.key(Qt::Key_Comma);
    AWAIT(rig.viewport().panes()[0].title == "State at call 6");
    rig.open_tab("Drift");
    AWAIT(rig.find<Plot>("Drift").lines().size() == 2);
    QCOMPARE(rig.find<Plot>("Drift").lines()[1].points.size(), 7);

    rig.press("Show slopes");
    AWAIT(!rig.editor().points()[0].slopes.empty() && rig.settled());
    const std::vector<double> slopes = rig.editor().points()[0].slopes;
    const auto steepest = std::ranges::max_element(slopes, {}, [](double slope) { return std::abs(slope); });
    const double before = shown_distance(rig);
    rig.editor().set_reach(0);
    rig.drag_point(static_cast<int>(steepest - slopes.begin()), *steepest > 0 ? -5 : 5);
    AWAIT(rig.settled());
    VERIFY_BELOW(shown_distance(rig), before);
  }

  void a_pin_is_a_ghost_with_exact_scores() {
    Rig rig;
    rig.drag_point();
    const Schedule pinned = rig.schedule();
    rig.press("Pin to compare");
    rig.undo();
    QCOMPARE(std::ranges::count(rig.editor().lines(), "Pin 1", &Line::name), 1);
    AWAIT(rig.session.pinboard.distance(pinned) && !rig.session.pinboard.job().running());
    const Previewer& previewer = rig.session.previewer;
    const Batch exact = Sampler(previewer.model()).run(compile(pinned, {}), *previewer.inputs());
    auto& table = rig.find<QTableWidget>("Scores");
    QCOMPARE(table.item(2, 2)->text(),
             score_text(*Side{.distances = previewer.reference()->distances(exact)}.mean_distance()));
    const QList<QPointF> sweep = rig.find<Plot>("Distance against NFE").lines().front().points;
    QVERIFY(sweep.size() > 4 && sweep.back().y() < sweep.front().y());
    Hand(*table.viewport()).click(table.visualItemRect(table.item(2, 1)).center());
    rig.press("Restore");
    QCOMPARE(rig.schedule(), pinned);
    rig.press("Remove");
    QCOMPARE(table.rowCount(), 2);
  }

  void only_a_pin_can_be_removed_even_during_training() {
    Rig rig;
    rig.press("Pin to compare");
    rig.train_a_while();
    rig.open_tab("Compare");
    const auto& table = rig.find<QTableWidget>("Scores");
    for (const int row : {2, 0}) {
      Hand(*table.viewport()).click(table.visualItemRect(table.item(row, 1)).center());
      QCOMPARE(rig.find<QAbstractButton>("Remove").isEnabled(), row == 2);
    }
  }

  void another_preset_leaves_the_last_run_behind() {
    Rig rig;
    rig.train_a_while();
    rig.hand.key(Qt::Key_F6);
    QCOMPARE(rig.session.trainer.state(), Trainer::State::Paused);
    rig.answer(rig.shortcut(Qt::Key_N), {[](QDialog& dialog) {
                 Hand(*dynamic_cast<QMessageBox&>(dialog).button(QMessageBox::Discard)).click();
               }});
    QCOMPARE(rig.session.trainer.state(), Trainer::State::Idle);
    QVERIFY(rig.session.trainer.updates().empty() && rig.session.trainer.summary().isEmpty());
  }

  void seed_count_label_guidance_and_distance_choose_what_is_shown() {
    write_script(scratch_ / "tints.pt", tinted_pictures());
    Rig rig("");
    rig.session.open_model(scratch_ / "tints.pt");
    AWAIT(rig.settled());
    rig.enter("Count", "3");
    rig.enter("Seed", "5");
    rig.pick("Label", "light");
    rig.enter("Guidance", "2");
    rig.pick("Distance", "Mean");
    AWAIT(rig.settled() && rig.viewport().panes()[1].note == "mse, mean of 3 samples");
    const ModelPtr model = rig.session.previewer.model();
    const Preview exact = Sampler(model).preview(rig.document.plan(), make_inputs(model->card(), 3, 5, {{1}, 2}));
    VERIFY_BELOW(largest_difference(rig.viewport().scene().frame.student->samples.values, exact.samples.values), 0.05);

    rig.editor().setFocus();
    rig.hand.hold(Qt::Key_T, true);
    QCOMPARE(rig.viewport().panes()[1].title, "Teacher");
    rig.hand.hold(Qt::Key_T, false);
    QCOMPARE(rig.viewport().panes()[1].title, "This schedule");
    rig.answer_file(rig.menu_entry("Save sample sheet…"), scratch_ / "sheet.png");
    AWAIT(!rig.session.saving.running());
    const auto rgb = exact.pixels[0];
    QCOMPARE(QImage(from_path(scratch_ / "sheet.png")).pixelColor(0, 0), QColor(rgb[0], rgb[1], rgb[2]));
  }

  void a_model_that_fails_ends_one_preview_and_marks_its_samples() {
    write_script(scratch_ / "moody.pt",
                 {"def forward(self, x: Tensor, t: Tensor):\n"
                  "  return -x * (t / ((t - 3 / 7).abs() > 1e-5).float()).view(-1, 1)\n",
                  R"({"format": 1, "shape": [2], "predicts": "velocity", "path": {"kind": "linear"}})"});
    Rig rig("");
    rig.session.open_model(scratch_ / "moody.pt");
    AWAIT(rig.settled() || !rig.notice().isEmpty());
    QCOMPARE(rig.notice(), "");
    rig.enter("Calls (NFE)", "7");
    AWAIT(!rig.notice().isEmpty());
    QVERIFY2(rig.notice().contains("finite"), qPrintable(rig.notice()));
    QVERIFY(rig.viewport().panes()[1].note.contains("out of date"));
    rig.press("Undo");
    AWAIT(rig.settled() && rig.notice().isEmpty());
  }

  void a_distance_from_a_file_scores_and_trains_and_a_bad_one_changes_nothing() {
    write_script(scratch_ / "doubled.pt", {"def forward(self, x):\n  return 2 * x\n"});
    write_script(scratch_ / "two.pt", {"def forward(self, x, y):\n  return x\n"});
    Rig rig;
    auto& box = rig.find<QComboBox>("Distance");
    const auto choose = [&](const std::string& name) {
      rig.answer([&] { QTest::keyClick(&box, Qt::Key_End); }, {Rig::naming(scratch_ / name), Rig::pressing("Run")});
      AWAIT(!rig.session.previewer.teacher().running() && rig.settled());
    };
    const double mse = shown_distance(rig);
    choose("doubled.pt");
    QCOMPARE(box.currentText(), "doubled.pt");
    // A sum over two values in place of their mean, of differences twice as large.
    VERIFY_NEAR(shown_distance(rig) / mse, 8, 1e-3);
    choose("two.pt");
    QVERIFY2(rig.notice().contains("two.pt: is not a distance"), qPrintable(rig.notice()));
    QCOMPARE(box.currentText(), "doubled.pt");
    rig.enter("Effort", "0.2");
    rig.press("Train");
    AWAIT(rig.session.trainer.state() == State::Idle);
    QCOMPARE(rig.document.preset().training.value().distance, "doubled.pt");
  }

  void a_cancelled_teacher_can_be_run_again() {
    Rig rig;
    rig.session.previewer.set_viewing({.seed = 1, .count = 1000});
    rig.session.previewer.teacher().stop();
    AWAIT(rig.notice().contains("teacher"));
    QVERIFY(!rig.session.previewer.reference());
    rig.press("Run the teacher");
    AWAIT(rig.settled());
  }
};

QTEST_MAIN(LiveWorkTest)
#include "live_work_test.moc"
