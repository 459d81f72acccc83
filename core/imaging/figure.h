#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/batch.h"
#include "core/exchange/card.h"

// Samples that are not images, as marks in the unit square with y downward. Sheets and the viewport draw the same ones.
namespace flowcurve {

struct Rgb {
  std::uint8_t r, g, b;
};

struct Spot {
  float x, y;
};

struct Figure {
  struct Stroke {
    std::vector<Spot> spots;
    Rgb colour;
  };
  struct Box {
    Spot low, high;
    Rgb colour;
    int kind;  ///< An index into the card's classes.
  };
  struct Dot {
    Spot at;
    Rgb colour;
  };

  std::vector<Stroke> strokes;
  std::vector<Box> boxes;  ///< Largest first, so that none hides another.
  std::vector<Dot> dots;   ///< Farthest first.
};

/// Where a point cloud is seen from, in radians. Its third coordinate points up.
struct Orbit {
  double turn = 0.7;
  double tilt = 0.35;
};

/// All 2-D samples in one figure, each with a trail through its `states` and a colour of its own.
Figure scatter_figure(const Card& card, const Batch& samples, std::span<const Batch> states = {});

/// One point cloud or layout.
Figure sample_figure(const Card& card, std::span<const float> sample, const Orbit& orbit = {});

/// Adds a stroke from each 2-D sample, point or box of `samples` to its counterpart in `targets`.
void add_misses(Figure& figure, const Card& card, std::span<const float> samples, std::span<const float> targets,
                const Orbit& orbit = {});

}  // namespace flowcurve
