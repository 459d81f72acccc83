#include "widgets/plots/heat_map.h"

#include <qcustomplot.h>

#include "widgets/theme.h"

namespace flowcurve::studio {
namespace {

constexpr int kMostTicks = 10;

/// Names the first and the last index, and numbers those between.
void set_ticks(QCPAxis& axis, int last, const QString& first_name, const QString& last_name, int first_number) {
  const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
  const int stride = last / kMostTicks + 1;
  for (int i = stride; i + stride <= last; i += stride) ticker->addTick(i, QString::number(i + first_number));
  ticker->addTick(0, first_name);
  ticker->addTick(last, last_name);
  axis.setTicker(ticker);
  axis.grid()->setVisible(false);
}

}  // namespace

HeatMap::HeatMap(const QString& title, QWidget* parent)
    : Plot(title, parent), map_(new QCPColorMap(canvas().xAxis, canvas().yAxis)), scale_(new QCPColorScale(&canvas())) {
  canvas().plotLayout()->addElement(1, 1, scale_);
  canvas().plotLayout()->setColumnSpacing(0);
  auto* margins = new QCPMarginGroup(&canvas());
  canvas().axisRect()->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
  scale_->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
  scale_->setBarWidth(8);
  scale_->axis()->setPadding(4);
  map_->setColorScale(scale_);
  map_->setInterpolate(false);
  canvas().yAxis->setRangeReversed(true);
}

void HeatMap::show_weights(const std::vector<Row>& weights) {
  weights_ = weights;
  if (weights.empty()) return;
  const int last = static_cast<int>(weights.size()) - 1;
  const std::pair span(-0.3, last + 0.3);
  set_axes({tr("weight on the noise and on each estimate"), span}, {tr("input of call"), span});
  set_ticks(*canvas().xAxis, last, tr("noise"), QString::number(last), 0);
  set_ticks(*canvas().yAxis, last, "1", tr("out"), 1);

  QCPColorMapData& data = *map_->data();
  data.setSize(last + 1, last + 1);
  data.setRange(QCPRange(0, last), QCPRange(0, last));
  data.fill(0);
  data.fillAlpha(0);
  double largest = 1e-3;
  for (int row = 0; row <= last; ++row) {
    for (int column = 0; column <= row; ++column) {
      data.setCell(column, row, weights[row][column]);
      data.setAlpha(column, row, 255);
      largest = std::max(largest, std::abs(weights[row][column]));
    }
  }
  QCPColorGradient gradient;
  gradient.setColorStops({{0, colours::kAlpha}, {0.5, palette().color(QPalette::Midlight)}, {1, colours::kSigma}});
  map_->setGradient(gradient);
  map_->setDataRange({-largest, largest});
  for (QCPAxis* edge : scale_->axis()->axisRect()->axes()) {
    edge->setBasePen(Qt::NoPen);
    edge->setTickPen(Qt::NoPen);
    edge->setSubTicks(false);
  }
  scale_->axis()->setTickLabelColor(canvas().xAxis->tickLabelColor());
  scale_->axis()->setTickLabelFont(canvas().xAxis->tickLabelFont());
  redraw();
}

void HeatMap::draw_over(QPainter& painter) {
  const QPointF cell = to_pixel({1, 1}) - to_pixel({0, 0});
  painter.setFont(canvas().xAxis->tickLabelFont());
  const QSize needed = painter.fontMetrics().size(0, "-0.00");
  if (cell.x() < needed.width() || cell.y() < needed.height()) return;
  painter.setPen(palette().color(QPalette::Text));
  for (int row = 0; row < std::ssize(weights_); ++row) {
    for (int column = 0; column <= row; ++column) {
      painter.drawText(QRectF(to_pixel({column - 0.5, row - 0.5}), to_pixel({column + 0.5, row + 0.5})),
                       Qt::AlignCenter, QString::number(std::round(100 * weights_[row][column]) / 100 + 0.0, 'f', 2));
    }
  }
}

void HeatMap::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) show_weights(std::vector(weights_));
}

}  // namespace flowcurve::studio
