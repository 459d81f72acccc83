#pragma once

#include <QApplication>

namespace flowcurve::studio {

/// Turns an exception that leaves a slot or an event handler into a signal, where Qt would end the program.
class Application : public QApplication {
  Q_OBJECT

 public:
  using QApplication::QApplication;

  bool notify(QObject* receiver, QEvent* event) override;

 signals:
  void exception_caught(const QString& message);
};

}  // namespace flowcurve::studio
