#include "core/schedule/source.h"

#include <algorithm>
#include <numbers>

namespace flowcurve {
namespace {

/// A flow that predicts noise or score starts here, since at u = 0 its data estimate is 0 / 0.
constexpr double kFirstUsableFlowLevel = 1e-3;
/// Keeps σ and 1 / σ within float32 for networks that take any level.
constexpr double kEdge = 1e-7;

/// The sigma that diffusers gives a timestep without signal.
constexpr double kTerminalSigma = 4096;

double beta_at(const Convention& convention, int step) {
  const double ramp = static_cast<double>(step) / (convention.steps - 1);
  switch (convention.betas) {
    case Betas::Linear:
      return std::lerp(convention.beta_start, convention.beta_end, ramp);
    case Betas::ScaledLinear:
      return std::pow(std::lerp(std::sqrt(convention.beta_start), std::sqrt(convention.beta_end), ramp), 2);
    case Betas::Cosine: {
      // Nichol and Dhariwal (2021), equation 17, with their cap.
      const auto kept = [&](double i) {
        return std::pow(std::cos((i / convention.steps + 0.008) / 1.008 * std::numbers::pi / 2), 2);
      };
      return std::min(1 - kept(step + 1) / kept(step), 0.999);
    }
    case Betas::Listed:
      break;
  }
  return convention.listed_betas.at(step);
}

/// Stops short where no signal is left.
std::vector<double> log_sigma_table(const Convention& convention) {
  if (convention.steps < 2 || convention.steps > kMaxTimesteps)
    refuse("a vp path needs 2 to ", kMaxTimesteps, " steps, not ", convention.steps);
  std::vector<double> table;
  double log_kept = 0;
  for (int step = 0; step < convention.steps; ++step) {
    const double beta = beta_at(convention, step);
    if (!(beta > 0 && beta <= 1)) refuse("beta ", step + 1, " is ", beta, ", but must be above 0 and at most 1");
    log_kept += std::log1p(-beta);
    const double log_sigma = 0.5 * std::log(std::expm1(-log_kept));
    if (log_sigma < -std::log(kEdge)) table.push_back(log_sigma);
  }
  if (table.size() < 2) refuse("the betas leave no signal after the first step");
  return table;
}

Path path_of(const Curve& pace) {
  if (degree(pace) < 1 || degree(pace) > kMaxDegree || pace.front() != 0 || pace.back() != 1 ||
      !std::ranges::is_sorted(pace))
    refuse("a training profile needs 2 to ", kMaxDegree + 1, " control points that rise from 0 to 1");
  Path path{pace, pace};
  for (double& point : path.sigma) point = 1 - point;
  return path;
}

double fraction(double value, double from, double to) { return (value - from) / (to - from); }

}  // namespace

Source::Source(const Convention& convention) : convention_(std::make_shared<Convention>(convention)) {
  switch (convention.kind) {
    case SourceKind::Linear:
      skips_pure_noise_ = convention.predicts == Prediction::Noise || convention.predicts == Prediction::Score;
      first_ = skips_pure_noise_ ? kFirstUsableFlowLevel : 0;
      break;
    case SourceKind::Edm:
      if (!(convention.sigma_min >= kEdge && convention.sigma_max > convention.sigma_min))
        refuse("an edm path needs 0 < sigma_min < sigma_max, not ", convention.sigma_min, " and ",
               convention.sigma_max);
      range_ = {convention.sigma_max, convention.sigma_min};
      first_ = level_at_sigma(convention.sigma_max, SigmaSpace::Ve);
      last_ = level_at_sigma(convention.sigma_min, SigmaSpace::Ve);
      break;
    case SourceKind::Vp:
      log_sigmas_ = std::make_shared<std::vector<double>>(log_sigma_table(convention));
      skips_pure_noise_ = std::ssize(*log_sigmas_) < convention.steps;
      range_ = {convention.steps - 1.0, 0};
      first_ = level_at_log_snr(-log_sigmas_->back());
      last_ = level_at_log_snr(-log_sigmas_->front());
      break;
  }
  terminal_ = first_;
  if (convention.kind == SourceKind::Vp && skips_pure_noise_)
    terminal_ = level_at_sigma(std::max(kTerminalSigma, 1.5 * sigma_at(first_, SigmaSpace::Ve)), SigmaSpace::Ve);
  if (convention.profile != TrainingProfile()) {
    if (!is_flow()) refuse("only a flow, whose path is \"linear\", can have a training profile");
    const Path path = path_of(convention.profile.pace);
    if (convention.profile.takes == TimeInput::Clock) clock_ = std::make_shared<Path>(path);
  }
  range_ = convention.time.value_or(range_);
  if (range_.noise == range_.data) refuse("the time at noise and the time at data are both ", range_.noise);
  if (range_.integer && std::abs(range_.noise - range_.data) < 2)
    refuse("an integer time from ", range_.noise, " to ", range_.data, " has no steps between its ends");
}

double Source::scale(double level) const {
  if (convention_->kind == SourceKind::Vp) return 1 / std::hypot(level, 1 - level);
  return is_flow() ? 1 : 1 / level;
}

double Source::prior() const { return convention_->kind == SourceKind::Vp ? 1 / ((1 - first_) * scale(first_)) : 1; }

double Source::time(double level) const {
  if (is_terminal(level)) return range_.noise;
  double from_data = 1 - (clock_ ? clock_->reach(level) : level);
  if (convention_->kind == SourceKind::Edm) {
    from_data = fraction(sigma_at(level, SigmaSpace::Ve), convention_->sigma_min, convention_->sigma_max);
  } else if (convention_->kind == SourceKind::Vp) {
    const std::vector<double>& table = *log_sigmas_;
    const double log_sigma = std::clamp(-log_snr(level), table.front(), table.back());
    const auto i = std::lower_bound(table.begin() + 1, table.end(), log_sigma) - table.begin() - 1;
    from_data = (static_cast<double>(i) + fraction(log_sigma, table[i], table[i + 1])) / (convention_->steps - 1);
  }
  return std::lerp(range_.data, range_.noise, from_data);
}

double Source::level_at_time(double time) const {
  const double from_data = fraction(time, range_.data, range_.noise);
  if (is_flow()) return clock_ ? clock_->level(std::clamp(1 - from_data, 0.0, 1.0)) : 1 - from_data;
  if (convention_->kind == SourceKind::Edm)
    return level_at_sigma(std::lerp(convention_->sigma_min, convention_->sigma_max, from_data), SigmaSpace::Ve);
  const std::vector<double>& table = *log_sigmas_;
  if (skips_pure_noise_ && from_data * (convention_->steps - 1) > convention_->steps - 1.5) return terminal_;
  const double index = std::clamp(from_data * (convention_->steps - 1), 0.0, static_cast<double>(table.size() - 1));
  const auto i = std::min(static_cast<std::size_t>(index), table.size() - 2);
  return level_at_log_snr(-std::lerp(table[i], table[i + 1], index - static_cast<double>(i)));
}

double Source::network_time(double level) const { return range_.integer ? std::round(time(level)) : time(level); }

double Source::usable(double level) const {
  if (convention_->kind == SourceKind::Vp) return std::clamp(level, first_, last_);
  return std::clamp(level, is_flow() ? first_ : kEdge, 1 - kEdge);
}

bool Source::has_timesteps() const {
  return range_.integer || (convention_->kind != SourceKind::Edm && std::abs(range_.noise - range_.data) >= 10);
}

double Source::on_timestep(double level) const {
  if (is_terminal(level)) return terminal_;
  const double whole = std::round(time(level));
  const double nearest = level_at_time(whole);
  // A call on clean data has an output that no plan could use.
  return usable(nearest < 1 ? nearest : level_at_time(whole + std::copysign(1, range_.noise - range_.data)));
}

std::pair<double, double> Source::output_terms(double level) const {
  const double alpha = level * scale(level);
  const double sigma = (1 - level) * scale(level);
  switch (convention_->predicts) {
    case Prediction::Velocity:
      return {1, -1};
    case Prediction::ReverseVelocity:
      return {-1, 1};
    case Prediction::Noise:
      return {0, 1};
    case Prediction::Data:
      return {1, 0};
    case Prediction::V:
      return {-sigma, alpha};
    case Prediction::Score:
      break;
  }
  return {0, -1 / sigma};
}

Blend Source::data_estimate(double level) const {
  const auto [data, noise] = output_terms(level);
  const double determinant = level * noise - (1 - level) * data;
  return {noise / determinant, -(1 - level) / determinant};
}

Blend Source::noise_estimate(double level) const {
  const auto [data, noise] = output_terms(level);
  const double determinant = level * noise - (1 - level) * data;
  return {-data / determinant, level / determinant};
}

Source Source::continuous() const {
  Source copy = *this;
  copy.range_.integer = false;
  return copy;
}

}  // namespace flowcurve
