#include "core/imaging/figure.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace flowcurve {
namespace {

/// Mid tones, which stand out on a dark ground and on a light one.
constexpr std::array<Rgb, 10> kColours{{{61, 139, 253},
                                        {240, 140, 46},
                                        {47, 179, 128},
                                        {157, 122, 245},
                                        {226, 88, 150},
                                        {34, 178, 204},
                                        {201, 170, 30},
                                        {214, 96, 77},
                                        {128, 178, 60},
                                        {138, 144, 170}}};
constexpr Rgb kMiss{235, 77, 90};
constexpr Rgb kFar{96, 92, 214};
constexpr Rgb kNear{255, 158, 74};
/// A scatter also shows the starting noise, which lies within three deviations.
constexpr double kNoiseReach = 3;
/// Of a turned cube of side 1, from its middle.
constexpr double kCloudReach = 0.7;
constexpr std::size_t kMaxTrails = 200;

/// Held near the square, since a bad schedule can throw a sample further than a rasteriser can count.
float unit(double value, double low, double high) {
  return static_cast<float>(std::clamp((value - low) / (high - low), -20.0, 20.0));
}

struct Placed {
  Spot at;
  float nearness = 0;  ///< 0 to 1.
};

Placed place(const Card& card, std::span<const float> row, const Orbit& orbit) {
  if (card.view == View::Scatter) {
    const double low = std::min(card.low, -kNoiseReach);
    const double high = std::max(card.high, kNoiseReach);
    return {{unit(row[0], low, high), 1 - unit(row[1], low, high)}};
  }
  const float x = unit(row[0], card.low, card.high);
  const float y = unit(row[1], card.low, card.high);
  if (card.view == View::Layout) return {{x, y}};
  const double up = unit(row[2], card.low, card.high) - 0.5;
  const double right = (x - 0.5) * std::cos(orbit.turn) - (y - 0.5) * std::sin(orbit.turn);
  const double away = (x - 0.5) * std::sin(orbit.turn) + (y - 0.5) * std::cos(orbit.turn);
  const double height = up * std::cos(orbit.tilt) + away * std::sin(orbit.tilt);
  const double depth = away * std::cos(orbit.tilt) - up * std::sin(orbit.tilt);
  return {{unit(right, -kCloudReach, kCloudReach), unit(height, kCloudReach, -kCloudReach)},
          std::clamp(unit(depth, 0.4, -0.4), 0.F, 1.F)};
}

std::vector<std::span<const float>> rows_of(const Card& card, std::span<const float> values) {
  std::vector<std::span<const float>> rows;
  const std::size_t width = card.shape.back();
  for (std::size_t first = 0; first + width <= values.size(); first += width)
    rows.push_back(values.subspan(first, width));
  return rows;
}

int kind_of(std::span<const float> row) {
  return static_cast<int>(std::ranges::max_element(row.subspan(4)) - row.subspan(4).begin());
}

bool is_empty_box(const Card& card, std::span<const float> row) {
  return card.view == View::Layout && kind_of(row) + 1 == std::ssize(card.classes);
}

Figure layout_figure(const Card& card, std::span<const float> sample) {
  Figure figure;
  const auto on_page = [](float value) { return std::clamp(value, 0.F, 1.F); };
  for (const auto row : rows_of(card, sample)) {
    if (is_empty_box(card, row)) continue;
    const Spot centre = place(card, row, {}).at;
    const float half_width = on_page(unit(row[2], card.low, card.high)) / 2;
    const float half_height = on_page(unit(row[3], card.low, card.high)) / 2;
    figure.boxes.push_back({{on_page(centre.x - half_width), on_page(centre.y - half_height)},
                            {on_page(centre.x + half_width), on_page(centre.y + half_height)},
                            kColours[kind_of(row) % kColours.size()],
                            kind_of(row)});
  }
  std::ranges::sort(figure.boxes, std::greater(),
                    [](const Figure::Box& box) { return (box.high.x - box.low.x) * (box.high.y - box.low.y); });
  return figure;
}

Figure cloud_figure(const Card& card, std::span<const float> sample, const Orbit& orbit) {
  std::vector<Placed> points;
  for (const auto row : rows_of(card, sample)) points.push_back(place(card, row, orbit));
  std::ranges::sort(points, {}, &Placed::nearness);
  Figure figure;
  for (const Placed& point : points) {
    const auto mixed = [&](float far, float near) {
      return static_cast<std::uint8_t>(std::lerp(far, near, point.nearness));
    };
    figure.dots.push_back({point.at, {mixed(kFar.r, kNear.r), mixed(kFar.g, kNear.g), mixed(kFar.b, kNear.b)}});
  }
  return figure;
}

}  // namespace

Figure scatter_figure(const Card& card, const Batch& samples, std::span<const Batch> states) {
  Figure figure;
  for (std::int64_t i = 0; i < samples.count(); ++i) {
    const Rgb colour = kColours[i % kColours.size()];
    figure.dots.push_back({place(card, samples[i], {}).at, colour});
    if (states.empty() || figure.strokes.size() == kMaxTrails) continue;
    Figure::Stroke& trail = figure.strokes.emplace_back(Figure::Stroke{.colour = colour});
    for (const Batch& state : states) {
      if (i < state.count()) trail.spots.push_back(place(card, state[i], {}).at);
    }
    trail.spots.push_back(figure.dots.back().at);
  }
  return figure;
}

Figure sample_figure(const Card& card, std::span<const float> sample, const Orbit& orbit) {
  return card.view == View::Layout ? layout_figure(card, sample) : cloud_figure(card, sample, orbit);
}

void add_misses(Figure& figure, const Card& card, std::span<const float> samples, std::span<const float> targets,
                const Orbit& orbit) {
  const auto from = rows_of(card, samples);
  const auto to = rows_of(card, targets);
  for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
    if (is_empty_box(card, from[i]) && is_empty_box(card, to[i])) continue;
    figure.strokes.push_back({{place(card, from[i], orbit).at, place(card, to[i], orbit).at}, kMiss});
  }
}

}  // namespace flowcurve
