#include <QMenu>
#include <QTextDocument>

#include "tests/studio/bench_rig.h"

using namespace flowcurve;
using namespace flowcurve::studio;
using namespace flowcurve::test;
namespace fs = std::filesystem;

namespace {

/// Markup for rich text, for a menu, for QString::arg and for a window's title. It is a valid file name.
const QString kName = "<b>Zq &amp; %1 [*]";

QString rendered(const QString& text, Qt::TextFormat format = Qt::AutoText) {
  if (format == Qt::PlainText || (format == Qt::AutoText && !Qt::mightBeRichText(text))) return text;
  QTextDocument document;
  document.setHtml(text);
  return document.toPlainText();
}

QString without_mnemonic(QString text) { return text.replace(QRegularExpression("&(.)"), "\\1"); }

/// All that a user could read in the open windows, as Qt would show it.
QStringList readable() {
  QStringList texts;
  for (const QWidget* widget : QApplication::allWidgets()) {
    texts << rendered(widget->toolTip());
    if (widget->isWindow() && widget->windowHandle()) texts << widget->windowHandle()->title();
    if (const auto* label = qobject_cast<const QLabel*>(widget)) texts << rendered(label->text(), label->textFormat());
    if (const auto* button = qobject_cast<const QAbstractButton*>(widget)) texts << without_mnemonic(button->text());
    if (qobject_cast<const QMenu*>(widget)) {
      for (const QAction* action : widget->actions()) texts << without_mnemonic(action->text());
    }
    const auto* view = qobject_cast<const QAbstractItemView*>(widget);
    for (int row = 0; view && view->model() && row < view->model()->rowCount(); ++row) {
      const QModelIndex item = view->model()->index(row, 0);
      texts << item.data().toString() << rendered(item.data(Qt::ToolTipRole).toString());
    }
  }
  return texts.filter("Zq");
}

/// The name is whole wherever it stands, and stands in each of these texts, as $.
void verify_shown(const QStringList& expected) {
  const QStringList texts = readable().replaceInStrings(kName, "$");
  QCOMPARE(texts.filter("Zq"), QStringList());
  for (const QString& text : expected)
    QVERIFY2(!texts.filter(text).empty(), qPrintable(text + " in " + texts.join('|')));
}

}  // namespace

class MarkupTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { isolate(); }

  void names_labels_and_files_stay_text() {
    const Scratch scratch;
    const std::string name = kName.toStdString();
    const fs::path model = scratch / (name + ".pt");
    const fs::path preset = scratch / (name + ".json.json");
    write_script(model, tinted_pictures("[\"" + name + " label\", \"" + name + "\\t\\t\\t\\n\"]"));
    write_preset(preset,
                 {.name = name + " preset", .model = ModelRecord{name + " other", "0"}, .training = TrainingRecord{}});
    const auto asking = [](const QString& text, const QString& button) -> Rig::Reply {
      return [=](QDialog& dialog) {
        verify_shown({text});
        Rig::pressing(button)(dialog);
      };
    };
    Rig rig("");
    rig.answer([&] { rig.window.files().open(model); }, {asking("$.pt\n", "Run the model")});
    AWAIT(rig.settled());
    rig.window.files().open(preset);
    QCOMPARE(rig.window.windowHandle()->title(), kName + ".json.json");
    QMenu menu;
    rig.window.files().list_recent(menu);
    verify_shown({"$ label", "trained for $ other (reverse-velocity", "$.pt"});
    Hand(rig.viewport()).move(rig.viewport().sheet(1).cell(1).center());
    rig.viewport().finish();

    rig.open_tab("Library");
    rig.answer_button([&] { rig.press("Add this one"); }, "OK");
    rig.press("Pin to compare");
    rig.session.pinboard.change(0, kName + " pin", true);
    rig.window.files().open(scratch.with(name + ".bad", "{"));
    verify_shown({"$ preset\n", "$ pin", "$.bad: "});

    rig.drag_point();
    rig.answer(rig.shortcut(Qt::Key_N), {asking("Save the changes to “$.json.json”?", "Cancel")});
    rig.answer(rig.shortcut(Qt::Key_S, Qt::ControlModifier | Qt::ShiftModifier),
               {Rig::naming(preset), asking("$.json.json already exists", "No")});

    const BenchRig bench(rig, Qt::Key_F8);
    bench.type<QAbstractSpinBox>("Count", "2");
    bench.run_to_end();
    verify_shown({"2 samples of $.", "$ pin, "});
  }
};

QTEST_MAIN(MarkupTest)
#include "markup_test.moc"
