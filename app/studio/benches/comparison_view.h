#pragma once

#include <QComboBox>
#include <QTableWidget>

#include "core/evaluation/comparison.h"
#include "widgets/plots/plot.h"

namespace flowcurve::studio {

/// A comparison's table under one measure, and below it a plot of the chosen cell's solver.
class ComparisonView : public QWidget {
  Q_OBJECT

 public:
  ComparisonView();

  void show_comparison(Comparison comparison);

 signals:
  /// The user wants the schedule of a cell that is done.
  void opened(const std::filesystem::path& preset);

 private:
  [[nodiscard]] const Cell& cell(int row, int column) const;
  void list();
  void plot();

  Comparison shown_;
  QComboBox* measure_;
  QTableWidget* table_;
  Plot* plot_;
};

}  // namespace flowcurve::studio
