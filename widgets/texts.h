#pragma once

#include <QStringList>
#include <cmath>
#include <string>
#include <vector>

namespace flowcurve::studio {

/// A distance to three significant digits.
inline QString score_text(double distance) {
  if (!(distance >= 1e-4 && distance < 1e6)) return QString::number(distance, 'g', 3);
  return QString::number(distance, 'f', std::max(0, 2 - static_cast<int>(std::floor(std::log10(distance)))));
}

inline QStringList string_list(const std::vector<std::string>& strings) {
  QStringList list;
  for (const std::string& each : strings) list.append(QString::fromStdString(each));
  return list;
}

}  // namespace flowcurve::studio
