#pragma once

#include <span>

#include "core/exchange/card.h"
#include "core/exchange/preset.h"

// What a preset was made for: its parameterization, guidance, latent shape and model.
namespace flowcurve {

/// Models that share a parameterization, which is all that a schedule needs to be compiled and exported.
struct ModelFamily {
  std::string name;
  std::string title;
  Convention convention;
};

std::span<const ModelFamily> get_families();
/// Throws InputError, listing the names, if there is no such family.
ModelRecord make_family_record(std::string_view name);

/// With the card's default guidance. `hash` is that of the model's file, if it is at hand.
ModelRecord make_model_record(const Card& card, const std::string& hash = {});

/// The preset's own record, with its guidance and always with a convention: the usual one if it records none.
ModelRecord resolve_record(const Preset& preset);

/// The guidance to run at unless the user gives one: `recorded`, else the card's, else 1. A model that cannot be
/// guided always gets 1.
double get_default_guidance(std::optional<double> recorded, const Card& card);

/// The model's name or the family's title.
std::string get_title(const ModelRecord& record);
/// Such as "velocity, linear, t from 0 to 1; shape [3, 32, 32]; guidance 2".
std::string describe_details(const ModelRecord& record);
/// The title, with the details in parentheses.
std::string describe(const ModelRecord& record);

/// A sentence that names both, if the preset was made for another model or another kind of model.
std::optional<std::string> describe_mismatch(const Preset& preset, const ModelRecord& model);

}  // namespace flowcurve
