#pragma once

#include <vector>

#include "tests/support/checks.h"

namespace flowcurve {

using Values = std::vector<double>;

inline void compare_values(const Values& found, const Values& expected, double tolerance = 1e-9) {
  QCOMPARE(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i)
    VERIFY_NEAR(found[i], expected[i], tolerance * std::max(1.0, expected[i]));
}

}  // namespace flowcurve
