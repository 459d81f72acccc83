#pragma once

#include <QFormLayout>

#include "app/studio/panels/panel.h"

namespace flowcurve::studio {

/// A panel of settings under headings.
class FormPanel : public Panel {
 public:
  explicit FormPanel(Session& session) : Panel(session), form_(new QFormLayout) {
    form_->setVerticalSpacing(5);
    column_->addLayout(form_);
  }

 protected:
  void add_heading(const QString& heading, const QString& tip = {}) {
    QLabel* label = text_label("heading", heading);
    if (!tip.isEmpty()) label->setToolTip(plain_tip(tip));
    form_->addRow(label);
  }

  template <class Widget>
  Widget* add_row(Widget* control, const QString& name, const QString& tip) {
    QLabel* label = text_label("quiet", name);
    label->setWordWrap(false);
    label->setToolTip(plain_tip(tip));
    label->setBuddy(control);
    // One width in all forms, so that their fields line up.
    label->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Calls (NFE)")) + 2);
    form_->addRow(label, described(control, name, tip));
    return control;
  }

  QFormLayout* form_;
};

}  // namespace flowcurve::studio
