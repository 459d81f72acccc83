// What the mouse and the keys do in a PointEditor.
#include <QKeyEvent>
#include <QMouseEvent>
#include <QWheelEvent>

#include "core/schedule/bezier.h"
#include "widgets/plots/point_editor.h"

namespace flowcurve::studio {
namespace {

/// A hand that clicks moves this many pixels without meaning to.
constexpr double kClickSlack = 3;
constexpr double kReachStep = 0.03;
constexpr Qt::KeyboardModifiers kAdding = Qt::ShiftModifier | Qt::ControlModifier;

}  // namespace

void PointEditor::mousePressEvent(QMouseEvent* event) {
  if (grab_) return let_go(grab_->by_key);
  if (event->button() != Qt::LeftButton) return Plot::mousePressEvent(event);
  if (const auto point = point_near(event->position())) {
    setCursor(Qt::ClosedHandCursor);
    take_hold(*point, event->position(), false);
  } else {
    box_ = QRectF(event->position(), QSizeF(0, 0));
  }
}

void PointEditor::mouseMoveEvent(QMouseEvent* event) {
  if (grab_) return drag_to(*event);
  if (box_) {
    box_->setBottomRight(event->position());
    return redraw();
  }
  Plot::mouseMoveEvent(event);
  const auto point = point_near(event->position());
  if (std::exchange(hovered_, point) == point) return;
  setCursor(point ? Qt::OpenHandCursor : Qt::ArrowCursor);
  redraw();
}

void PointEditor::drag_to(const QMouseEvent& event) {
  if (grab_->by_key) return;
  const Point point = grab_->point;
  const QPointF step = event.position() - grab_->mouse;
  if (!grab_->moving) {
    if (step.manhattanLength() <= kClickSlack) return;
    grab_->moving = true;
    hint_.clear();
    choose(point, active_ && active_->series == point.series && chosen_.contains(point.index));
  }
  grab_->mouse = event.position();
  grab_->travel += step * (event.modifiers() & Qt::ShiftModifier ? kFine : 1);
  grab_->distance = value_at(grab_->origin + grab_->travel) - value_at(grab_->origin);
  if (event.modifiers() & Qt::ControlModifier) {
    const double start = grab_->start[point.index];
    grab_->distance = std::round((start + grab_->distance) / kSnap) * kSnap - start;
  }
  emit moved(point.series, pulled_by(*grab_));
}

void PointEditor::mouseReleaseEvent(QMouseEvent* event) {
  Plot::mouseReleaseEvent(event);
  if (event->button() != Qt::LeftButton) return;
  const bool adding = event->modifiers() & kAdding;
  if (box_) return choose_in_box(adding);
  if (grab_ && !grab_->moving) click(grab_->point, adding);
  let_go(true);
  hovered_.reset();
  mouseMoveEvent(event);
}

void PointEditor::wheelEvent(QWheelEvent* event) {
  // The axes hold still under a hand, so the wheel is free for the reach.
  if (grab_ || event->modifiers() & Qt::ControlModifier)
    return set_reach(reach_ + kReachStep * event->angleDelta().y() / 120);
  if (!box_) Plot::wheelEvent(event);
}

void PointEditor::keyPressEvent(QKeyEvent* event) {
  const bool shift = event->modifiers() & Qt::ShiftModifier;
  const double step = event->modifiers() & Qt::ControlModifier ? kSnap : kNudge * (shift ? kFine : 1);
  switch (event->key()) {
    case Qt::Key_Escape:
      if (grab_) return let_go(false);
      box_ = QRectF();
      return choose_in_box(false);
    case Qt::Key_Up:
      return nudge(step);
    case Qt::Key_Down:
      return nudge(-step);
    case Qt::Key_BracketLeft:
      return set_reach(reach_ - kReachStep);
    case Qt::Key_BracketRight:
      return set_reach(reach_ + kReachStep);
    default:
      if (grab_) return event->ignore();
  }
  switch (event->key()) {
    case Qt::Key_Left:
      return walk(0, -1, shift);
    case Qt::Key_Right:
      return walk(0, 1, shift);
    case Qt::Key_Home:
      return walk(0, -kMaxDegree * 2, false);
    case Qt::Key_End:
      return walk(0, kMaxDegree * 2, false);
    case Qt::Key_PageUp:
    case Qt::Key_PageDown:
      return walk(1, 0, false);
    default:
      break;
  }
  if (event->matches(QKeySequence::SelectAll) && !series_.empty()) {
    const int series = active_ ? active_->series : 0;
    for (int index = 1; index + 1 < count(series); ++index) choose({series, index}, true);
  } else if (event->matches(QKeySequence::Copy) && !track_) {
    copy();
  } else if (event->matches(QKeySequence::Paste) && !track_) {
    paste();
  } else {
    Plot::keyPressEvent(event);
  }
}

void PointEditor::keyReleaseEvent(QKeyEvent* event) {
  // A key that is held down is one gesture.
  const bool arrow = event->key() == Qt::Key_Up || event->key() == Qt::Key_Down;
  if (arrow && !event->isAutoRepeat() && grab_ && grab_->by_key) return let_go(true);
  event->ignore();
}

void PointEditor::focusOutEvent(QFocusEvent* /*event*/) { let_go(true); }

void PointEditor::leaveEvent(QEvent* /*event*/) {
  if (std::exchange(hovered_, std::nullopt)) redraw();
}

}  // namespace flowcurve::studio
