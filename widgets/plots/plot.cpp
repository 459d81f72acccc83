// What a Plot shows, and how it looks.
#include "widgets/plots/plot.h"

#include <qcustomplot.h>

#include "widgets/theme.h"

namespace flowcurve::studio {
namespace {

QCPScatterStyle scatter_of(const Line& line, const QColor& ground) {
  switch (line.mark) {
    case Line::Mark::Dot:
      return {QCPScatterStyle::ssCircle, QPen(ground, 1), line.colour, 7};
    case Line::Mark::Ring:
      return {QCPScatterStyle::ssCircle, QPen(line.colour, 1.5), ground, 6};
    case Line::Mark::Diamond:
      return {QCPScatterStyle::ssDiamond, QPen(ground, 1), line.colour, 10};
    case Line::Mark::None:
      break;
  }
  return {};
}

/// Ticks at 1, 2 and 5 of each decade where the axis spans few, since a decade alone may give it none.
class RoundLogTicker : public QCPAxisTickerLog {
  QVector<double> createTickVector(double step, const QCPRange& range) override {
    if (!(range.lower > 0 && range.upper < 200 * range.lower)) return QCPAxisTickerLog::createTickVector(step, range);
    const double lowest = std::pow(10, std::floor(std::log10(range.lower)));
    QVector<double> ticks;
    for (const int decade : {1, 10, 100, 1000}) ticks << lowest * decade << 2 * lowest * decade << 5 * lowest * decade;
    return ticks;
  }
};

void configure(QCPAxis& target, const Axis& axis) {
  target.setLabel(axis.label);
  target.setVisible(!axis.hidden);
  target.grid()->setVisible(!axis.hidden);
  target.setScaleType(axis.logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
  QSharedPointer<QCPAxisTicker> ticker(new QCPAxisTicker);
  if (axis.logarithmic) {
    ticker.reset(new RoundLogTicker);
  } else if (axis.whole) {
    const auto whole = QSharedPointer<QCPAxisTickerFixed>::create();
    whole->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
    ticker = whole;
  }
  target.setTicker(ticker);
  target.setNumberPrecision(axis.logarithmic ? 2 : 5);
}

void fit_axis(QCPAxis& target, const Axis& axis) {
  if (axis.range) {
    target.setRange(axis.range->first, axis.range->second);
  } else {
    target.setRange(axis.logarithmic ? QCPRange(1, 2) : QCPRange(0, 1));
    target.rescale(true);
    // A logarithmic axis needs two ticks to be read.
    const double ratio = target.range().upper / target.range().lower;
    if (axis.logarithmic && ratio < 5)
      target.setRange(target.range().lower / std::sqrt(5 / ratio), target.range().upper * std::sqrt(5 / ratio));
  }
  target.scaleRange(axis.range ? 1.07 : 1.14);
}

}  // namespace

/// A layer of the plot rather than a widget above it, so that exports have it too.
class Plot::Overlay : public QCPLayerable {
 public:
  explicit Overlay(Plot& plot) : QCPLayerable(plot.canvas_, "legend"), plot_(plot) {}

 private:
  void applyDefaultAntialiasingHint(QCPPainter* painter) const override {
    painter->setRenderHint(QPainter::Antialiasing);
  }

  void draw(QCPPainter* painter) override {
    const QPalette& palette = plot_.palette();
    const QRect whole = plot_.canvas_->viewport();
    painter->setFont(plot_.font());
    if (plot_.lines_.empty() && !plot_.placeholder_.isEmpty()) {
      painter->fillRect(whole, palette.base());
      painter->setPen(palette.color(QPalette::Dark));
      painter->drawText(whole.adjusted(24, 8, -24, -8), Qt::AlignCenter | Qt::TextWordWrap, plot_.placeholder_);
    }
    // Exports are drawn without caching.
    if (!painter->modes().testFlag(QCPPainter::pmNoCaching)) draw_focus(*painter, plot_);
    painter->setClipRect(plot_.area());
    plot_.draw_over(*painter);
  }

  Plot& plot_;
};

Plot::Plot(const QString& title, QWidget* parent) : QWidget(parent), canvas_(new QCustomPlot(this)) {
  setAccessibleName(title);
  setFocusPolicy(Qt::WheelFocus);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  canvas_->setAttribute(Qt::WA_TransparentForMouseEvents);
  canvas_->setFocusPolicy(Qt::NoFocus);
  canvas_->setAutoAddPlottableToLegend(false);
  canvas_->setPlottingHints(QCP::phCacheLabels | QCP::phImmediateRefresh);
  canvas_->layer("overlay")->setMode(QCPLayer::lmLogical);
  canvas_->axisRect()->setMinimumSize(10, 10);
  canvas_->axisRect()->setMinimumMargins({8, 4, 10, 4});

  auto* header = new QCPLayoutGrid;
  canvas_->plotLayout()->insertRow(0);
  canvas_->plotLayout()->addElement(0, 0, header);
  canvas_->plotLayout()->setRowStretchFactor(0, 0.001);
  canvas_->plotLayout()->setRowSpacing(0);
  header->addElement(0, 0, new QCPLayoutElement(canvas_));
  header->addElement(0, 1, canvas_->legend);
  header->setColumnStretchFactor(1, 0.001);
  canvas_->legend->setVisible(true);
  canvas_->legend->setBorderPen(Qt::NoPen);
  canvas_->legend->setBrush(Qt::NoBrush);
  canvas_->legend->setIconSize(16, 12);
  canvas_->legend->setIconTextPadding(4);
  canvas_->legend->setMargins({4, 5, 8, 0});
  canvas_->legend->setRowSpacing(0);
  new Overlay(*this);
  connect(canvas_, &QCustomPlot::afterReplot, this, &Plot::drawn);
  restyle();
}

void Plot::restyle() {
  const QColor quiet = palette().color(QPalette::Dark);
  QFont small = font();
  small.setPointSizeF(small.pointSizeF() * 0.9);
  canvas_->setBackground(palette().base());
  canvas_->legend->setFont(small);
  canvas_->legend->setTextColor(palette().color(QPalette::Text));
  for (QCPAxis* axis : {canvas_->xAxis, canvas_->yAxis}) {
    axis->setBasePen(Qt::NoPen);
    axis->setTickPen(Qt::NoPen);
    axis->setSubTicks(false);
    axis->setTickLabelColor(quiet);
    axis->setLabelColor(quiet);
    axis->setTickLabelFont(small);
    axis->setLabelFont(small);
    axis->setTickLabelPadding(3);
    axis->setLabelPadding(2);
    axis->setPadding(5);
    axis->grid()->setPen(QPen(palette().color(QPalette::Midlight), 0));
    axis->grid()->setZeroLinePen(QPen(palette().color(QPalette::Mid), 0));
  }
  legend_.clear();
  show_lines(lines_);
}

void Plot::set_axes(const Axis& x, const Axis& y) {
  if (x == x_ && y == y_) return;
  configure(*canvas_->xAxis, x_ = x);
  configure(*canvas_->yAxis, y_ = y);
  fit();
}

void Plot::set_placeholder(const QString& text) {
  placeholder_ = text;
  redraw();
}

void Plot::show_lines(std::vector<Line> lines) {
  lines_ = std::move(lines);
  while (canvas_->graphCount() > std::ssize(lines_)) canvas_->removeGraph(canvas_->graphCount() - 1);
  QStringList names;
  for (int i = 0; const Line& line : lines_) {
    QCPGraph* graph = i < canvas_->graphCount() ? canvas_->graph(i) : canvas_->addGraph();
    QList<QCPGraphData> data;
    for (const QPointF point : line.points) data.append({point.x(), point.y()});
    graph->data()->set(data);
    graph->setName(fontMetrics().elidedText(line.name, Qt::ElideRight, 150));
    graph->setPen(QPen(line.colour, line.width, line.style, Qt::FlatCap));
    graph->setBrush(line.filled ? QBrush(faded(line.colour, 0.15)) : Qt::NoBrush);
    graph->setScatterStyle(scatter_of(line, palette().color(QPalette::Base)));
    names.append(line.name);
    ++i;
  }
  if (std::exchange(legend_, names) != names) arrange_legend();
  if (fitted_) fit_axes();
  redraw();
}

void Plot::arrange_legend() {
  QCPLegend& legend = *canvas_->legend;
  legend.clearItems();
  for (int i = 0; i < canvas_->graphCount(); ++i) {
    if (!canvas_->graph(i)->name().isEmpty()) canvas_->graph(i)->addToLegend();
  }
  for (int columns = legend.itemCount(); columns > 0; --columns) {
    legend.setWrap(columns);
    legend.setFillOrder(QCPLegend::foColumnsFirst);
    if (legend.minimumOuterSizeHint().width() < width() - 8) break;
  }
}

void Plot::fit_axes() {
  fit_axis(*canvas_->xAxis, x_);
  fit_axis(*canvas_->yAxis, y_);
}

void Plot::fit() {
  fitted_ = true;
  fit_axes();
  redraw();
}

void Plot::redraw() {
  if (isVisible()) canvas_->replot(QCustomPlot::rpQueuedReplot);
}

QRectF Plot::area() const { return canvas_->axisRect()->rect(); }

QPointF Plot::to_pixel(QPointF value) const {
  return {canvas_->xAxis->coordToPixel(value.x()), canvas_->yAxis->coordToPixel(value.y())};
}

QPointF Plot::to_value(QPointF pixel) const {
  return {canvas_->xAxis->pixelToCoord(pixel.x()), canvas_->yAxis->pixelToCoord(pixel.y())};
}

bool Plot::event(QEvent* event) {
  const QEvent::Type type = event->type();
  if (type == QEvent::PaletteChange || type == QEvent::FontChange) restyle();
  if (type == QEvent::FocusIn || type == QEvent::FocusOut) redraw();
  if (type == QEvent::Resize) {
    canvas_->setGeometry(rect());
    arrange_legend();
  }
  if (type == QEvent::Show || type == QEvent::Resize) {
    canvas_->setBufferDevicePixelRatio(devicePixelRatioF());
    canvas_->replot();
  }
  return QWidget::event(event);
}

}  // namespace flowcurve::studio
