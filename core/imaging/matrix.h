#pragma once

#include <opencv2/core.hpp>

#include "core/base/batch.h"

namespace flowcurve {

/// One picture as OpenCV sees it, without a copy and still in RGB. For reading only.
inline cv::Mat matrix_of(const Pixels& pixels, std::int64_t index = 0) {
  return {static_cast<int>(pixels.shape[0]), static_cast<int>(pixels.shape[1]), CV_8UC3,
          const_cast<std::uint8_t*>(pixels[index].data())};
}

/// A continuous RGB matrix as a batch of one.
inline Pixels pixels_of(const cv::Mat& rgb) { return {{rgb.rows, rgb.cols, 3}, {rgb.datastart, rgb.dataend}}; }

}  // namespace flowcurve
