#pragma once

#include <QElapsedTimer>
#include <QTimer>
#include <QWidget>

class QLabel;
class QProgressBar;

namespace flowcurve::studio {

/// Long work in the status bar: its name, its progress, the time left and a way to cancel it.
class Activity : public QWidget {
  Q_OBJECT

 public:
  explicit Activity(QWidget* parent = nullptr);

  /// Shows only if the work lasts, so that quick work does not flicker.
  void begin(const QString& title);
  void advance(double fraction);
  /// Time spent paused does not count toward the estimate.
  void set_paused(bool paused);
  void end();

 signals:
  void cancelled();

 private:
  QString title_;
  QLabel* text_;
  QProgressBar* bar_;
  QTimer delay_;
  QElapsedTimer clock_;
  double earlier_seconds_ = 0;
  bool paused_ = false;
};

}  // namespace flowcurve::studio
