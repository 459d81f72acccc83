#include "app/studio/exchange/exchange.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QMessageBox>

#include "app/studio/exchange/card_dialog.h"
#include "core/base/locations.h"
#include "core/exchange/import.h"
#include "core/model/model.h"
#include "core/schedule/compile.h"
#include "tests/exchange/lists.h"
#include "widgets/exchange/import_dialog.h"
#include "widgets/exchange/parts.h"
#include "widgets/theme.h"

using namespace flowcurve;
using namespace flowcurve::studio;

namespace {

template <class Widget = QPushButton>
Widget* part(const QWidget& dialog, const QString& name) {
  auto* found = dialog.findChild<Widget*>(name);
  if (!found) qFatal("no widget named %s", qPrintable(name));
  return found;
}

void click(QAbstractButton* button) {
  QVERIFY(button->isVisible() && button->isEnabled());
  QTest::mouseClick(button, Qt::LeftButton, {}, {8, button->height() / 2});
}

void retype(QWidget* field, const QString& text) {
  field->setFocus();
  QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClicks(field, text);
}

void open(QDialog& dialog) {
  dialog.show();
  QVERIFY(QTest::qWaitForWindowExposed(&dialog));
}

/// With FLOWCURVE_SCREENSHOTS naming a folder, keeps a picture there.
void photograph(QWidget& window, const QString& name) {
  const QString folder = qEnvironmentVariable("FLOWCURVE_SCREENSHOTS");
  if (folder.isEmpty()) return;
  QTest::qWait(100);
  window.grab().save(folder + '/' + name + ".png");
}

void choose_format(const QDialog& dialog, const QString& title) {
  const auto* list = part<QListWidget>(dialog, "formats");
  const QListWidgetItem* item = list->findItems(title, Qt::MatchEndsWith | Qt::MatchCaseSensitive).at(0);
  QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualItemRect(item).center());
}

/// Acts on the next modal window of this kind, unless it goes out of scope first.
template <class Window>
std::unique_ptr<QTimer> when_asked(const std::function<void(Window&)>& act) {
  auto timer = std::make_unique<QTimer>();
  QObject::connect(timer.get(), &QTimer::timeout, [self = timer.get(), act] {
    auto* window = qobject_cast<Window*>(QApplication::activeModalWidget());
    if (!window) return;
    self->stop();
    act(*window);
  });
  timer->start(10);
  return timer;
}

auto name_file(const std::filesystem::path& file) {
  return when_asked<QFileDialog>([file](QFileDialog& dialog) {
    auto* field = part<QLineEdit>(dialog, "fileNameEdit");
    field->setText(file.c_str());
    QTest::keyClick(field, Qt::Key_Return);
  });
}

auto answer(bool yes, int* asked = nullptr) {
  return when_asked<QMessageBox>([yes, asked](QMessageBox& box) {
    if (asked) ++*asked;
    photograph(box, box.windowTitle());
    for (QAbstractButton* button : box.buttons()) {
      if (yes && box.buttonRole(button) == QMessageBox::AcceptRole) return click(button);
    }
    QTest::keyClick(&box, Qt::Key_Return);
  });
}

const Source kStableDiffusion(usual_convention(SigmaSpace::Ve));
const ModelRecord kSdxl = make_family_record("sdxl");
const Preset kCurved{
    .name = "<b>Curved</b>", .schedule = {.nfe = 4, .path = {{0, 0.1, 0.8, 1}, {1, 0.6, 0.1, 0}}}, .model = kSdxl};

}  // namespace

class ExchangeTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() {
    QCoreApplication::setOrganizationName("flowcurve-tests");
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    apply_theme(Theme::Dark);
  }

  void export_copies_and_saves_what_it_shows() {
    const test::Scratch scratch;
    ExportDialog dialog(kCurved, true);
    open(dialog);
    photograph(dialog, "export");
    const QString shown = part<QPlainTextEdit>(dialog, "text")->toPlainText();
    QVERIFY(shown.contains("class FlowcurveScheduler") && shown.contains("NAME = \"<b>Curved</b>\""));
    QVERIFY(part<QLabel>(dialog, "summary")->text().endsWith("for SDXL (noise, vp with scaled_linear betas)."));
    click(part(dialog, "copy-text"));
    QCOMPARE(QApplication::clipboard()->text(), shown);

    const auto naming = name_file(scratch / "quick");
    click(part(dialog, "save"));
    QCOMPARE(read_file(scratch / "quick.py", 1 << 20), shown.toStdString());
    click(part(dialog, "copy-usage"));
    QVERIFY(QApplication::clipboard()->text().startsWith("from quick import attach\n"));
  }

  void export_undoes_a_shift() {
    ExportDialog dialog({.schedule = {.nfe = 4, .steps = {.kind = Spacing::Shifted}}}, true);
    open(dialog);
    choose_format(dialog, "diffusers sigmas");
    QCOMPARE(part<QPlainTextEdit>(dialog, "text")->toPlainText(), "1.0, 0.9, 0.75, 0.5\n");
    retype(part<QDoubleSpinBox>(dialog, "shift"), "3");
    QTest::keyClick(part<QDoubleSpinBox>(dialog, "shift"), Qt::Key_Return);
    QVERIFY(dialog.isVisible());
    QCOMPARE(part<QPlainTextEdit>(dialog, "text")->toPlainText(), "1.0, 0.75, 0.5, 0.25\n");
    photograph(dialog, "export-list");
  }

  void export_offers_ways_out_in_place_of_a_wrong_list() {
    ExportDialog dialog(kCurved, true);
    open(dialog);
    choose_format(dialog, "ComfyUI sigmas");
    photograph(dialog, "export-unfit");
    QVERIFY(part<QLabel>(dialog, "cause")->text().contains("curved path"));
    QVERIFY(!part(dialog, "save")->isEnabled() && !part(dialog, "copy-text")->isVisible());
    QVERIFY(!part(dialog, "exact")->isVisible());
    choose_format(dialog, "diffusers sigmas");
    click(part(dialog, "exact"));
    QVERIFY(part(dialog, "save")->isEnabled());
    choose_format(dialog, "ComfyUI node");
    QVERIFY(part<QLabel>(dialog, "cause")->text().contains("whole timesteps"));
    click(part(dialog, "nearest"));
    QVERIFY(dialog.request().use->whole_timesteps && !dialog.request().train);
    QCOMPARE(dialog.request().use->path, kCurved.schedule.path);

    const auto training = when_asked<ExportDialog>([](ExportDialog& asking) {
      choose_format(asking, "CSV");
      click(part(asking, "train"));
    });
    const ExportRequest request = show_export(nullptr, kCurved, true);
    QCOMPARE(request.train, Format::Csv);
    QCOMPARE(request.use->steps.kind, Spacing::Sigmas);
  }

  void import_resamples_and_splits_a_pasted_list() {
    const test::Scratch scratch;
    ImportDialog dialog({}, std::nullopt);
    open(dialog);
    QVERIFY(!part(dialog, "import")->isEnabled());
    QApplication::clipboard()->setText("tensor([1.0, 0.9, 0.5])");
    QTest::keyClick(part<QPlainTextEdit>(dialog, "text"), Qt::Key_V, Qt::ControlModifier);
    compare_values(dialog.preset()->schedule.steps.values, {1, 0.9, 0.5});
    click(part<QCheckBox>(dialog, "append-zero"));
    click(part<QCheckBox>(dialog, "resamples"));
    click(part<QCheckBox>(dialog, "splits"));
    retype(part<QDoubleSpinBox>(dialog, "split"), "0.7");
    QTest::keyClick(part<QComboBox>(dialog, "part"), Qt::Key_Down);
    photograph(dialog, "import");
    const auto naming = name_file(scratch / "noisy");
    click(part(dialog, "save-other"));
    compare_values(read_preset(scratch / "noisy.json").schedule.steps.values, {1, 0.95, 0.9, 0.7});
    click(part(dialog, "import"));
    QCOMPARE(dialog.result(), QDialog::Accepted);
    compare_values(dialog.preset()->schedule.steps.values, {0.7, 0.5, 0.25, 0});
  }

  void import_names_a_fault_and_fits_a_pace_to_a_file() {
    const test::Scratch scratch;
    ImportDialog dialog({}, kSdxl, "14.6, 3, 1, 0, 0");
    open(dialog);
    QVERIFY(part<QLabel>(dialog, "status")->text().contains("value 5"));
    QVERIFY(!dialog.preset() && !part(dialog, "import")->isEnabled());
    photograph(dialog, "import-fault");
    const auto naming = name_file(scratch.with("ays.csv", "timestep\r\n999\r\n730\r\n443\r\n193\r\n53\r\n"));
    click(part(dialog, "open"));
    QVERIFY(part<QLabel>(dialog, "status")->text().endsWith("Choose their family."));
    QTest::keyClick(part<QComboBox>(dialog, "family"), Qt::Key_Down);
    click(part<QCheckBox>(dialog, "fits"));
    photograph(dialog, "import-fit");
    const Preset preset = *dialog.preset();
    QCOMPARE(preset.name, "ays");
    QCOMPARE(preset.schedule.steps.kind, Spacing::Auto);
    VERIFY_NEAR(kStableDiffusion.time(compile(preset.schedule, kStableDiffusion).levels.at(2)), 443, 1);
  }

  void the_library_suits_the_model() {
    QCOMPARE(library_schedules({}, Source()).size(), 4);
    const auto schedules = library_schedules({.nfe = 10, .solver = {SolverKind::Unipc}}, kStableDiffusion);
    QCOMPARE(schedules.size(), 7);
    QCOMPARE(schedules.at(4).preset.schedule.steps.values.at(1), 6.475);
    QVERIFY(schedules.at(4).origin.contains("Sabour"));
  }

  void a_model_is_asked_about_once_until_it_changes() {
    const test::Scratch scratch;
    const std::string bytes = read_file(bundled_model("mixture-velocity"), 1 << 20);
    const auto file = scratch.with("emoji-flow.pt", bytes);
    int asked = 0;
    const auto confirm = [&](const std::filesystem::path& model, bool yes) {
      const auto answering = answer(yes, &asked);
      return confirm_model(nullptr, model);
    };
    QVERIFY(confirm(bundled_model("emoji-flow"), false) && asked == 0);
    QVERIFY(!confirm(file, false) && asked == 1);
    QVERIFY(confirm(file, true) && asked == 2);
    QVERIFY(confirm(file, false) && asked == 2);
    write_file(file, read_file(TEST_DATA "/models/mixture-v.pt", 1 << 20));
    QVERIFY(!confirm(file, false) && asked == 3);
    QVERIFY(!confirm(scratch.with("mod\xe8le.pt", bytes), false) && asked == 4);
  }

  void the_card_form_suggests_previews_and_saves() {
    const test::Scratch scratch;
    const auto file = scratch / "mystery.pt";
    std::filesystem::copy_file(TEST_DATA "/models/mixture-noise.pt", file);
    const Convention truth = Model::load(file)->card().convention;
    CardDialog dialog(file, "cpu");
    open(dialog);
    QTRY_VERIFY_WITH_TIMEOUT(dialog.card(), 60'000);
    photograph(dialog, "card");
    QCOMPARE(dialog.card()->convention, truth);
    const QImage suggested = part<QLabel>(dialog, "picture")->pixmap().toImage();

    retype(part<QLineEdit>(dialog, "shape"), "3 x 8");
    QVERIFY(!part(dialog, "save")->isEnabled());
    QTRY_VERIFY(part<QLabel>(dialog, "status")->text().contains("needs the shape [2]"));
    retype(part<QLineEdit>(dialog, "shape"), "[2]");
    QTest::keyClick(part<QComboBox>(dialog, "betas"), Qt::Key_Down);
    QTRY_VERIFY_WITH_TIMEOUT(dialog.card(), 60'000);
    QVERIFY(part<QLabel>(dialog, "picture")->pixmap().toImage() != suggested);
    click(part(dialog, "save"));
    QCOMPARE(dialog.result(), QDialog::Accepted);
    QCOMPARE(Model::load(file)->card().convention.betas, Betas::Cosine);
  }

  void the_card_form_finds_an_image_model_with_labels() {
    const test::Scratch scratch;
    std::filesystem::copy_file(bundled_model("emoji-flow"), scratch / "emoji.pt");
    write_file(scratch / "emoji.json", "mine");
    CardDialog dialog(scratch / "emoji.pt", "cpu");
    open(dialog);
    QTRY_VERIFY_WITH_TIMEOUT(dialog.card(), 120'000);
    retype(part<QSpinBox>(dialog, "labels"), "3");
    click(part<QCheckBox>(dialog, "null-label"));
    QTRY_VERIFY_WITH_TIMEOUT(dialog.card(), 60'000);
    photograph(dialog, "card-image");
    QCOMPARE(dialog.card()->shape, Shape({3, 32, 32}));
    QCOMPARE(dialog.card()->null_label, 3);
    const auto going_on = answer(true);
    click(part(dialog, "save"));
    QCOMPARE(dialog.result(), QDialog::Accepted);
    QCOMPARE(read_file(scratch / "emoji.json", 100), "mine");
  }

  void closing_the_card_form_early_saves_nothing() {
    const test::Scratch scratch;
    std::filesystem::copy_file(bundled_model("emoji-flow"), scratch / "emoji.pt");
    const auto leaving = when_asked<CardDialog>([](CardDialog& dialog) { QTest::keyClick(&dialog, Qt::Key_Escape); });
    QWidget parent;
    QVERIFY(!ask_card(&parent, scratch / "emoji.pt", "cpu"));
    QTRY_VERIFY_WITH_TIMEOUT(!parent.findChild<CardDialog*>(), 60'000);
    QVERIFY(!exists(scratch / "emoji.json"));
  }
};

QTEST_MAIN(ExchangeTest)
#include "exchange_test.moc"
