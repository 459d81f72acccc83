#pragma once

#include <QComboBox>
#include <QLabel>
#include <QToolBar>

#include "widgets/theme.h"

// Stock controls, set up as all panels and dialogs have them.
namespace flowcurve::studio {

/// Gives a control the name that a screen reader says, and a tooltip that explains it.
template <class Widget>
Widget* described(Widget* widget, const QString& name, const QString& tip) {
  widget->setAccessibleName(name);
  widget->setToolTip(plain_tip(tip));
  return widget;
}

/// Wraps, and never reads its text as markup. The style sheet goes by `name`.
inline QLabel* text_label(const QString& name, const QString& text = {}) {
  auto* label = new QLabel(text);
  label->setObjectName(name);
  label->setTextFormat(Qt::PlainText);
  label->setWordWrap(true);
  return label;
}

/// One that does not widen its panel to fit its longest entry.
inline QComboBox* choice_box(const QStringList& entries, int letters = 8) {
  auto* box = new QComboBox;
  box->addItems(entries);
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  box->setMinimumContentsLength(letters);
  return box;
}

/// One that reports a typed number only once it is whole.
template <class Box, class Number>
Box* number_box(Number lowest, Number highest) {
  auto* box = new Box;
  box->setRange(lowest, highest);
  box->setKeyboardTracking(false);
  return box;
}

/// Sets a number without it counting as the user's doing, and leaves alone a field that already has it.
template <class Box, class Number>
void show_number(Box* box, Number number) {
  const QSignalBlocker quiet(box);
  if (box->value() != number) box->setValue(number);
}

/// Adds a control to a bar behind its name. The two actions show and hide them.
inline QList<QAction*> add_labelled(QToolBar* bar, QWidget* control) {
  auto* label = new QLabel(control->accessibleName());
  label->setToolTip(control->toolTip());
  label->setBuddy(control);
  return {bar->addWidget(label), bar->addWidget(control)};
}

inline void add_stretch(QToolBar* bar) {
  auto* space = new QWidget;
  space->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  bar->addWidget(space);
}

inline QAction* add_tool(QToolBar* bar, const QString& icon_name, const QString& name, const QString& tip) {
  QAction* action = bar->addAction(icon(icon_name), name);
  action->setToolTip(plain_tip(tip));
  return action;
}

}  // namespace flowcurve::studio
