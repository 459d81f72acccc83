// A Qt plugin through which a test works the real studio program. Each line of standard input holds a control's name,
// a tab and keys to press there; either may be empty. Each is answered by a line of JSON with what is then on screen.
#include <QFile>
#include <QGenericPlugin>
#include <QJsonDocument>
#include <QJsonObject>
#include <QMainWindow>
#include <QSocketNotifier>
#include <iostream>

#include "tests/support/hand.h"

class RemoteHand : public QGenericPlugin {
  Q_OBJECT
  Q_PLUGIN_METADATA(IID QGenericPluginFactoryInterface_iid FILE "remote_hand.json")

 public:
  QObject* create(const QString& /*key*/, const QString& /*specification*/) override {
    auto* input = new QFile;
    input->open(0, QIODevice::ReadOnly | QIODevice::Unbuffered);
    auto* notifier = new QSocketNotifier(0, QSocketNotifier::Read, input);
    connect(notifier, &QSocketNotifier::activated, input, [=] {
      notifier->setEnabled(false);
      const QStringList order = QString(input->readLine().chopped(1)).split('\t');
      for (QWidget* window : QApplication::topLevelWidgets()) {
        if (qobject_cast<QMainWindow*>(window)) obey(*window, order.value(0), order.value(1));
      }
      notifier->setEnabled(true);
    });
    return input;
  }

 private:
  static void obey(QWidget& window, const QString& name, const QString& keys) {
    if (!window.isActiveWindow() && !flowcurve::test::show_active(window)) qFatal("The window did not come up.");
    const auto controls = [&] { return window.findChildren<QWidget*>(); };
    for (QWidget* control : controls()) {
      if (!name.isEmpty() && control->accessibleName() == name) control->setFocus();
    }
    QTest::keySequence(window.windowHandle(), QKeySequence(keys));
    QJsonObject screen{{"title", window.windowTitle()}, {"modified", window.isWindowModified()}};
    for (const QWidget* control : controls()) {
      if (control->isVisible() && control->isEnabled())
        screen[control->accessibleName()] = control->property("text").toString();
    }
    std::cout << QJsonDocument(screen).toJson(QJsonDocument::Compact).toStdString() << '\n' << std::flush;
  }
};

#include "remote_hand.moc"
