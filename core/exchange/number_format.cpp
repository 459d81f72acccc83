#include "core/exchange/number_format.h"

#include <array>
#include <charconv>

#include "core/base/error.h"

namespace flowcurve {

std::string fixed_point(double value) {
  std::array<char, 400> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific, 8).ptr;
  std::from_chars(digits.begin(), end, value);
  const std::string fixed(digits.begin(),
                          std::to_chars(digits.begin(), digits.end(), value + 0.0, std::chars_format::fixed).ptr);
  return fixed.find('.') != fixed.npos ? fixed : fixed + ".0";
}

std::string format_number_list(const std::vector<double>& values) {
  std::string list;
  for (const double value : values) list += text(list.empty() ? "" : ", ", fixed_point(value));
  return list;
}

}  // namespace flowcurve
