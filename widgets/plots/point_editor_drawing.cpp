// How a PointEditor looks.
#include <QPainter>
#include <algorithm>

#include "widgets/plots/point_editor.h"
#include "widgets/theme.h"

namespace flowcurve::studio {
namespace {

constexpr double kShortestArrow = 10;
constexpr double kLongestArrow = 36;
constexpr double kTagLift = 26;

}  // namespace

void PointEditor::draw_over(QPainter& painter) {
  const std::optional<Point> focus = grab_ ? grab_->point : hovered_;
  if (focus && reach_ > 0 && !track_) draw_reach(painter, *focus);
  draw_slopes(painter);
  for (int series = 0; series < std::ssize(series_); ++series) {
    std::set<int> centres;
    if (focus && focus->series == series)
      centres =
          active_ && active_->series == series && chosen_.contains(focus->index) ? chosen_ : std::set{focus->index};
    draw_series(painter, series, weights(series, centres));
  }
  if (box_) {
    painter.setPen(QPen(palette().highlight(), 1));
    painter.setBrush(faded(palette().color(QPalette::Highlight), 0.15));
    painter.drawRect(box_->normalized());
  }
  if (focus) {
    const Handles& handles = series_[focus->series];
    const QString name = handles.name + QString(" %1   ").arg(focus->index);
    const double shown = track_ ? track_(value(*focus)) : value(*focus);
    draw_tag(painter, name + (track_ ? tr("log(α/σ) ") : QString()) + QString::number(shown, 'f', 3), pixel(*focus),
             kTagLift, handles.colour);
  } else if (!hint_.isEmpty() && !series_.empty()) {
    // A rising and a falling curve leave room between them near the left edge.
    const int last = static_cast<int>(series_.size()) - 1;
    const double between = (pixel({0, count(0) / 4}).y() + pixel({last, count(last) / 4}).y()) / 2;
    draw_tag(painter, hint_, {area().left(), between}, 0, palette().color(QPalette::Highlight));
  }
}

void PointEditor::draw_reach(QPainter& painter, Point centre) const {
  const double x = pixel(centre).x();
  const double radius = to_pixel({reach_ + 1.0 / (count(centre.series) - 1), 0}).x() - to_pixel({0, 0}).x();
  const QColor colour = series_[centre.series].colour;
  painter.fillRect(QRectF(x - radius, area().top(), 2 * radius, area().height()).toRect(), faded(colour, 0.08));
}

void PointEditor::draw_series(QPainter& painter, int series, const std::vector<double>& pull) const {
  const QColor colour = series_[series].colour;
  const QColor ground = palette().color(QPalette::Base);
  const int last = count(series) - 1;
  QPolygonF polygon;
  for (int index = 0; index <= last; ++index) polygon.append(pixel({series, index}));
  painter.setPen(QPen(faded(colour, 0.45), 0));
  if (track_) {
    for (const QPointF bead : polygon) painter.drawLine(bead, QPointF(bead.x(), area().bottom()));
  } else {
    painter.drawPolyline(polygon);
  }

  const double spacing = (to_pixel({1, 0}).x() - to_pixel({0, 0}).x()) / last;
  const double radius = std::clamp(spacing * 0.3, 1.5, 5.0);
  for (int index = 0; index <= last; ++index) {
    const Point point{series, index};
    if (index == 0 || index == last) {
      painter.fillRect(QRectF(polygon[index] - QPointF(2, 2), QSizeF(4, 4)), colour);
      continue;
    }
    const bool chosen = active_ && active_->series == series && chosen_.contains(index);
    // Two discs cost far less than one with an outline.
    painter.setPen(Qt::NoPen);
    const double outer = radius + (point == hovered_ || point == active_ ? 2 : 0.5);
    painter.setBrush(chosen ? palette().color(QPalette::Text) : colour);
    painter.drawEllipse(polygon[index], outer, outer);
    painter.setBrush(chosen ? colour : faded(ground, 1 - pull[index]));
    painter.drawEllipse(polygon[index], outer - 1.4, outer - 1.4);
  }
}

void PointEditor::draw_slopes(QPainter& painter) const {
  double steepest = 0;
  for (const Handles& handles : series_) {
    for (const double slope : handles.slopes) steepest = std::max(steepest, std::abs(slope));
  }
  painter.setPen(QPen(colours::kTeacher, 1.5));
  for (int series = 0; series < std::ssize(series_) && steepest > 0; ++series) {
    const std::vector<double>& slopes = series_[series].slopes;
    for (int index = 1; std::ssize(slopes) == count(series) && index + 1 < count(series); ++index) {
      // Slopes differ by orders of magnitude, and the gentle ones should show their direction too.
      const double strength = std::sqrt(std::abs(slopes[index]) / steepest);
      if (strength < 0.01) continue;
      const double length = std::lerp(kShortestArrow, kLongestArrow, strength);
      const double down = std::copysign(1, slopes[index]);
      const QPointF tip = pixel({series, index}) + QPointF(0, down * length);
      painter.drawLine(pixel({series, index}), tip);
      painter.drawPolyline(QPolygonF({tip + QPointF(-3, -4 * down), tip, tip + QPointF(3, -4 * down)}));
    }
  }
}

void PointEditor::draw_tag(QPainter& painter, const QString& text, QPointF near, double lift,
                           const QColor& edge) const {
  QRectF tag({0, 0}, painter.fontMetrics().size(0, text) + QSize(14, 6));
  tag.moveCenter(near - QPointF(0, lift));
  if (tag.top() < area().top()) tag.moveTop(near.y() + 12);
  tag.moveLeft(std::max(std::min(tag.left(), area().right() - tag.width() - 1), area().left() + 1));
  painter.setPen(QPen(edge, 1));
  painter.setBrush(palette().button());
  painter.drawRoundedRect(tag, 5, 5);
  painter.setPen(palette().color(QPalette::Text));
  painter.drawText(tag, Qt::AlignCenter, text);
}

}  // namespace flowcurve::studio
