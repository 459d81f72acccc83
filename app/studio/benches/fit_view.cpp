#include "app/studio/benches/fit_view.h"

#include "app/studio/panels/panel.h"

namespace flowcurve::studio {
namespace {

void show_chart(Plot& plot, const Chart& chart, Axis x = {}) {
  constexpr std::array kColours{colours::kAlpha, colours::kSigma, colours::kRefined};
  std::vector<Line> lines;
  for (const Chart::Series& series : chart.series) {
    Line line{.name = QString::fromStdString(series.name),
              .colour = kColours[lines.size() % kColours.size()],
              .mark = series.dots ? Line::Mark::Dot : Line::Mark::None};
    for (const auto [across, up] : series.points) line.points.append({across, up});
    lines.push_back(line);
  }
  x.label = QString::fromStdString(chart.x_label);
  x.whole = chart.whole;
  plot.set_axes(x, {.label = QString::fromStdString(chart.y_label), .logarithmic = chart.logarithmic});
  plot.show_lines(std::move(lines));
}

}  // namespace

FitView::FitView()
    : samples_(new SheetView(tr("Choose the data and a file to save to, then press Start.\nThe same noise is sampled "
                                "again as the network learns."))),
      quality_(new Plot(tr("Quality"))),
      account_(new Plot(tr("Error account"))) {
  samples_->setAccessibleName(tr("Live samples"));
  quality_->set_placeholder(tr("How far the samples are from the data, at a low and a high NFE."));
  account_->set_placeholder(tr("When the run is complete: the size of each step against how fast the field changes."));
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->addWidget(text_label("heading", tr("Samples")), 0, 0);
  grid->addWidget(samples_, 1, 0, 3, 1);
  grid->addWidget(text_label("heading", tr("Quality")), 0, 1);
  grid->addWidget(quality_, 1, 1);
  grid->addWidget(text_label("heading", tr("Euler's error at the low NFE")), 2, 1);
  grid->addWidget(account_, 3, 1);
  for (const int row : {1, 3}) grid->setRowStretch(row, 1);
  for (const int column : {0, 1}) grid->setColumnStretch(column, 1);
}

void FitView::clear() {
  show_samples({});
  show_quality({});
  show_account({});
}

void FitView::show_quality(const Chart& chart) { show_chart(*quality_, chart); }
void FitView::show_account(const Chart& chart) { show_chart(*account_, chart, {.range = std::pair(0.0, 1.0)}); }

}  // namespace flowcurve::studio
