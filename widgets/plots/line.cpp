#include "widgets/plots/line.h"

#include <QPainter>
#include <cmath>

#include "widgets/theme.h"

namespace flowcurve::studio {

QList<QPointF> traced(const std::function<double(double)>& function, int steps) {
  QList<QPointF> points;
  for (int i = 0; i <= steps; ++i) {
    const double x = static_cast<double>(i) / steps;
    if (const double y = function(x); std::isfinite(y)) points.append({x, y});
  }
  return points;
}

void draw_lines(QPainter& painter, const QRectF& area, const std::vector<Line>& lines, double boldness) {
  const QTransform to_area(area.width(), 0, 0, -area.height(), area.left(), area.bottom());
  for (const Line& line : lines) {
    const QPolygonF points = to_area.map(QPolygonF(line.points));
    painter.setPen(Qt::NoPen);
    painter.setBrush(faded(line.colour, 0.2));
    if (line.filled) painter.drawPolygon(QPolygonF(points) << area.bottomRight() << area.bottomLeft());
    painter.setBrush(line.colour);
    for (const QPointF point : line.mark == Line::Mark::None ? QPolygonF() : points)
      painter.drawEllipse(point, 2.2 * boldness, 2.2 * boldness);
    painter.setPen(QPen(line.colour, line.width * boldness, line.style, Qt::RoundCap));
    painter.drawPolyline(points);
  }
}

}  // namespace flowcurve::studio
