#include "core/fitting/course.h"

#include <algorithm>

#include "core/base/random.h"

namespace flowcurve {
namespace {
namespace fs = std::filesystem;

/// The share of examples shown without their label, which is what makes guidance possible.
constexpr double kUnlabelledShare = 0.1;
/// The noise has a deviation of 1, and a flow to data far beyond it hardly learns.
constexpr double kLargestValue = 100;

void check_is_flow(const Model& model, const FitOptions& options) {
  const Convention& convention = model.card().convention;
  if (convention.kind != SourceKind::Linear ||
      (convention.predicts != Prediction::Velocity && convention.predicts != Prediction::ReverseVelocity)) {
    throw FileError(model.file(),
                    text("predicts \"", kPredictions.of(convention.predicts), "\" on the path \"",
                         kSourceKinds.of(convention.kind), "\"; only a flow that predicts a velocity can be fitted"));
  }
  if (fs::is_directory(options.data) && model.decoded_shape() != model.card().shape)
    throw FileError(options.data,
                    text("holds pictures, but ", model.card().name, " works on latents; give an array of those"));
}

Card card_for(const Batch& values) {
  Card card{.shape = values.shape};
  card.view = usual_view(card.shape);
  if (card.view != View::Points && card.shape != Shape{2} && card.shape.size() != 3)
    refuse("holds examples of shape ", describe(card.shape), ", which are not pictures, point clouds or 2-D points");
  const auto [lowest, highest] = std::ranges::minmax(values.values);
  card.high = std::max({1.F, highest, -lowest});
  card.low = -card.high;
  return card;
}

/// A subfolder keeps the label of its name. The others take over the labels that are left, in order.
void match_names(Examples& examples, Card& card) {
  const std::vector<std::string>& names = examples.label_names;
  std::vector<std::int64_t> slots;
  auto spare = card.labels.begin();
  for (const std::string& name : names) {
    auto slot = std::ranges::find(card.labels, name);
    if (slot == card.labels.end()) {
      spare = std::find_if(spare, card.labels.end(),
                           [&](const std::string& old) { return std::ranges::find(names, old) == names.end(); });
      if (spare == card.labels.end())
        refuse("has ", names.size(), " subfolders, too many for the model's ", card.labels.size(), " labels");
      slot = spare;
      *slot = name;
    }
    slots.push_back(slot - card.labels.begin());
  }
  for (std::int64_t& label : examples.labels) label = slots[label];
}

void name_labels(const Examples& examples, Card& card) {
  card.labels = examples.label_names;
  const std::int64_t last = std::ranges::max(examples.labels);
  while (std::ssize(card.labels) <= last) card.labels.push_back(text(card.labels.size()));
}

void fit_labels(Examples& examples, Card& card) {
  if (examples.labels.empty()) return;
  if (card.labels.empty()) {
    examples.labels.clear();
    examples.notes.emplace_back("The model takes no labels, so the data's are not used.");
    return;
  }
  if (!examples.label_names.empty()) match_names(examples, card);
  if (const std::int64_t last = std::ranges::max(examples.labels); last >= std::ssize(card.labels))
    refuse("has the label ", last, ", but the model's are 0 to ", card.labels.size() - 1);
}

}  // namespace

void mirror(std::span<float> picture, std::int64_t width) {
  for (auto row = picture.begin(); row != picture.end(); row += width) std::reverse(row, row + width);
}

Course plan_course(const Model* start, const FitOptions& options, const Watch& watch) {
  if (start) check_is_flow(*start, options);
  Card card = start ? start->card() : options.card.empty() ? Card() : read_card(options.card);
  if (!start && !card.shape.empty() && card.view == View::Image && card.shape.size() != 3)
    throw FileError(options.card,
                    "the built-in network needs pictures of shape [C, H, W], not " + describe(card.shape));
  if (card.shape.empty() && fs::is_directory(options.data)) card.shape = {3, options.side, options.side};
  Examples examples = read_examples(options.data, {card.shape, card.low, card.high}, watch);
  blaming(options.data, [&] {
    if (examples.count < 2) refuse("has one example only; training needs at least 2");
    const auto [lowest, highest] = std::ranges::minmax(examples.values.values);
    if (std::max(highest, -lowest) > kLargestValue)
      refuse("has values from ", lowest, " to ", highest, "; scale them to about −1 to 1, or save pictures as uint8");
    if (card.shape.empty()) card = card_for(examples.values);
    if (!start && card.labels.empty() && !examples.labels.empty()) name_labels(examples, card);
    fit_labels(examples, card);
  });

  const TimeInput takes = options.takes.value_or(start ? card.convention.profile.takes : TimeInput::Clock);
  if (!start) {
    card.convention = {};
    card.batch = 0;
    card.null_label = card.labels.empty() ? std::nullopt : std::optional(std::ssize(card.labels));
  }
  card.name = options.out.stem().string();
  card.convention.profile =
      options.pace == TrainingProfile().pace ? TrainingProfile() : TrainingProfile{options.pace, takes};
  const bool pictures = card.view == View::Image && (!start || start->decoded_shape() == card.shape);
  return {std::move(card), std::move(examples), options.flips && pictures};
}

Drill draw_drill(const Course& course, int size, std::uint64_t seed, std::int64_t step) {
  const auto& [card, examples, flips] = course;
  const Source source(card.convention);
  std::seed_seq seeds{seed, seed >> 32, static_cast<std::uint64_t>(step)};
  RandomEngine random(seeds);

  Drill drill{.data = {card.shape}, .noise_seed = random()};
  drill.data.values.reserve(size * elements(card.shape));
  for (int i = 0; i < size; ++i) {
    const std::int64_t pick = draw_index(random, examples.count);
    drill.data.values.insert(drill.data.values.end(), examples.values[pick].begin(), examples.values[pick].end());
    if (draw_index(random, 2) == 1 && flips)
      mirror(std::span(drill.data.values).last(elements(card.shape)), card.shape.back());
    // Data without labels is taught under all of the model's.
    std::int64_t label = examples.labels.empty()
                             ? draw_index(random, std::max<std::int64_t>(std::ssize(card.labels), 1))
                             : examples.labels[pick];
    if (draw_uniform(random) < kUnlabelledShare) label = card.null_label.value_or(label);
    drill.labels.push_back(label);
    const double position = bezier(card.convention.profile.pace, draw_uniform(random));
    drill.positions.push_back(static_cast<float>(position));
    drill.times.push_back(static_cast<float>(source.network_time(position)));
  }
  return drill;
}

}  // namespace flowcurve
