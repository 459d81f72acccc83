#pragma once

#include <QFrame>

#include "widgets/notice.h"

class QLabel;
class QPushButton;

namespace flowcurve::studio {

/// One notice in place, which stays until it is closed or replaced.
class Banner : public QFrame {
  Q_OBJECT

 public:
  explicit Banner(QWidget* parent = nullptr);

  void post(const Notice& notice);
  [[nodiscard]] const Notice& notice() const { return notice_; }

 private:
  Notice notice_;
  QLabel* text_;
  QPushButton* remedy_;
};

}  // namespace flowcurve::studio
