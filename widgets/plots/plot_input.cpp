// What the mouse and the keys do in a Plot.
#include <qcustomplot.h>

#include "widgets/plots/plot.h"
#include "widgets/theme.h"

namespace flowcurve::studio {

void Plot::zoom(double factor, QPointF pixel) {
  const QPointF centre = to_value(pixel);
  canvas_->xAxis->scaleRange(factor, centre.x());
  canvas_->yAxis->scaleRange(factor, centre.y());
  fitted_ = false;
  redraw();
}

void Plot::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::RightButton) panning_ = event->position();
}

void Plot::mouseMoveEvent(QMouseEvent* event) {
  if (!panning_) return;
  const QPointF shift = *std::exchange(panning_, event->position()) - event->position();
  const QPointF low = to_value(to_pixel({canvas_->xAxis->range().lower, canvas_->yAxis->range().lower}) + shift);
  const QPointF high = to_value(to_pixel({canvas_->xAxis->range().upper, canvas_->yAxis->range().upper}) + shift);
  canvas_->xAxis->setRange(low.x(), high.x());
  canvas_->yAxis->setRange(low.y(), high.y());
  fitted_ = false;
  redraw();
}

void Plot::mouseReleaseEvent(QMouseEvent* /*event*/) { panning_.reset(); }

void Plot::wheelEvent(QWheelEvent* event) { zoom(std::pow(0.85, event->angleDelta().y() / 120.0), event->position()); }

void Plot::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_F) return fit();
  if (event->key() == Qt::Key_Plus || event->key() == Qt::Key_Equal) return zoom(0.8, area().center());
  if (event->key() == Qt::Key_Minus) return zoom(1.25, area().center());
  event->ignore();
}

void Plot::contextMenuEvent(QContextMenuEvent* event) {
  QMenu menu(this);
  menu.addAction(icon("fit"), tr("&Fit\tF"), this, &Plot::fit);
  menu.addAction(icon("image"), tr("&Save plot…"), this, &Plot::save_requested);
  menu.addActions(actions());
  menu.exec(event->globalPos());
}

}  // namespace flowcurve::studio
