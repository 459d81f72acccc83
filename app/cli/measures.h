#pragma once

#include "app/cli/command.h"
#include "core/evaluation/evaluate.h"

// What `evaluate` and `compare` share.
namespace flowcurve::cli {

inline void add_measures(CLI::App& app, EvaluateOptions& options) {
  app.add_option("--count", options.score.count, "How many samples")->capture_default_str();
  app.add_option("--features", options.features, "For a Fréchet distance: a network file, perceptual, values or auto");
  app.add_flag("--inception", options.inception, "The features are Inception's, so call the result FID")
      ->needs("--features");
  app.add_option("--reference", options.reference,
                 "A folder of pictures, an array, or a .npz of mu and sigma; by default the teacher");
  app.add_option("--scorer", options.scorer, "A network file that gives each sample a number");
}

inline Json with_readings(Json object, const Readings& readings) {
  for (const Reading& reading : readings) {
    object[reading.key] = reading.value;
    if (reading.standard_error) object[reading.key + "_standard_error"] = *reading.standard_error;
  }
  return object;
}

}  // namespace flowcurve::cli
