#include "core/imaging/video.h"

#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include "core/base/files.h"
#include "core/base/temporary_file.h"
#include "core/imaging/matrix.h"

namespace flowcurve {
namespace {

namespace fs = std::filesystem;
constexpr std::uintmax_t kMaxVideoBytes = std::uintmax_t{1} << 30;

}  // namespace

void write_video(const fs::path& file, int count, double frames_a_second, const std::function<Pixels(int)>& frame) {
  check_writable(file);
  // The encoder picks the container by the suffix.
  const TemporaryFile draft(".mp4");
  cv::VideoWriter writer;
  for (int i = 0; i < count; ++i) {
    const Pixels picture = frame(i);
    cv::Mat bgr;
    cv::cvtColor(matrix_of(picture), bgr, cv::COLOR_RGB2BGR);
    const int h264 = cv::VideoWriter::fourcc('a', 'v', 'c', '1');
    if (i == 0 && !writer.open(draft.path(), cv::CAP_FFMPEG, h264, frames_a_second, bgr.size()))
      throw FileError(file, "the video encoder could not start");
    writer.write(bgr);
  }
  writer.release();
  // The encoder does not report a full disk, so count what it wrote.
  if (cv::VideoCapture(draft.path(), cv::CAP_FFMPEG).get(cv::CAP_PROP_FRAME_COUNT) != count)
    throw FileError(file, "the video came out incomplete; is the disk full?");
  write_file(file, read_file(draft.path(), kMaxVideoBytes));
}

}  // namespace flowcurve
