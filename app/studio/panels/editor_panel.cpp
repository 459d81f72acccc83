#include "app/studio/panels/editor_panel.h"

#include <QSlider>

namespace flowcurve::studio {

EditorPanel::EditorPanel(Session& session, const QString& title, const QString& edit_name)
    : Panel(session), editor_(new PointEditor(title)) {
  Document& document = session.document;
  editor_->setStatusTip(
      tr("Drag a point. Shift is fine, Ctrl snaps, the wheel sizes the reach while you hold it, and Esc cancels."));
  connect(editor_, &PointEditor::grabbed, this, [this] {
    session_.trainer.pause();
    start_ = schedule();
  });
  connect(editor_, &PointEditor::moved, this, [this](int series, const std::vector<double>& values) {
    Schedule moved = start_;
    apply(moved, series, values);
    session_.document.draft(moved);
  });
  connect(editor_, &PointEditor::released, this, [&document, edit_name] { document.commit_draft(edit_name); });
  connect(editor_, &PointEditor::abandoned, &document, &Document::discard_draft);
  connect(editor_, &PointEditor::entered, this, [this, edit_name](int series, const std::vector<double>& values) {
    session_.document.edit(edit_name, [&](Schedule& edited) { apply(edited, series, values); });
  });
  connect(editor_, &PointEditor::refused, this, [this](const QString& why) { session_.complain(why); });
  follow(document, &Document::changed);
  follow(session.pinboard, &Pinboard::pins_changed);
}

void EditorPanel::add_value_field(QToolBar* bar, const QString& name, const QString& tip) {
  auto* field = described(number_box<QDoubleSpinBox>(0.0, 1.0), name, tip);
  field->setDecimals(4);
  field->setSingleStep(PointEditor::kNudge);
  field->setButtonSymbols(QAbstractSpinBox::NoButtons);
  field->setFixedWidth(field->fontMetrics().horizontalAdvance("0.0000") + 20);
  const QList<QAction*> shown = add_labelled(bar, field);
  connect(field, &QDoubleSpinBox::valueChanged, editor_, &PointEditor::enter_value);
  connect(editor_, &PointEditor::active_changed, field, [this, field, shown] {
    const auto active = editor_->active();
    shown.back()->setEnabled(active.has_value());
    if (const QString blank = active ? "" : "–"; blank != field->specialValueText()) field->setSpecialValueText(blank);
    show_number(field, active ? editor_->value(*active) : 0.0);
  });
}

void EditorPanel::add_reach_slider(QToolBar* bar) {
  auto* slider = described(
      new QSlider(Qt::Horizontal), tr("Reach"),
      tr("How far a drag carries the neighbouring points along. One point of many barely moves the curve alone."));
  slider->setRange(0, 100);
  slider->setValue(qRound(100 * editor_->reach()));
  slider->setFixedWidth(4 * fontMetrics().height());
  add_labelled(bar, slider);
  connect(slider, &QSlider::valueChanged, editor_, [this](int percent) { editor_->set_reach(percent / 100.0); });
  connect(editor_, &PointEditor::reach_changed, slider,
          [slider](double reach) { show_number(slider, qRound(100 * reach)); });
}

}  // namespace flowcurve::studio
