#include <QAccessible>
#include <QClipboard>
#include <QMimeData>
#include <QProcess>

#include "app/studio/session/library.h"
#include "app/studio/session/recovery.h"
#include "core/schedule/steps.h"
#include "tests/studio/rig.h"
#include "tests/support/disks.h"
#include "tests/support/script_models.h"

using namespace flowcurve;
using namespace flowcurve::studio;
using namespace flowcurve::test;
namespace fs = std::filesystem;

/// Files, settings and the other habits of a desktop program.
class DesktopTest : public QObject {
  Q_OBJECT

  Scratch scratch_;
  static constexpr const char* kPreset =
      R"({"format": 1, "name": "<b>A & B", "nfe": 4, "solver": {"kind": "euler"}, "mine": [1]})";

  static void drop(Rig& rig, const fs::path& file) {
    QMimeData data;
    data.setUrls({QUrl("file://" + encoded(file))});
    QDragEnterEvent enter({600, 200}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent let_go({600, 200}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(rig.window.windowHandle(), &enter);
    QApplication::sendEvent(rig.window.windowHandle(), &let_go);
    QTest::qWait(20);
  }

  static QString program() { return QApplication::applicationDirPath() + "/../bin/flowcurve-studio"; }

  /// The exit status and the standard error of the real program.
  static std::pair<int, QString> run(const QStringList& arguments) {
    QProcess process;
    process.start(program(), arguments);
    process.waitForFinished(300'000);
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1, process.readAllStandardError()};
  }

 private slots:
  void initTestCase() { isolate(); }

  void the_program_saves_a_screenshot_or_says_what_is_wrong() {
    const QString out = from_path(scratch_ / "shot.png");
    const auto [status, complaint] = run({from_path(scratch_.with("bad.json", "{")), "--screenshot", out});
    QVERIFY2(status == 2 && complaint.contains("bad.json"), qPrintable(complaint));
    QCOMPARE(run({"--model", "missing.pt", "--screenshot", out}).first, 2);
    QVERIFY(!QFile::exists(out));
    QCOMPARE(run({"--screenshot", out}).first, 0);
    QVERIFY(QImage(out).width() >= 1366);
  }

  void a_preset_names_its_bundled_model() {
    Preset preset = read_preset(data_folder() / "presets/fashion-flow-euler-4.json");
    QCOMPARE(bundled_model_of(preset), std::optional(bundled_model("fashion-flow")));
    QVERIFY(!bundled_model_of({}));
    preset.model = ModelRecord{.name = "perceptual"};
    QVERIFY(!bundled_model_of(preset));
  }

  void a_dropped_preset_opens_keeps_its_unknown_keys_and_is_recent() {
    Rig rig("");
    const fs::path file = scratch_.with("a & b.json", kPreset);
    drop(rig, file);
    QCOMPARE(rig.schedule().nfe, 4);
    rig.drag_point();
    rig.hand.key(Qt::Key_S, Qt::ControlModifier);
    QCOMPARE(read_preset(file).unknown, R"({"mine":[1]})");
    QCOMPARE(read_preset(file).schedule, rig.schedule());
    rig.hand.key(Qt::Key_N, Qt::ControlModifier);
    QMenu recent;
    rig.window.files().list_recent(recent);
    QCOMPARE(recent.actions()[0]->text(), "a && b.json");
    recent.actions()[0]->trigger();
    QCOMPARE(rig.document.file(), file);
  }

  void a_file_of_any_name_opens_is_saved_is_recent_and_is_recovered() {
    const fs::path file = scratch_.with("caf\xe9 #1 100%41.json", kPreset);
    Rig rig("");
    const Recovery recovery(rig.session);
    drop(rig, file);
    rig.drag_point();
    rig.hand.key(Qt::Key_S, Qt::ControlModifier);
    QCOMPARE(read_preset(file).schedule, rig.schedule());
    rig.hand.key(Qt::Key_N, Qt::ControlModifier);
    QMenu recent;
    rig.window.files().list_recent(recent);
    recent.actions()[0]->trigger();
    QVERIFY(rig.document.file() == file);

    // Without the lock, as a studio that has died leaves it.
    rig.drag_point();
    const QDir kept(user_folder("recovery"));
    const fs::path own = to_path(kept.filePath(kept.entryList(QDir::Dirs | QDir::NoDotAndDotDot).first()));
    fs::copy(own, own.parent_path() / "left");
    Session next;
    QVERIFY(Recovery(next).restore(file));
    QVERIFY(next.document.file() == file);
  }

  void the_program_takes_arguments_in_any_encoding() {
    const fs::path folder = scratch_ / "\xe9t\xe9";
    fs::create_directory(folder);
    write_file(folder / "plan.json", kPreset);
    fs::copy(bundled_model("mixture-velocity"), folder / "net.pt");
    // Through a shell, since QProcess passes only text.
    const QString script =
        R"(cd "$1" && e=$(printf '\351t\351') && "$0" $e/plan.json --model $e/net.pt --screenshot $e/out.png)";
    QCOMPARE(QProcess::execute("sh", {"-c", script, program(), from_path(folder.parent_path())}), 0);
    QVERIFY(fs::exists(folder / "out.png"));
  }

  void bad_files_are_named_in_place_and_nothing_is_lost() {
    Rig rig;
    rig.drag_point();
    const Schedule before = rig.schedule();
    const ModelPtr model = rig.session.previewer.model();
    drop(rig, scratch_.with("odd.json", R"({"format": 1, "nfe": 5, "solver": {"kind": "midpoint"}})"));
    QVERIFY2(rig.notice().contains("odd.json") && rig.notice().contains("even"), qPrintable(rig.notice()));
    rig.session.open_model(scratch_.with("text.pt", "not a model"));
    AWAIT(rig.notice().contains("text.pt"));
    QVERIFY(!rig.session.attempt([&] { rig.document.save(scratch_ / "no/such/folder.json"); }));
    QVERIFY(rig.notice().contains("folder.json") && rig.window.isWindowModified());
    QCOMPARE(rig.schedule(), before);
    QCOMPARE(rig.session.previewer.model(), model);
  }

  void a_save_that_fails_says_why_and_keeps_the_old_file_and_the_work() {
    Rig rig;
    const Scratch folder;
    const fs::path file = folder.with("kept.json", kPreset);
    rig.window.files().open(file);
    rig.drag_point();
    ReadOnlyFolder(folder / ""), rig.hand.key(Qt::Key_S, Qt::ControlModifier);
    QVERIFY2(rig.notice().endsWith("kept.json: cannot be written: Permission denied"), qPrintable(rig.notice()));
    FullDisk(), rig.answer_button(rig.shortcut(Qt::Key_Q), "Save");
    QVERIFY2(rig.notice().endsWith("kept.json: cannot be written: File too large"), qPrintable(rig.notice()));
    QVERIFY(rig.window.isVisible() && rig.window.isWindowModified());
    QCOMPARE(read_file(file, 999), kPreset);

    for (const auto& [entry, name] : {std::pair("Path…", "plot.pdf"), {"Save sample sheet…", "sheet.png"}}) {
      const fs::path old = folder.with(name, "old");
      const FullDisk full;
      rig.answer(rig.menu_entry(entry), {Rig::naming(old), Rig::pressing("Yes")});
      AWAIT(rig.notice().contains(QString(name) + ": cannot be written"));
      QCOMPARE(read_file(old, 99), "old");
    }
    QCOMPARE(std::distance(fs::directory_iterator(folder / ""), {}), 3);
  }

  void a_preset_cannot_take_the_place_of_the_models_card() {
    Rig rig("");
    const Scratch folder;
    write_script(folder / "tints.pt", tinted_pictures());
    rig.session.open_model(folder / "tints.pt");
    AWAIT(rig.settled());
    rig.answer_file(rig.shortcut(Qt::Key_S), folder / "tints.json");
    QVERIFY2(rig.notice().contains("tints.json: is where the card of tints.pt"), qPrintable(rig.notice()));
    QVERIFY(!fs::exists(folder / "tints.json"));
  }

  void closing_asks_about_unsaved_work() {
    Rig rig("");
    const fs::path file = scratch_.with("closing.json", kPreset);
    rig.window.files().open(file);
    rig.drag_point();
    rig.answer_button(rig.shortcut(Qt::Key_Q), "Cancel");
    QVERIFY(rig.window.isVisible());
    rig.answer_button(rig.shortcut(Qt::Key_Q), "Save");
    QVERIFY(!rig.window.isVisible());
    QCOMPARE(read_preset(file).schedule, rig.schedule());
  }

  void a_strange_model_runs_only_when_allowed_and_gets_a_card() {
    const fs::path file = scratch_ / "bare.pt";
    write_script(file, {"def forward(self, x: Tensor, t: Tensor):\n  return -x * t.view(-1, 1)\n"});
    Rig rig("");
    rig.answer_button([&] { drop(rig, file); }, "Cancel");
    QVERIFY(!rig.session.loading.running() && !rig.session.previewer.model());

    bool asked_for_card = false;
    rig.answer([&] { drop(rig, file); }, {Rig::pressing("Run the model"), [&](QDialog& dialog) {
                                            asked_for_card = !qobject_cast<QMessageBox*>(&dialog);
                                          }});
    QVERIFY(asked_for_card);
  }

  void lists_come_in_and_schedules_go_out() {
    Rig rig("");
    QApplication::clipboard()->setText("1, 0.6, 0.25, 0");
    rig.answer(rig.shortcut(Qt::Key_V, Qt::ControlModifier | Qt::ShiftModifier),
               {[](QDialog& dialog) { dialog.accept(); }});
    QCOMPARE(rig.schedule().steps.values, Curve({1, 0.6, 0.25, 0}));
    QApplication::clipboard()->clear();
    rig.answer_button([&] { rig.press("Export"); }, "Copy");
    QVERIFY2(QApplication::clipboard()->text().contains("0.75") || QApplication::clipboard()->text().contains("0.25"),
             qPrintable(QApplication::clipboard()->text()));
    rig.undo();
    QCOMPARE(rig.schedule(), Schedule());
    rig.answer_file(rig.menu_entry("Log-SNR…"), scratch_ / "plot.pdf");
    QCOMPARE(read_file(scratch_ / "plot.pdf", 1 << 24).substr(0, 4), "%PDF");
  }

  void a_format_that_cannot_hold_the_schedule_leads_to_the_nearest_or_to_training() {
    Rig rig;
    rig.drag_point();
    const Schedule curved = rig.schedule();
    const auto export_list = [&](const QString& way) {
      rig.answer(rig.shortcut(Qt::Key_E), {[&](QDialog& dialog) {
                   auto* formats = dialog.findChild<QListWidget*>();
                   Hand(*formats->viewport())
                       .click(formats->visualItemRect(formats->findItems("CSV", Qt::MatchEndsWith)[0]).center());
                   Rig::pressing(way)(dialog);
                 }});
    };
    export_list("nearest");
    QVERIFY(rig.schedule().steps.kind == Spacing::Sigmas && rig.schedule().path == Path());
    VERIFY_BELOW(largest_difference(step_levels(rig.schedule(), {}), step_levels(curved, {})), 1e-6);
    rig.undo();
    QCOMPARE(rig.schedule(), curved);

    rig.enter("Effort", "0.2");
    export_list("Train a list");
    AWAIT(rig.session.trainer.state() == Trainer::State::Idle);
    QCOMPARE(rig.document.preset().training.value().target, "sigmas");
    QCOMPARE(rig.find<QComboBox>("Target").currentText(), "A sigma list");
    QApplication::clipboard()->clear();
    export_list("Copy");
    QCOMPARE(QApplication::clipboard()->text().count('\n'), rig.schedule().nfe + 2);
  }

  void the_menu_hands_out_the_exporter() {
    Rig rig("");
    rig.answer(rig.menu_entry("Bring your own model…"),
               {Rig::pressing("Save the script"), Rig::naming(scratch_ / "mine")});
    QCOMPARE(read_file(scratch_ / "mine.py", 1 << 20),
             read_file(data_folder() / "resources/flowcurve_export.py", 1 << 20));
  }

  void the_library_has_the_users_own_presets_and_the_published_ones() {
    Rig rig("");
    rig.drag_point();
    const Schedule mine = rig.schedule();
    rig.open_tab("Library");
    rig.answer([&] { rig.press("Add this one"); }, {[](QDialog& dialog) { Hand(dialog).type("../My <i>curve"); }});
    QCOMPARE(QDir(user_folder("presets")).entryList(QDir::Files).size(), 1);
    rig.pick_item("Preset library", "Beta");
    QCOMPARE(rig.schedule().steps.kind, Spacing::Sigmas);
    rig.pick_item("Preset library", "../My <i>curve");
    QCOMPARE(rig.schedule(), mine);
  }

  void docks_and_the_theme_are_remembered() {
    {
      Rig rig("");
      rig.open_tab("Table");
      rig.menu_entry("Library")();
      rig.hand.key(Qt::Key_L, Qt::ControlModifier);
      QTRY_VERIFY(rig.viewport().grab().toImage().pixelColor(2, 2).lightness() > 200);
      QTRY_VERIFY(rig.editor().grab().toImage().pixelColor(2, 2).lightness() > 200);
      rig.window.close();
    }
    prepare_application();
    Rig rig("");
    rig.window.restore_layout();
    QTRY_VERIFY(rig.window.findChild<QDockWidget*>("table")->widget()->isVisible());
    QVERIFY(rig.window.findChild<QDockWidget*>("library")->isHidden());
    QVERIFY(rig.window.palette().window().color().lightness() > 200);
  }

  void it_fits_a_small_screen_and_tab_reaches_named_controls() {
    Rig rig;
    QCOMPARE(rig.window.size(), QSize(1366, 768));
    QVERIFY(rig.window.minimumSizeHint().width() < 1200 && rig.window.minimumSizeHint().height() < 640);
    QSet<QString> reached;
    for (int press = 0; press < 80; ++press) {
      rig.hand.key(Qt::Key_Tab);
      QWidget* focus = QApplication::focusWidget();
      const QString name =
          focus->accessibleName() + QAccessible::queryAccessibleInterface(focus)->text(QAccessible::Name);
      QVERIFY2(!name.isEmpty() && rig.window.rect().contains(focus->mapTo(&rig.window, QPoint())),
               focus->metaObject()->className());
      reached.insert(focus->accessibleName());
    }
    QVERIFY(reached.contains({"Samples", "Path", "Log-SNR", "Solver", "Velocity profiles", "Seed", "Panels"}));
  }
};

QTEST_MAIN(DesktopTest)
#include "desktop_test.moc"
