#include "core/imaging/difference.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "core/imaging/matrix.h"

namespace flowcurve {

Pixels difference_map(const Pixels& pictures, const Pixels& references) {
  Pixels maps{pictures.shape, {}};
  const std::int64_t count = std::min(pictures.count(), references.count());
  if (count == 0) return maps;
  // All pictures as one tall one, since OpenCV builds the colour table anew at each call.
  const auto stacked = [&](const Pixels& pixels) {
    const cv::Mat first = matrix_of(pixels);
    return cv::Mat(first.rows * static_cast<int>(count), first.cols, CV_8UC3, first.data);
  };
  cv::Mat apart;
  cv::Mat strength;
  cv::Mat colours;
  cv::absdiff(stacked(pictures), stacked(references), apart);
  cv::transform(apart, strength, cv::Matx13f::all(255.F / 3 / kFullDifference));
  cv::applyColorMap(strength, colours, cv::COLORMAP_INFERNO);
  cv::cvtColor(colours, colours, cv::COLOR_BGR2RGB);
  maps.values = pixels_of(colours).values;
  return maps;
}

Pixels difference_scale() {
  Pixels ramp{{1, kFullDifference + 1, 3}, {}};
  for (int level = 0; level <= kFullDifference; ++level) ramp.values.insert(ramp.values.end(), 3, level);
  return difference_map(ramp, {ramp.shape, std::vector<std::uint8_t>(ramp.values.size())});
}

}  // namespace flowcurve
