#pragma once

#include <QBoxLayout>
#include <QToolBar>

#include "app/studio/panels/panels.h"
#include "app/studio/session/session.h"
#include "widgets/forms/fields.h"

namespace flowcurve::studio {

/// A widget that keeps up with the session only while it can be seen, so that hidden tabs cost a drag nothing.
class Panel : public QWidget {
 public:
  explicit Panel(Session& session) : session_(session), column_(new QVBoxLayout(this)) {
    column_->setContentsMargins({});
    column_->setSpacing(2);
  }

 protected:
  virtual void refresh() = 0;

  template <class Sender, class Signal>
  void follow(const Sender& sender, Signal signal) {
    connect(&sender, signal, this, [this] {
      if (isVisible()) refresh();
    });
  }

  void showEvent(QShowEvent* /*event*/) override { refresh(); }

  /// A row of controls, whose end folds into a menu when the panel is narrow.
  QToolBar* add_bar() {
    auto* bar = new QToolBar;
    bar->setIconSize({16, 16});
    bar->setFixedHeight(2 * fontMetrics().height() + 2);
    column_->addWidget(bar);
    return bar;
  }

  [[nodiscard]] const Schedule& schedule() const { return session_.document.schedule(); }
  [[nodiscard]] const Source& source() const { return session_.document.source(); }

  Session& session_;
  QVBoxLayout* column_;
};

}  // namespace flowcurve::studio
