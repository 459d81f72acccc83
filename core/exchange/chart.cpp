#include "core/exchange/chart.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/json.h"

namespace flowcurve {
namespace {

constexpr int kWidth = 480;
constexpr int kHeight = 340;
constexpr double kLeft = 68;
constexpr double kRight = kWidth - 24;
constexpr double kTop = 44;
constexpr double kBottom = kHeight - 48;
constexpr int kLegendLine = 18;

std::string escaped(const std::string& words) {
  std::string safe;
  // A name can come from a file's, in any bytes. The way through JSON leaves only UTF-8, as XML demands.
  for (const char c : parse_json(format_json(words)).get<std::string>()) {
    if (c == '&' || c == '<' || c == '>')
      safe += text("&#", int{c}, ';');
    else
      safe += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return safe;
}

std::string label(double x, double y, const std::string& words, std::string_view attributes = "text-anchor='middle'") {
  return text("<text x='", x, "' y='", y, "' ", attributes, '>', escaped(words), "</text>\n");
}

/// Runs from its first tick to its last, which are round numbers that enclose the values.
struct Scale {
  std::vector<double> ticks;
  bool logarithmic;

  Scale(const std::vector<double>& values, bool is_logarithmic, double finest = 0) : logarithmic(is_logarithmic) {
    const auto [low, high] = std::ranges::minmax(values);
    // The n-th of … 0.5, 1, 2, 5, 10 …
    const auto round_number = [](int n) {
      return std::array{1, 2, 5}[(n % 3 + 3) % 3] * std::pow(10, std::floor(n / 3.0));
    };
    const auto rank_below = [&](double value) {
      int n = 3 * static_cast<int>(std::floor(std::log10(value)));
      while (round_number(n + 1) <= value) ++n;
      return n;
    };
    const double step = std::max(round_number(rank_below(high > low ? (high - low) / 3 : 1)), finest);
    for (int n = 0; ticks.size() < 2 || ticks.back() < high; ++n)
      ticks.push_back(logarithmic ? round_number(rank_below(low) + n) : (std::floor(low / step) + n) * step);
  }

  [[nodiscard]] double place(double value, double from, double to) const {
    const auto warp = [&](double v) { return logarithmic ? std::log(v) : v; };
    return std::lerp(from, to, (warp(value) - warp(ticks.front())) / (warp(ticks.back()) - warp(ticks.front())));
  }
};

std::string drawn(const Chart& chart) {
  std::string svg = label(kLeft, 24, chart.title, "font-size='14' font-weight='bold'");
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Chart::Series& series : chart.series) {
    for (const auto [x, y] : series.points) xs.push_back(x), ys.push_back(y);
  }
  if (xs.empty()) return svg + label(kLeft, kTop, "Not measured.", "");
  const Scale across(xs, false, chart.whole ? 1 : 0);
  const Scale up(ys, chart.logarithmic);
  for (const double tick : across.ticks) svg += label(across.place(tick, kLeft, kRight), kBottom + 18, text(tick));
  for (const double tick : up.ticks) {
    const double y = up.place(tick, kBottom, kTop);
    svg += text("<path d='M", kLeft, ' ', y, 'H', kRight, "' stroke='#e2e4e9'/>\n");
    svg += label(kLeft - 6, y + 4, text(tick), "text-anchor='end'");
  }
  svg += label((kLeft + kRight) / 2, kHeight - 10, chart.x_label);
  svg += label(-(kTop + kBottom) / 2, 18, chart.y_label, "text-anchor='middle' transform='rotate(-90)'");

  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    const Chart::Series& series = chart.series[i];
    const std::string colour = series.colour.empty() ? series_colour(i) : series.colour;
    const auto level = static_cast<double>(kHeight + kLegendLine * i + 8);
    svg += text("<path d='M", kLeft, ' ', level, "h20' stroke='", colour, "' stroke-width='3'/>\n");
    svg += label(kLeft + 28, level + 4, series.name, "");
    std::string line;
    for (const Chart::Point& point : series.points) {
      const double x = across.place(point.x, kLeft, kRight);
      const double y = up.place(point.y, kBottom, kTop);
      line += text(x, ',', y, ' ');
      if (series.dots) svg += text("<circle cx='", x, "' cy='", y, "' r='3' fill='", colour, "'/>\n");
    }
    svg += text("<polyline points='", line, "' fill='none' stroke='", colour, "' stroke-width='2'/>\n");
  }
  return svg;
}

}  // namespace

std::string series_colour(std::size_t index) {
  constexpr std::array kColours{"#3d8bfd", "#f08c2e", "#e25896", "#2fb380", "#9575fa", "#b0793f",
                                "#22b8cf", "#e5484d", "#a3b018", "#5c6bc0", "#d98cd9"};
  return kColours[index % kColours.size()];
}

std::string format_svg(const std::vector<Chart>& charts) {
  std::size_t height = kHeight;
  for (const Chart& chart : charts) height = std::max(height, kHeight + kLegendLine * chart.series.size() + 8);
  // In numbers for the ground too, since Qt's viewers take 100% for 100 pixels.
  const std::string size = text("width='", kWidth * charts.size(), "' height='", height, '\'');
  std::string svg = text("<svg xmlns='http://www.w3.org/2000/svg' ", size,
                         " font-family='sans-serif' font-size='12' fill='#333'>\n<rect ", size, " fill='white'/>\n");
  for (std::size_t i = 0; i < charts.size(); ++i)
    svg += text("<g transform='translate(", kWidth * i, ",0)'>\n", drawn(charts[i]), "</g>\n");
  return svg + "</svg>\n";
}

}  // namespace flowcurve
