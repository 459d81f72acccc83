#pragma once

#include <QColor>
#include <QList>
#include <QRectF>
#include <functional>
#include <vector>

class QPainter;

namespace flowcurve::studio {

struct Line {
  enum class Mark { None, Dot, Ring, Diamond };

  QString name;  ///< For the legend; empty keeps it out.
  QList<QPointF> points;
  QColor colour;
  Qt::PenStyle style = Qt::SolidLine;
  double width = 2;
  Mark mark = Mark::None;
  bool filled = false;
};

/// A function at equal steps from 0 to 1.
QList<QPointF> traced(const std::function<double(double)>& function, int steps = 96);

/// Draws lines that lie in the unit square, with no axes and with widths times `boldness`. Any thread may call it.
void draw_lines(QPainter& painter, const QRectF& area, const std::vector<Line>& lines, double boldness);

}  // namespace flowcurve::studio
