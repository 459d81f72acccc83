#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/schedule/bezier.h"

namespace flowcurve {

/// A named pace from Velocity-Scheduled Flow Matching.
struct Profile {
  std::string name;      ///< As in presets.
  std::string title;     ///< As shown to people.
  std::string velocity;  ///< The formula of v(t).
  Curve pace;
};

const std::vector<Profile>& profiles();

/// Throws InputError, listing the names, if there is none of this name.
const Profile& profile_named(std::string_view name);

/// The profile with exactly these control points, or null.
const Profile* profile_of(const Curve& pace);

}  // namespace flowcurve
