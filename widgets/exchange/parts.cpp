#include "widgets/exchange/parts.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFontDatabase>
#include <QSpinBox>

#include "widgets/forms/fields.h"

namespace flowcurve::studio {

QPushButton* side_button(const QString& name, const QString& text) {
  auto* button = named<QPushButton>(name, text);
  button->setAutoDefault(false);
  return button;
}

void on_any_change(QWidget* parent, const std::function<void()>& changed) {
  for (auto* box : parent->findChildren<QCheckBox*>()) QObject::connect(box, &QCheckBox::toggled, parent, changed);
  for (auto* box : parent->findChildren<QComboBox*>())
    QObject::connect(box, &QComboBox::currentIndexChanged, parent, changed);
  for (auto* box : parent->findChildren<QSpinBox*>()) QObject::connect(box, &QSpinBox::valueChanged, parent, changed);
  for (auto* box : parent->findChildren<QDoubleSpinBox*>())
    QObject::connect(box, &QDoubleSpinBox::valueChanged, parent, changed);
}

QLabel* selectable_label(const QString& name, const QString& text) {
  QLabel* label = text_label(name, text);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

QPlainTextEdit* code_box(const QString& name) {
  auto* box = named<QPlainTextEdit>(name);
  box->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  box->setTabChangesFocus(true);
  return box;
}

void show_status(QLabel* label, const QString& text, bool fault) {
  QPalette palette;
  const bool dark = palette.color(QPalette::Window).lightness() < 128;
  if (fault) palette.setColor(QPalette::WindowText, dark ? QColor(0xff8a80) : QColor(0xb3261e));
  label->setPalette(palette);
  label->setText(text);
}

}  // namespace flowcurve::studio
