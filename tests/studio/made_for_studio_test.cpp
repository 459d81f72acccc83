#include <QDoubleSpinBox>
#include <QLabel>
#include <QMenu>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QToolButton>

#include "app/studio/application.h"
#include "app/studio/window/sharing.h"
#include "core/exchange/conventions.h"
#include "tests/studio/rig.h"

using namespace flowcurve;
using namespace flowcurve::studio;
using namespace flowcurve::test;

/// The window keeps a schedule's own family, guidance and files apart from the model that previews it.
class MadeForStudioTest : public QObject {
  Q_OBJECT

  Scratch scratch_;

  static void paste_list(Rig& rig, const QString& list) {
    rig.answer(rig.shortcut(Qt::Key_I), {[&](QDialog& dialog) {
                 QTest::keyClicks(dialog.findChild<QPlainTextEdit*>("text"), list);
                 Rig::pressing("Import")(dialog);
               }});
  }

  static void choose_format(QDialog& dialog, const QString& title) {
    const auto* list = dialog.findChild<QListWidget*>("formats");
    Hand(*list->viewport()).click(list->visualItemRect(list->findItems(title, Qt::MatchEndsWith).at(0)).center());
  }

  static QString export_text(Rig& rig, const QString& format_title) {
    QString exported;
    rig.answer(rig.shortcut(Qt::Key_E), {[&](QDialog& dialog) {
                 choose_format(dialog, format_title);
                 exported = dialog.findChild<QPlainTextEdit*>("text")->toPlainText();
               }});
    return exported;
  }

  std::filesystem::path write_model(const std::string& name) {
    write_script(scratch_ / name, tinted_pictures());
    return scratch_ / name;
  }

 private slots:
  void initTestCase() {
    isolate();
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  }

  void pasted_list_is_exported_for_its_own_family() {
    Rig rig;
    paste_list(rig, "14.615, 6.315, 3.771, 2.181, 1.342, 0.862, 0.555, 0.38, 0.234, 0.113, 0");
    QVERIFY2(rig.notice().contains("SD 1.5 or SDXL") && rig.notice().contains("mixture-velocity"),
             qPrintable(rig.notice()));
    QCOMPARE(export_text(rig, "ComfyUI sigmas"),
             "14.615, 6.315, 3.771, 2.181, 1.342, 0.862, 0.555, 0.38, 0.234, 0.113, 0.0\n");
    rig.enter("Calls (NFE)", "5");
    QVERIFY(export_text(rig, "ComfyUI sigmas").startsWith("14.615, 3.771, "));
    paste_list(rig, "1, 0.9, 0.5, 0");
    QVERIFY(export_text(rig, "diffusers scheduler").contains("PREDICTS = \"reverse-velocity\""));
  }

  void family_needs_no_model() {
    Rig rig;
    const std::weak_ptr<const Model> closed_model = rig.session.previewer.model();
    QMenu* models = rig.find<QToolButton>("Model").menu();
    models->popup(rig.window.mapToGlobal(QPoint(20, 60)));
    QVERIFY(QTest::qWaitForWindowExposed(models));
    QTest::mouseClick(models, Qt::LeftButton, {}, models->actionGeometry(models->actions().at(0)).center());
    QVERIFY(!rig.session.previewer.model() && show_active(rig.window));
    AWAIT(closed_model.expired());
    auto& family = rig.find<QComboBox>("Family");
    Hand(family).click();
    QTest::keyClicks(family.view(), "SDX");
    QTest::keyClick(family.view(), Qt::Key_Return);
    QVERIFY(show_active(rig.window));
    QVERIFY(rig.document.source().convention() == usual_convention(SigmaSpace::Ve));
    QVERIFY(rig.find<QLabel>("Made for").text().startsWith("noise, vp"));
    QVERIFY(export_text(rig, "diffusers scheduler").contains("MODEL = \"SDXL ("));
    rig.undo();
    QVERIFY(rig.document.source().is_flow());
  }

  void guidance_follows_the_preset_and_an_edit_records_it() {
    Rig rig("");
    rig.session.open_model(write_model("guided.pt"));
    AWAIT(rig.settled());
    rig.document.reset({.model = rig.session.previewer.model()->record(7)});
    QCOMPARE(rig.find<QDoubleSpinBox>("Guidance").value(), 7);
    rig.enter("Guidance", "3");
    QCOMPARE(rig.document.get_own_record().guidance, 7);
    rig.enter("Calls (NFE)", "3");
    QVERIFY(rig.find<QLabel>("Made for").text().endsWith("shape [3, 16, 16]; guidance 3"));
    QVERIFY(export_text(rig, "ComfyUI node").contains("GUIDANCE = 3.0"));
  }

  void export_opens_for_listed_betas() {
    Rig rig("");
    const Convention listed{.predicts = Prediction::Noise,
                            .kind = SourceKind::Vp,
                            .betas = Betas::Listed,
                            .steps = 3,
                            .listed_betas = {0.1, 0.5, 0.9}};
    rig.document.reset({.model = ModelRecord{.convention = listed}});
    QVERIFY(export_text(rig, "diffusers scheduler").contains("listed betas"));
  }

  void exception_in_a_slot_becomes_a_notice() {
    Rig rig("");
    QTimer::singleShot(0, &rig.window, [] { throw std::out_of_range("index 3 of 3"); });
    AWAIT(rig.notice() == "index 3 of 3");
  }

  void export_does_not_take_the_place_of_a_card() {
    const auto model = write_model("carded.pt");
    Rig rig("");
    QString refusal;
    rig.answer(rig.shortcut(Qt::Key_E), {[](QDialog& dialog) {
                                           choose_format(dialog, "Plan as JSON");
                                           Rig::pressing("Save")(dialog);
                                         },
                                         Rig::naming(scratch_ / "carded.json"),
                                         [&](QDialog& box) { refusal = dynamic_cast<QMessageBox&>(box).text(); }});
    QVERIFY2(refusal.contains("card of carded.pt"), qPrintable(refusal));
    QVERIFY(Model::load(model, {.device = "cpu"}));
  }

  void file_changed_after_consent_does_not_run() {
    const auto model = write_model("allowed.pt");
    Rig rig("");
    rig.answer_button([&] { rig.window.files().open(model); }, "Run the model");
    AWAIT(rig.settled());
    write_script(model, tinted_pictures(R"(["x", "y"])"));
    VERIFY_REFUSED(Model::load(model, {.device = "cpu"}), "allowed.pt: has changed since you allowed it");
    VERIFY_REFUSED(Distance(rig.session.previewer.model(), model), "has changed since you allowed it");
  }

  void weights_file_is_named_without_a_question() {
    Rig rig("");
    rig.answer([&] { rig.window.files().open(scratch_.with("flux.safetensors", {"\x02\0\0\0\0\0\0\0{}", 10})); }, {});
    AWAIT(rig.notice().contains("is a safetensors file"));
  }

  void plot_is_saved_once_it_has_lines() {
    Rig rig("");
    rig.window.docks().raise("drift");
    Plot& plot = rig.find<Plot>("Drift");
    rig.session.open_model(write_model("other.pt"));
    QVERIFY(plot.lines().empty());
    save_plot(rig.session, plot, scratch_ / "drift.pdf");
    QVERIFY(!exists(scratch_ / "drift.pdf"));
    AWAIT(exists(scratch_ / "drift.pdf"));
    QVERIFY(!plot.lines().empty());
  }
};

int main(int argc, char** argv) {
  const Application application(argc, argv);
  MadeForStudioTest test;
  return QTest::qExec(&test, argc, argv);
}

#include "made_for_studio_test.moc"
