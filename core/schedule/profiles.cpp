#include "core/schedule/profiles.h"

#include <algorithm>

#include "core/base/error.h"

namespace flowcurve {

const std::vector<Profile>& profiles() {
  static const std::vector<Profile> all = {
      {"linear", "Linear", "1", {0, 1}},
      {"uniform-deceleration", "Uniform deceleration", "2(1 − t)", {0, 1, 1}},
      {"coasting", "Coasting", "1.5(1 − t²)", {0, 0.5, 1, 1}},
      {"smooth-landing", "Smooth landing", "3(1 − t)²", {0, 1, 1, 1}},
      {"ease-in-out", "Ease in and out", "6t(1 − t)", {0, 0, 1, 1}},
      {"minimum-jerk", "Minimum jerk", "30t²(1 − t)²", {0, 0, 0, 1, 1, 1}},
  };
  return all;
}

const Profile& profile_named(std::string_view name) {
  std::string known;
  for (const Profile& profile : profiles()) {
    if (profile.name == name) return profile;
    known += text(known.empty() ? "" : ", ", profile.name);
  }
  refuse("the pace is \"", name.substr(0, 60), "\", but must be control points or one of ", known);
}

const Profile* profile_of(const Curve& pace) {
  const auto found = std::ranges::find(profiles(), pace, &Profile::pace);
  return found == profiles().end() ? nullptr : &*found;
}

}  // namespace flowcurve
