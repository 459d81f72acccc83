#include "core/fitting/charts.h"

#include <algorithm>

#include "core/fitting/error_account.h"

namespace flowcurve {

Chart quality_chart(const FitReport& report, const QualityOptions& options) {
  Chart chart{"Quality", "training step", text("Fréchet distance (", report.features, ")")};
  chart.whole = true;
  if (report.history.points.empty()) return chart;
  chart.series = {{text("NFE ", options.low_nfe), {}, true}, {text("NFE ", options.high_nfe), {}, true}};
  std::vector<double> values;
  for (const QualityPoint& point : report.history.points) {
    chart.series[0].points.push_back({static_cast<double>(point.step), point.low});
    chart.series[1].points.push_back({static_cast<double>(point.step), point.high});
    values.insert(values.end(), {point.low, point.high});
  }
  const auto [lowest, highest] = std::ranges::minmax(values);
  chart.logarithmic = lowest > 0 && highest > 10 * lowest;
  return chart;
}

Chart account_chart(const FitReport& report, int nfe) {
  Chart chart{text("Euler's error at NFE ", nfe), "position, from noise to data", "relative to equal steps"};
  const std::vector<double>& variation = report.variation;
  const auto bins = static_cast<double>(variation.size());
  const double mean = std::reduce(variation.begin(), variation.end()) / bins;
  if (!(mean > 0)) return chart;
  Chart::Series field{"field's variation"};
  for (std::size_t k = 0; k < variation.size(); ++k)
    field.points.push_back({(static_cast<double>(k) + 0.5) / bins, variation[k] / mean});
  Chart::Series sizes{"step size"};
  Chart::Series errors{"step's error", {}, true};
  for (const AccountedStep& step : error_account(variation, report.card.convention.profile.pace, nfe)) {
    sizes.points.insert(sizes.points.end(), {{step.from, step.size * nfe}, {step.from + step.size, step.size * nfe}});
    errors.points.push_back({step.from + step.size / 2, step.error * 2 * nfe * nfe / mean});
  }
  chart.series = {field, sizes, errors};
  return chart;
}

}  // namespace flowcurve
