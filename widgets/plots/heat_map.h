#pragma once

#include "core/schedule/plan.h"
#include "widgets/plots/plot.h"

class QCPColorMap;
class QCPColorScale;

namespace flowcurve::studio {

/// A plan's triangle of weights: a row for each state, and a column for the noise and each estimate.
class HeatMap : public Plot {
  Q_OBJECT

 public:
  explicit HeatMap(const QString& title, QWidget* parent = nullptr);

  void show_weights(const std::vector<Row>& weights);
  [[nodiscard]] const std::vector<Row>& weights() const { return weights_; }

 protected:
  void draw_over(QPainter& painter) override;
  void changeEvent(QEvent* event) override;

 private:
  std::vector<Row> weights_;
  QCPColorMap* map_;
  QCPColorScale* scale_;
};

}  // namespace flowcurve::studio
