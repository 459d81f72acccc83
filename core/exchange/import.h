#pragma once

#include <optional>

#include "core/exchange/conventions.h"
#include "core/exchange/number_list.h"
#include "core/exchange/sigma_list.h"

namespace flowcurve {

/// What the user said of a list. The rest is taken from the numbers and the model.
struct ListReading {
  std::optional<SigmaSpace> space;
  std::optional<bool> timesteps;
  std::optional<Source> model;
};

/// The numbers could be read in more than one way, so the user has to say which.
struct AmbiguousList : InputError {
  using InputError::InputError;
};

struct ImportedList {
  SigmaList sigmas;
  bool from_timesteps = false;
};

/// Timesteps name the calls only, so a last step onto clean data is added to them. Throws InputError, naming the
/// position, unless the values fall.
ImportedList import_list(const NumberList& numbers, const ListReading& reading = {});

/// Such as "5 flow sigmas, from 1 to 0".
std::string describe(const ImportedList& list);

/// What is done to a list on its way in, in this order.
struct ListEdits {
  bool append_zero = false;
  double shift = 1;
  std::optional<int> steps;
};

SigmaList edited(SigmaList list, const ListEdits& edits);

}  // namespace flowcurve
