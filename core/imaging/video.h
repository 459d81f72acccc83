#pragma once

#include <filesystem>
#include <functional>

#include "core/base/batch.h"

namespace flowcurve {

/// Writes `count` frames, all of one even size, as H.264 in MP4. Atomic, also when `frame` throws.
void write_video(const std::filesystem::path& file, int count, double frames_a_second,
                 const std::function<Pixels(int)>& frame);

}  // namespace flowcurve
