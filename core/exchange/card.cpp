#include "core/exchange/card.h"

#include "core/base/files.h"
#include "core/exchange/convention_json.h"

namespace flowcurve {
namespace {

/// An image's shape is not checked here, since `decode` may turn any shape into one.
void check_view(const Card& card) {
  const auto needs = [&](bool holds, std::string_view shape) {
    if (!holds)
      refuse("the view \"", kViews.of(card.view), "\" needs the shape ", shape, ", not ", describe(card.shape));
  };
  const bool rows = card.shape.size() == 2;
  if (card.view == View::Scatter) needs(card.shape == Shape{2}, "[2]");
  if (card.view == View::Points) needs(rows && card.shape[1] == 3, "[N, 3]");
  if (card.view != View::Layout) return;
  if (card.classes.size() < 2) refuse("a layout needs \"classes\": its kinds of box, then one that means \"no box\"");
  needs(rows && card.shape[1] == 4 + std::ssize(card.classes), text("[N, ", 4 + card.classes.size(), "]"));
}

}  // namespace

View usual_view(const Shape& shape) {
  if (shape.size() == 1) return View::Scatter;
  return shape.size() == 2 && shape[1] == 3 ? View::Points : View::Image;
}

std::filesystem::path card_beside(std::filesystem::path model) { return model.replace_extension(".json"); }

Card parse_card(std::string_view json) {
  const Json document = parse_json(json);
  const Field root(document);
  check_format(root, "card");
  if (root.find("nfe") && !root.find("predicts")) refuse("is a preset, not a model's card");
  Card card{.shape = read_shape(root["shape"]), .convention = read_convention(root)};
  if (const auto name = root.find("name")) card.name = name->string();
  const auto view = root.find("view");
  card.view = view ? view->choice(kViews) : usual_view(card.shape);
  if (const auto range = root.find("range")) {
    const std::vector<double> ends = range->numbers();
    if (ends.size() != 2 || ends[0] >= ends[1]) refuse("\"range\" must be two numbers, the lower one first");
    card.low = ends[0];
    card.high = ends[1];
  }
  if (const auto batch = root.find("batch")) card.batch = static_cast<int>(batch->integer(1, kMaxFixedBatch));
  if (const auto labels = root.find("labels")) card.labels = labels->strings();
  if (const auto null_label = root.find("null_label")) card.null_label = null_label->integer(-1, 1 << 30);
  if (const auto classes = root.find("classes")) card.classes = classes->strings();
  card.guidance = read_guidance(root, "guidance");
  card.embedded_guidance = read_guidance(root, "embedded_guidance");
  check_view(card);
  return card;
}

std::string format_card(const Card& card) {
  Json json = {{"format", 1}, {"name", card.name}, {"shape", card.shape}, {"view", kViews.of(card.view)}};
  write_convention(card.convention, json);
  json["range"] = {card.low, card.high};
  if (card.batch > 0) json["batch"] = card.batch;
  if (!card.labels.empty()) json["labels"] = card.labels;
  if (card.null_label) json["null_label"] = *card.null_label;
  if (!card.classes.empty()) json["classes"] = card.classes;
  if (card.guidance) json["guidance"] = *card.guidance;
  if (card.embedded_guidance) json["embedded_guidance"] = *card.embedded_guidance;
  return format_json(json);
}

Card read_card(const std::filesystem::path& file) {
  return blaming(file, [&] { return parse_card(read_file(file, kMaxJsonBytes)); });
}

}  // namespace flowcurve
