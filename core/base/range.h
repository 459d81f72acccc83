#pragma once

#include <optional>
#include <string_view>
#include <type_traits>

#include "core/base/error.h"

namespace flowcurve {

/// Throws InputError for a value outside the two ends, and for NaN.
template <class Number>
void check_range(std::string_view name, Number value, std::type_identity_t<Number> lowest,
                 std::type_identity_t<Number> highest) {
  if (!(value >= lowest && value <= highest)) refuse(name, " must be ", lowest, " to ", highest, ", not ", value);
}

template <class Number>
void check_range(std::string_view name, const std::optional<Number>& value, std::type_identity_t<Number> lowest,
                 std::type_identity_t<Number> highest) {
  if (value) check_range(name, *value, lowest, highest);
}

}  // namespace flowcurve
