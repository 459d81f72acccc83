#pragma once

#include <QAbstractButton>
#include <QComboBox>
#include <QDialog>
#include <QFileDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QMessageBox>
#include <QSettings>
#include <QTabBar>
#include <QToolButton>

#include "app/studio/paths.h"
#include "app/studio/window/main_window.h"
#include "core/base/locations.h"
#include "tests/support/checks.h"
#include "tests/support/hand.h"
#include "tests/support/script_models.h"
#include "widgets/controls/banner.h"
#include "widgets/plots/point_editor.h"
#include "widgets/viewport/viewport.h"

/// Waits as long as a busy machine may need.
#define AWAIT(condition) QVERIFY2(QTest::qWaitFor([&] { return static_cast<bool>(condition); }, 120'000), #condition)

namespace flowcurve::test {

/// Keeps the user's own settings and files out of the tests.
inline void isolate() {
  static const QTemporaryDir home;
  for (const char* folder : {"XDG_CONFIG_HOME", "XDG_DATA_HOME"}) qputenv(folder, home.path().toUtf8());
  studio::prepare_application();
}

/// Such as the size of a test of endurance, which an environment variable can raise.
inline int setting(const char* variable, int usual) {
  return qEnvironmentVariableIsSet(variable) ? qEnvironmentVariableIntValue(variable) : usual;
}

/// A model of small pictures with labels, which are given as a JSON list of two.
inline ScriptSource tinted_pictures(const std::string& labels = R"(["dark", "light"])") {
  return {
      "def forward(self, x: Tensor, t: Tensor, y: Tensor):\n"
      "  return y.float().view(-1, 1, 1, 1) * 0.3 - x * t.view(-1, 1, 1, 1)\n",
      R"({"format": 1, "shape": [3, 16, 16], "predicts": "velocity", "path": {"kind": "linear"}, "null_label": 2,
              "labels": )" +
          labels + "}"};
}

/// The whole studio on screen, found and worked by the names that a screen reader would say.
struct Rig {
  studio::Session session;
  studio::MainWindow window{session};
  studio::Document& document = session.document;
  Hand hand{window};

  /// Without a model if the name is empty.
  explicit Rig(const std::string& model = "mixture-velocity") {
    session.device = "cpu";
    window.resize(1366, 768);
    window.docks().arrange();
    if (!show_active(window)) qFatal("The window did not come up.");
    if (model.empty()) return;
    session.open_model(bundled_model(model));
    AWAIT(settled());
    document.reset({});
    AWAIT(settled());
  }

  [[nodiscard]] bool settled() const { return session.previewer.settled(); }
  [[nodiscard]] Schedule schedule() const { return document.schedule(); }

  template <class Widget = QWidget>
  [[nodiscard]] Widget& find(const QString& name) const {
    for (Widget* widget : window.findChildren<Widget*>()) {
      const auto* button = qobject_cast<QAbstractButton*>(widget);
      if (widget->isVisible() && (widget->accessibleName() == name || (button && button->text() == name)))
        return *widget;
    }
    qFatal("Nothing in sight is named %s.", qPrintable(name));
  }
  [[nodiscard]] studio::PointEditor& editor(const QString& name = "Path") const {
    return find<studio::PointEditor>(name);
  }
  [[nodiscard]] studio::Viewport& viewport() const { return find<studio::Viewport>("Samples"); }
  /// Empty while none is shown.
  [[nodiscard]] QString notice() const {
    const auto* banner = window.findChild<studio::Banner*>();
    return banner->isVisible() ? banner->notice().text : QString();
  }

  void press(const QString& button) const { Hand(find<QAbstractButton>(button)).click(); }
  void enter(const QString& field, const QString& text) const {
    Hand(find(field)).click({8, 10});
    hand.type(text);
  }
  void pick(const QString& box, const QString& entry) const {
    auto& choice = find<QComboBox>(box);
    choice.setFocus();
    for (const QChar letter : entry) QTest::keyClick(&choice, letter.toLatin1());
    QCOMPARE(choice.currentText().left(entry.size()), entry);
  }
  void pick_item(const QString& gallery, const QString& start) const {
    auto& list = find<QListWidget>(gallery);
    const QListWidgetItem* item = list.findItems(start, Qt::MatchStartsWith).value(0);
    QVERIFY(item);
    list.scrollToItem(item);
    Hand(*list.viewport()).click(list.visualItemRect(item).center());
  }
  void open_tab(const QString& title) const {
    for (QTabBar* tabs : window.findChildren<QTabBar*>()) {
      for (int i = 0; tabs->isVisible() && i < tabs->count(); ++i) {
        if (tabs->tabText(i) == title) Hand(*tabs).click(tabs->tabRect(i).center());
      }
    }
    QTest::qWait(20);
  }
  /// Leaves the button down, and returns where.
  QPointF pull_point(int index = 10, double up = 40, const QString& name = "Path") const {
    const QPointF from = editor(name).pixel({0, index}).toPoint();
    Hand(editor(name)).pull(from, {0, -up});
    return from - QPointF(0, up);
  }
  void drag_point(int index = 10, double up = 40, const QString& name = "Path") const {
    Hand(editor(name)).release(pull_point(index, up, name));
  }
  /// Starts a run, and waits until it has improved on its start. It cannot race to its end, since it waits for the
  /// window.
  void train_a_while() const {
    enter("Effort", "4");
    const Preset before = document.preset();
    press("Train");
    AWAIT(document.preset() != before);
    QCOMPARE(session.trainer.state(), studio::Trainer::State::Running);
  }
  void undo() const { hand.key(Qt::Key_Z, Qt::ControlModifier); }

  using Reply = std::function<void(QDialog&)>;

  /// Gives a command that opens modal dialogs, and answers them in turn. One that a reply leaves open is cancelled.
  void answer(const std::function<void()>& command, const std::vector<Reply>& replies) {
    QTimer poll;
    QSet<const QDialog*> met;
    std::size_t answered = 0;
    const auto reply = [&](QDialog* dialog, std::size_t number) {
      if (number < replies.size() && show_active(*dialog)) replies[number](*dialog);
      if (dialog->isVisible()) dialog->reject();
      met.remove(dialog);
    };
    QObject::connect(&poll, &QTimer::timeout, [&] {
      auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
      if (!dialog || met.contains(dialog)) return;
      met.insert(dialog);
      // Not from here, since a reply may open a further dialog, and a timer does not fire within its own slot.
      QMetaObject::invokeMethod(
          &poll, [&reply, dialog, number = answered++] { reply(dialog, number); }, Qt::QueuedConnection);
    });
    poll.start(10);
    command();
    AWAIT(answered >= replies.size() && met.empty());
    QCOMPARE(answered, replies.size());
    if (window.isVisible()) QVERIFY(show_active(window));
  }
  static Reply pressing(const QString& caption) {
    return [caption](QDialog& dialog) {
      for (QAbstractButton* button : dialog.findChildren<QAbstractButton*>()) {
        if (button->isVisible() && button->text().remove('&').contains(caption)) return Hand(*button).click();
      }
      QFAIL(qPrintable("No button says " + caption));
    };
  }
  void answer_button(const std::function<void()>& command, const QString& caption) {
    answer(command, {pressing(caption)});
  }
  static Reply naming(const std::filesystem::path& file) {
    return [file](QDialog& dialog) {
      auto* field = dialog.findChild<QLineEdit*>("fileNameEdit");
      field->setText(studio::from_path(file));
      QTest::keyClick(field, Qt::Key_Return);
    };
  }
  void answer_file(const std::function<void()>& command, const std::filesystem::path& file) {
    answer(command, {naming(file)});
  }
  [[nodiscard]] std::function<void()> shortcut(Qt::Key key, Qt::KeyboardModifiers keys = Qt::ControlModifier) const {
    return [this, key, keys] { hand.key(key, keys); };
  }
  [[nodiscard]] std::function<void()> menu_entry(const QString& text) const {
    for (QAction* action : window.findChildren<QAction*>()) {
      if (action->text().remove('&') == text) return [action] { action->trigger(); };
    }
    qFatal("No menu has %s.", qPrintable(text));
  }
};

}  // namespace flowcurve::test
