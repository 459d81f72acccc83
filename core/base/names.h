#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "core/base/error.h"

namespace flowcurve {

/// The spellings of an enumeration in files and on the command line, in the order of its values.
template <class Enum, std::size_t N>
struct Names {
  std::array<std::string_view, N> all;

  [[nodiscard]] std::string of(Enum value) const { return std::string(all.at(static_cast<std::size_t>(value))); }

  [[nodiscard]] std::string listed() const {
    std::string list;
    for (const auto name : all) list += text(list.empty() ? "" : ", ", name);
    return list;
  }

  [[nodiscard]] Enum parse(std::string_view name, std::string_view what) const {
    // People write UniPC and iPNDM as the papers do.
    const auto same = [](char known, char typed) {
      return known == (typed >= 'A' && typed <= 'Z' ? typed - 'A' + 'a' : typed);
    };
    const auto found =
        std::find_if(all.begin(), all.end(), [&](auto known) { return std::ranges::equal(known, name, same); });
    if (found == all.end()) refuse(what, " is \"", name.substr(0, 60), "\", but must be one of ", listed());
    return static_cast<Enum>(found - all.begin());
  }
};

}  // namespace flowcurve
