#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/schedule/level.h"
#include "core/schedule/path.h"

namespace flowcurve {

enum class Prediction { Velocity, ReverseVelocity, Noise, Data, V, Score };
inline constexpr Names<Prediction, 6> kPredictions{{"velocity", "reverse-velocity", "noise", "data", "v", "score"}};

enum class SourceKind { Linear, Edm, Vp };
inline constexpr Names<SourceKind, 3> kSourceKinds{{"linear", "edm", "vp"}};

enum class Betas { Linear, ScaledLinear, Cosine, Listed };
/// Without Betas::Listed, which is written as its values.
inline constexpr Names<Betas, 3> kBetas{{"linear", "scaled_linear", "cosine"}};

inline constexpr int kMaxTimesteps = 100'000;

/// The t that a network expects at its two ends.
struct TimeRange {
  double noise = 0;
  double data = 1;
  bool integer = false;
  bool operator==(const TimeRange&) const = default;
};

/// Under a velocity profile a state lies at the position α(t) when the clock shows t. A network is told one of the two.
enum class TimeInput { Position, Clock };
inline constexpr Names<TimeInput, 2> kTimeInputs{{"position", "clock"}};

/// The velocity profile that a flow was trained under.
struct TrainingProfile {
  Curve pace{0, 1};
  TimeInput takes = TimeInput::Position;
  bool operator==(const TrainingProfile&) const = default;
};

/// How a model was trained, as its card says it. The default is a flow.
struct Convention {
  Prediction predicts = Prediction::Velocity;
  SourceKind kind = SourceKind::Linear;
  double sigma_min = 0.002;  ///< Edm.
  double sigma_max = 80;
  Betas betas = Betas::Linear;  ///< Vp.
  double beta_start = 1e-4;
  double beta_end = 0.02;
  int steps = 1000;
  std::vector<double> listed_betas;
  std::optional<TimeRange> time;
  TrainingProfile profile;  ///< Linear.
  bool operator==(const Convention&) const = default;
};

/// An estimate as `state · y + output · (what the network returned)`.
struct Blend {
  double state;
  double output;
};

/// A convention as functions of the level u, for the state y = u·data + (1 − u)·noise. Cheap to copy.
class Source {
 public:
  Source() : Source(Convention{}) {}
  /// Throws InputError if the numbers make no path.
  explicit Source(const Convention& convention);

  [[nodiscard]] const Convention& convention() const { return *convention_; }
  [[nodiscard]] bool is_flow() const { return convention_->kind == SourceKind::Linear; }
  [[nodiscard]] SigmaSpace space() const { return is_flow() ? SigmaSpace::Flow : SigmaSpace::Ve; }

  /// Where sampling starts and ends.
  [[nodiscard]] double first_level() const { return first_; }
  [[nodiscard]] double last_level() const { return last_; }
  /// Whether the model's own first level is pure noise, where its prediction says nothing of the data.
  [[nodiscard]] bool skips_pure_noise() const { return skips_pure_noise_; }

  /// For a table of betas that ends on pure noise: the level that stands for its last timestep, which only a listed
  /// step reaches. Else `first_level`.
  [[nodiscard]] double terminal_level() const { return terminal_; }

  /// The network takes y · scale.
  [[nodiscard]] double scale(double level) const;
  /// The factor on the starting noise.
  [[nodiscard]] double prior() const;
  /// The t of a level, not rounded.
  [[nodiscard]] double time(double level) const;
  [[nodiscard]] double level_at_time(double time) const;
  /// The t to hand to the network: rounded where the card asks for integers.
  [[nodiscard]] double network_time(double level) const;
  [[nodiscard]] bool takes_integer_time() const { return range_.integer; }

  /// Whether a level is so noisy that it stands for the last timestep of such a table.
  [[nodiscard]] bool is_terminal(double level) const { return terminal_ < first_ && level <= terminal_ * (1 + 1e-4); }
  /// The nearest level at which the network can be called.
  [[nodiscard]] double usable(double level) const;
  /// Whether t counts timesteps, so that levels can lie on whole ones.
  [[nodiscard]] bool has_timesteps() const;
  /// The nearest usable level whose t is a whole number.
  [[nodiscard]] double on_timestep(double level) const;

  [[nodiscard]] Blend data_estimate(double level) const;
  [[nodiscard]] Blend noise_estimate(double level) const;

  /// The same path for a network that takes any real t.
  [[nodiscard]] Source continuous() const;

 private:
  /// The output is `data · d + noise · ε`; returns those two factors.
  [[nodiscard]] std::pair<double, double> output_terms(double level) const;

  std::shared_ptr<const Convention> convention_;
  std::shared_ptr<const std::vector<double>> log_sigmas_;  ///< Vp: of each usable timestep, rising.
  std::shared_ptr<const Path> clock_;                      ///< Linear: the level at each t, where the two differ.
  TimeRange range_;
  double first_ = 0;
  double last_ = 1;
  double terminal_ = 0;
  bool skips_pure_noise_ = false;
};

}  // namespace flowcurve
