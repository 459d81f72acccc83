#include "core/base/error.h"

#include <format>

namespace flowcurve {

std::string quote(std::string_view name) { return std::format("{:?}", name.substr(0, 120)); }

}  // namespace flowcurve
