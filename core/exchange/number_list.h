#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace flowcurve {

inline constexpr std::size_t kMaxListBytes = 1 << 18;
inline constexpr std::size_t kMaxListValues = 10'001;

struct NumberList {
  std::vector<double> values;
  bool named_timesteps = false;  ///< By its heading or its variable's name.
};

/// The one list in a text: plain, in brackets, as Python prints it, or a column of a table. Throws InputError, naming
/// the place, for anything that it would have to guess.
NumberList parse_number_list(std::string_view source);

}  // namespace flowcurve
