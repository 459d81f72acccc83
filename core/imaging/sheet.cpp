#include "core/imaging/sheet.h"

#include <cmath>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/base/arithmetic.h"
#include "core/base/files.h"
#include "core/imaging/figure.h"
#include "core/imaging/matrix.h"

namespace flowcurve {
namespace {

constexpr int kGap = 2;
constexpr int kFigureSide = 256;
constexpr int kScatterSide = 768;
constexpr std::int64_t kMaxSheetPixels = std::int64_t{1} << 28;
/// OpenCV places marks between pixels through coordinates with this many fractional bits.
constexpr int kShift = 4;

cv::Scalar scalar(Rgb colour) { return cv::Scalar(colour.r, colour.g, colour.b); }

cv::Mat drawn(const Figure& figure, int side) {
  cv::Mat page(side, side, CV_8UC3, cv::Scalar::all(255));
  const auto at = [&](Spot spot) { return cv::Point(cv::Point2f(spot.x, spot.y) * ((side - 1) << kShift)); };
  for (const Figure::Box& box : figure.boxes) {
    const cv::Scalar tint = scalar(box.colour) * 0.25 + cv::Scalar::all(255 * 0.75);
    cv::rectangle(page, at(box.low), at(box.high), tint, cv::FILLED, cv::LINE_8, kShift);
    cv::rectangle(page, at(box.low), at(box.high), scalar(box.colour), 1, cv::LINE_8, kShift);
  }
  for (const Figure::Dot& dot : figure.dots)
    cv::circle(page, at(dot.at), 2 << kShift, scalar(dot.colour), cv::FILLED, cv::LINE_AA, kShift);
  return page;
}

}  // namespace

void check_sheet(const Card& card, const Shape& picture, std::int64_t count) {
  if (card.view == View::Scatter) return;
  const Shape cell = card.view == View::Image ? picture : Shape{kFigureSide, kFigureSide};
  const std::int64_t most = kMaxSheetPixels / ((cell.end()[-2] + kGap) * (cell.back() + kGap));
  if (count > most) refuse("a sheet holds at most ", most, " samples of this size, not ", count);
}

Pixels draw_sheet(const Card& card, const Batch& samples, const Pixels& pixels) {
  const bool images = card.view == View::Image;
  const std::int64_t count = images ? pixels.count() : samples.count();
  if (count == 0) refuse("there are no samples to draw");
  if (card.view == View::Scatter) return pixels_of(drawn(scatter_figure(card, samples), kScatterSide));

  const cv::Size cell = images ? matrix_of(pixels).size() : cv::Size(kFigureSide, kFigureSide);
  check_sheet(card, {cell.height, cell.width}, count);
  const cv::Size pitch = cell + cv::Size(kGap, kGap);
  int columns = static_cast<int>(std::ceil(std::sqrt(count)));
  // A full last row is worth one more column.
  if (columns > 2 && count % columns != 0 && count % (columns + 1) == 0) ++columns;
  const int rows = static_cast<int>(divide_up(count, columns));
  cv::Mat sheet(rows * pitch.height - kGap, columns * pitch.width - kGap, CV_8UC3, cv::Scalar::all(224));
  for (int i = 0; i < count; ++i) {
    const cv::Mat picture = images ? matrix_of(pixels, i) : drawn(sample_figure(card, samples[i]), kFigureSide);
    picture.copyTo(sheet(cv::Rect({i % columns * pitch.width, i / columns * pitch.height}, cell)));
  }
  return pixels_of(sheet);
}

void write_sheet(const std::filesystem::path& file, const Card& card, const Batch& samples, const Pixels& pixels) {
  const Pixels sheet = blaming(file, [&] { return draw_sheet(card, samples, pixels); });
  cv::Mat bgr;
  cv::cvtColor(matrix_of(sheet), bgr, cv::COLOR_RGB2BGR);
  std::vector<std::uint8_t> png;
  cv::imencode(".png", bgr, png);
  write_file(file, {reinterpret_cast<const char*>(png.data()), png.size()});
}

}  // namespace flowcurve
