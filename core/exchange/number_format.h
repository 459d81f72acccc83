#pragma once

#include <string>
#include <vector>

namespace flowcurve {

/// Nine significant digits, with a full stop and never an exponent, which some readers take for a second number.
std::string fixed_point(double value);

/// `fixed_point` numbers joined by ", ".
std::string format_number_list(const std::vector<double>& values);

}  // namespace flowcurve
