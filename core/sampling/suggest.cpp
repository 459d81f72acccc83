#include "core/sampling/suggest.h"

#include <Eigen/Core>
#include <algorithm>
#include <optional>

#include "core/sampling/sampler.h"

namespace flowcurve {
namespace {

/// One column a sample.
using Values = Eigen::ArrayXXf;

/// A network called at any time of one range, whatever it predicts.
class BareNetwork {
 public:
  BareNetwork(const std::filesystem::path& file, Card card, TimeRange range, const std::string& device)
      : model_(Model::load(file, {.device = device, .card = bare(std::move(card), range)})), sampler_(model_) {}

  [[nodiscard]] const Model& model() const { return *model_; }
  [[nodiscard]] const TimeRange& range() const { return *model_->card().convention.time; }

  Values operator()(const Values& x, double time) {
    const double level = model_->source().level_at_time(time);
    const Card& card = model_->card();
    const Batch output = sampler_.denoise(level, make_inputs(card, Batch{card.shape, {x.data(), x.data() + x.size()}}));
    return Eigen::Map<const Values>(output.values.data(), x.rows(), x.cols());
  }

 private:
  /// For a flow that predicts data, `denoise` is the network itself.
  static Card bare(Card card, TimeRange range) {
    card.convention = {.predicts = Prediction::Data, .time = range};
    return card;
  }

  ModelPtr model_;
  Sampler sampler_;
};

constexpr TimeRange kUnitTime{0, 1};
constexpr TimeRange kLongTime{1000, 0};
constexpr TimeRange kIntegerTime{999, 0, true};

std::vector<Convention> candidates(const TimeRange& range) {
  using enum Prediction;
  std::vector<Convention> all;
  for (const Prediction predicts : {Velocity, ReverseVelocity, Data, Noise}) {
    all.push_back({.predicts = predicts, .time = range == kUnitTime ? std::nullopt : std::optional(range)});
    all.push_back({.predicts = predicts, .time = TimeRange{range.data, range.noise, range.integer}});
  }
  if (range == kUnitTime) return all;
  for (const Prediction predicts : {Noise, V, Data, Score}) {
    for (Convention vp : {Convention{.kind = SourceKind::Vp}, usual_convention(SigmaSpace::Ve),
                          Convention{.kind = SourceKind::Vp, .betas = Betas::Cosine}}) {
      vp.predicts = predicts;
      if (range.integer) vp.time = range;
      all.push_back(vp);
    }
    if (!range.integer && predicts != V) all.push_back({.predicts = predicts, .kind = SourceKind::Edm});
  }
  return all;
}

/// Samples under the convention, adds known noise to the samples, and denoises them. A true denoiser's error is
/// uncorrelated with its estimate, and no larger than that of guessing the mean; the misfit sums both failures.
std::optional<double> misfit(BareNetwork& network, const Source& source, const Values& start, const Values& noise,
                             const Watch& watch) {
  Values data = Values::Zero(start.rows(), start.cols());
  Values eps = start;
  const auto denoise = [&](const Values& y, float level) {
    watch.check();
    const Values output = network(static_cast<float>(source.scale(level)) * y, source.network_time(level));
    const Blend blend = source.data_estimate(level);
    data = static_cast<float>(blend.state) * y + static_cast<float>(blend.output) * output;
    eps = (y - level * data) / (1 - level);
  };
  for (const float level : {0.07F, 0.15F, 0.25F, 0.37F, 0.5F, 0.63F, 0.75F, 0.87F, 0.95F}) {
    denoise(level * data + (1 - level) * eps, level);
    if (data.square().mean() > 100 || eps.square().mean() > 4) return std::nullopt;
  }
  const Values samples = data;
  const double variance = (samples.colwise() - samples.rowwise().mean()).square().mean();
  double sum = 0;
  for (const float level : {0.1F, 0.3F, 0.55F, 0.8F}) {
    denoise(level * samples + (1 - level) * noise, level);
    const Values error = noise - eps;
    sum += std::abs((error * eps).mean()) / std::sqrt(error.square().mean() * eps.square().mean());
    sum += std::log(std::max((data - samples).square().mean() / variance, 1.0));
  }
  return std::isfinite(sum) ? std::optional(sum) : std::nullopt;
}

Values noise_for(const Card& card, std::uint64_t seed) {
  const std::int64_t count = std::clamp<std::int64_t>(8192 / elements(card.shape), 4, 2048);
  const Batch noise = make_inputs(card, count, seed, {}, NoiseUse::Probing).noise;
  return Eigen::Map<const Values>(noise.values.data(), elements(card.shape), count);
}

std::vector<Card> forms_of(const Card& known) {
  if (!known.shape.empty()) return {known};
  std::vector<Card> forms;
  for (const Shape& shape : std::vector<Shape>{
           {2}, {3, 32, 32}, {1, 28, 28}, {1, 32, 32}, {4, 32, 32}, {3, 64, 64}, {4, 64, 64}, {16, 32, 32}}) {
    forms.push_back({.name = known.name, .shape = shape, .view = usual_view(shape)});
    forms.push_back(forms.back());
    forms.back().labels = {"Label 0"};
  }
  return forms;
}

/// The first form that runs, under each range of time that it takes.
std::vector<std::unique_ptr<BareNetwork>> open(const std::filesystem::path& file, const Card& known,
                                               const std::string& device, const Watch& watch) {
  std::vector<std::unique_ptr<BareNetwork>> networks;
  std::exception_ptr failure;
  for (const Card& form : forms_of(known)) {
    for (const TimeRange& range : {kUnitTime, kLongTime, kIntegerTime}) {
      watch.check();
      if (range.integer && !networks.empty() && networks.back()->range() == kLongTime) continue;
      try {
        networks.push_back(std::make_unique<BareNetwork>(file, form, range, device));
      } catch (const InputError&) {
        if (!failure) failure = std::current_exception();
      }
    }
    if (!networks.empty()) return networks;
  }
  if (known.shape.empty()) throw FileError(file, "runs on none of the usual shapes; give the shape of one sample");
  std::rethrow_exception(failure);
}

}  // namespace

std::vector<Suggestion> suggest_cards(const std::filesystem::path& file, Card known, const std::string& device,
                                      const Watch& watch) {
  const auto networks = open(file, known, device, watch);
  known = networks.front()->model().card();
  const Values start = noise_for(known, 0);
  const Values noise = noise_for(known, 1);
  std::vector<std::pair<BareNetwork*, Convention>> trials;
  for (const auto& network : networks) {
    for (const Convention& convention : candidates(network->range())) trials.emplace_back(network.get(), convention);
  }
  std::vector<Suggestion> suggestions;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    watch.report(static_cast<double>(i) / static_cast<double>(trials.size()));
    known.convention = trials[i].second;
    try {
      if (const auto score = misfit(*trials[i].first, Source(known.convention), start, noise, watch))
        suggestions.push_back({known, *score});
    } catch (const Cancelled&) {
      throw;
    } catch (const std::runtime_error&) {
      // Under a wrong convention a network may well return NaN.
      continue;
    }
  }
  std::ranges::sort(suggestions, {}, &Suggestion::misfit);
  suggestions.resize(std::min<std::size_t>(suggestions.size(), 8));
  return suggestions;
}

}  // namespace flowcurve
