#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/exchange/preset.h"

namespace flowcurve {

/// The first four are exact for any schedule. The others are lists.
enum class Format {
  Diffusers,
  Comfyui,
  Pytorch,
  Plan,
  Sigmas,
  DiffusersSigmas,
  Timesteps,
  ComfyuiSigmas,
  SdCpp,
  KDiffusion,
  Csv,
};
inline constexpr Names<Format, 11> kFormats{{"diffusers", "comfyui", "pytorch", "plan", "sigmas", "diffusers-sigmas",
                                             "timesteps", "comfyui-sigmas", "sd-cpp", "k-diffusion", "csv"}};

inline bool is_list(Format format) { return format >= Format::Sigmas; }
/// Whether the format is for a scheduler that may shift the sigmas again.
inline bool takes_shift(Format format) { return format == Format::Sigmas || format == Format::DiffusersSigmas; }

struct ExportOptions {
  Format format = Format::Diffusers;
  double shift = 1;            ///< The receiving scheduler's own, which the list undoes.
  bool require_exact = false;  ///< Refuse a plain list too, if the receiver would run it otherwise than the preview.
  std::string module = "flowcurve_schedule";  ///< The file's name without its ending, for the lines that use it.
};

struct Export {
  std::string text;
  std::string usage;               ///< The lines that use it.
  std::vector<std::string> notes;  ///< Each way in which the receiver's samples can differ from the preview.
};

/// The receiver would sample differently from the preview.
struct Unfit : InputError {
  using InputError::InputError;
};

/// Throws Unfit with the cause, or InputError if the schedule does not run on this kind of model. A plain list goes out
/// under the receiver's rules, with a note for each that differs. The guidance and the shape are those of the preset.
Export export_schedule(const Preset& preset, const Source& source, const ExportOptions& options);

/// Whether `export_schedule` succeeds.
bool can_export(const Schedule& schedule, const Source& source, const ExportOptions& options);

/// A schedule close to this one that the format holds exactly, if there is one. Its samples differ, so it needs a
/// preview.
std::optional<Schedule> nearest_fitting(const Schedule& schedule, const Source& source, Format format);

/// What `nearest_fitting` changed, as one sentence.
std::string describe_changes(const Schedule& original, const Schedule& nearest, const Source& source);

}  // namespace flowcurve
