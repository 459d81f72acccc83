#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/batch.h"
#include "core/schedule/source.h"

namespace flowcurve {

enum class View { Image, Scatter, Points, Layout };
inline constexpr Names<View, 4> kViews{{"image", "scatter", "points", "layout"}};

inline constexpr std::int64_t kMaxSampleElements = 1 << 26;
inline constexpr int kMaxFixedBatch = 4096;

/// What a network file does not say of itself.
struct Card {
  std::string name;
  Shape shape;  ///< Of one sample, as the network takes it.
  View view = View::Image;
  Convention convention;
  double low = -1;  ///< The values that map to black and white, or to the edges of the page or space.
  double high = 1;
  int batch = 0;  ///< The only batch size that the network takes, or 0 for any.
  std::vector<std::string> labels;
  std::optional<std::int64_t> null_label;
  std::vector<std::string> classes;         ///< Layouts: the last one means "no box".
  std::optional<double> guidance;           ///< The classifier-free guidance that its pipeline uses by default.
  std::optional<double> embedded_guidance;  ///< What a guidance-distilled network was given as an input.

  [[nodiscard]] bool supports_guidance() const { return !labels.empty() && null_label; }
  bool operator==(const Card&) const = default;
};

inline constexpr double kMaxGuidance = 1000;

Card parse_card(std::string_view json);
std::string format_card(const Card& card);
Card read_card(const std::filesystem::path& file);

/// What a card that names no view gets.
View usual_view(const Shape& shape);

/// Where a model's card is looked for first.
std::filesystem::path card_beside(std::filesystem::path model);

}  // namespace flowcurve
