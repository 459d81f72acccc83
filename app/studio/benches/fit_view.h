#pragma once

#include "core/exchange/chart.h"
#include "widgets/forms/sheet_view.h"
#include "widgets/plots/plot.h"

namespace flowcurve::studio {

/// What there is to see of a network in training.
class FitView : public QWidget {
 public:
  FitView();

  void clear();
  void show_samples(const QImage& sheet) { samples_->show_sheet(sheet); }
  void show_quality(const Chart& chart);
  void show_account(const Chart& chart);

 private:
  SheetView* samples_;
  Plot* quality_;
  Plot* account_;
};

}  // namespace flowcurve::studio
