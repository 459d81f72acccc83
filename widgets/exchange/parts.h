#pragma once

#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QString>
#include <functional>

// What the exchange dialogs have in common.
namespace flowcurve::studio {

/// A widget that tests and assistive tools can find by name.
template <class Widget, class... Arguments>
Widget* named(const QString& name, const Arguments&... arguments) {
  auto* widget = new Widget(arguments...);
  widget->setObjectName(name);
  return widget;
}

/// A button that Enter does not press.
QPushButton* side_button(const QString& name, const QString& text = {});

/// Calls `changed` when any check box, combo box or spin box inside `parent` takes another value.
void on_any_change(QWidget* parent, const std::function<void()>& changed);

/// A `text_label` whose text can be copied.
QLabel* selectable_label(const QString& name, const QString& text = {});

/// A fixed-width text box that Tab leaves.
QPlainTextEdit* code_box(const QString& name);

/// Shows a fault in a colour that stands out, or anything else in the usual one.
void show_status(QLabel* label, const QString& text, bool fault);

}  // namespace flowcurve::studio
