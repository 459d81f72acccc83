#pragma once

#include <memory>
#include <stdexcept>
#include <vector>

#include "core/base/watch.h"
#include "core/model/model.h"
#include "core/sampling/inputs.h"
#include "core/schedule/plan.h"

namespace flowcurve {

enum class Precision {
  Exact,    ///< Float32: for all that is saved, scored or exported.
  Preview,  ///< Lower where that is faster and, measured on this model, does not show.
};

struct Preview {
  Batch samples;
  Pixels pixels;  ///< Decoded; empty unless the card's view is an image.
};

/// What happened along the way. States are y = u·data + (1 − u)·noise, not decoded.
struct Trace {
  std::vector<double> levels;
  std::vector<Batch> states;     ///< At each level.
  std::vector<Batch> estimates;  ///< The data estimate at each level.
  Batch samples;
};

struct NotFinite : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Runs plans. Keep one for as long as the model: it holds the captured CUDA graphs, and skips the calls that a new
/// plan has in common with the last one. Use it from one thread.
class Sampler {
 public:
  explicit Sampler(ModelPtr model, Precision precision = Precision::Exact);
  ~Sampler();

  /// Undecoded and unclamped. Throws if the model fails, and NotFinite if the samples are not finite.
  Batch run(const Plan& plan, const Inputs& inputs, const Watch& watch = {});
  /// The data estimates of states at one level, which stand in the place of the noise.
  Batch denoise(double level, const Inputs& states, const Watch& watch = {});
  /// The samples with their pixels, which are made on the device.
  Preview preview(const Plan& plan, const Inputs& inputs, const Watch& watch = {});
  Trace trace(const Plan& plan, const Inputs& inputs, const Watch& watch = {});

  /// How often a CUDA graph was captured for this sampler.
  [[nodiscard]] int captures() const;

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

/// Decodes samples or estimates of an image model, and maps the card's range to 8 bits. Empty for other views.
Pixels to_pixels(const Model& model, const Batch& samples);

}  // namespace flowcurve
