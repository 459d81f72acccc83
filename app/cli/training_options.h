#pragma once

#include "app/cli/command.h"
#include "core/training/train.h"

namespace flowcurve::cli {

/// The options that `train` and `compare` share.
inline void add_training(CLI::App& app, TrainOptions& options, PromptingOptions& prompting) {
  add_choice(app, "--recipe", options.recipe, kRecipes, "How to train");
  app.add_option("--distance", options.distance, "perceptual, mse, chamfer, iou or a network file")
      ->capture_default_str();
  app.add_option("--degree", options.degree, "Of a Bézier path; also the units of vdm and the order of multimarginal")
      ->capture_default_str();
  app.add_option("--effort", options.effort, "Scales the length of a run")->capture_default_str();
  prompting.add_to(app);

  RunSettings& settings = options.settings;
  CLI::Option* calls =
      app.add_option("--teacher-nfe", settings.teacher_calls, "The calls of a fixed-step teacher, or 0 for RK45");
  add_choice(app, "--teacher-solver", settings.teacher_solver, kSolvers, "That teacher's solver")->needs(calls);
  app.add_option("--pairs", settings.pairs, "Training pairs");
  app.add_option("--validation-pairs", settings.validation_pairs, "Pairs by which the best schedule is chosen");
  app.add_option("--epochs", settings.epochs, "Passes over the training pairs");
  app.add_option("--batch", settings.batch, "Pairs in a step");
  app.add_option("--rate", settings.rate, "The paper's recipe: the learning rate");
  app.add_option("--offset-rate", settings.offset_rate,
                 "The paper's recipe: that of the decoupled times, times the steps");
}

}  // namespace flowcurve::cli
