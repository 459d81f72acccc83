#pragma once

#include <string>
#include <vector>

namespace flowcurve {

/// A line chart as values, for the studio to show and the command line to write.
struct Chart {
  struct Point {
    double x, y;
  };
  struct Series {
    std::string name;
    std::vector<Point> points;
    bool dots = false;
    std::string colour;  ///< As #rrggbb. Empty takes the `series_colour` of its place.
  };

  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Series> series;
  bool logarithmic = false;  ///< In y, whose values must then be positive.
  bool whole = false;        ///< In x, whose ticks are then whole numbers.
};

std::string series_colour(std::size_t index);

/// The charts side by side. SVG is text, so a server without Qt or OpenCV can write it.
std::string format_svg(const std::vector<Chart>& charts);

}  // namespace flowcurve
