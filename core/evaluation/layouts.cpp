#include "core/evaluation/layouts.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

namespace flowcurve {
namespace {
using Box = Eigen::AlignedBox2d;

/// On a page of 1 by 1, without the rows that mean "no box".
std::vector<Box> boxes_of(const Card& card, std::span<const float> layout) {
  std::vector<Box> boxes;
  const std::size_t width = card.shape.back();
  for (std::size_t first = 0; first < layout.size(); first += width) {
    const auto scores = layout.subspan(first + 4, width - 4);
    if (std::ranges::max_element(scores) + 1 == scores.end()) continue;
    const Eigen::Array4d row = (Eigen::Array4f::Map(&layout[first]).cast<double>() - card.low) / (card.high - card.low);
    const Eigen::Array2d half = row.tail<2>().max(0) / 2;
    boxes.emplace_back((row.head<2>() - half).matrix(), (row.head<2>() + half).matrix());
  }
  return boxes;
}

}  // namespace

double alignment(const Card& card, std::span<const float> layout) {
  const std::vector<Box> boxes = boxes_of(card, layout);
  double sum = 0;
  for (const Box& a : boxes) {
    double gap = 1;
    for (const Box& b : boxes) {
      if (&a == &b) continue;
      gap = std::min({gap, (a.min() - b.min()).cwiseAbs().minCoeff(), (a.max() - b.max()).cwiseAbs().minCoeff(),
                      (a.center() - b.center()).cwiseAbs().minCoeff()});
    }
    if (gap < 1) sum -= std::log1p(-gap);
  }
  return boxes.empty() ? 0 : sum / static_cast<double>(boxes.size());
}

double overlap(const Card& card, std::span<const float> layout) {
  const std::vector<Box> boxes = boxes_of(card, layout);
  double sum = 0;
  for (const Box& a : boxes) {
    for (const Box& b : boxes) {
      if (&a != &b && a.volume() > 0 && a.intersects(b)) sum += a.intersection(b).volume() / a.volume();
    }
  }
  return boxes.empty() ? 0 : sum / static_cast<double>(boxes.size());
}

}  // namespace flowcurve
