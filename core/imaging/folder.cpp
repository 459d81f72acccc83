#include "core/imaging/folder.h"

#include <algorithm>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <regex>
#include <set>

#include "core/base/files.h"

namespace flowcurve {
namespace {
namespace fs = std::filesystem;

bool is_clutter(const fs::path& path) {
  static const std::regex kBeside(R"(\.(txt|jsonl?|csv|md|xml|db|ini))", std::regex::icase);
  const std::string name = path.filename().string();
  std::error_code error;
  return name.starts_with('.') || name == "__MACOSX" ||
         (std::regex_match(path.extension().string(), kBeside) && !fs::is_directory(path, error));
}

/// `seen` keeps links from leading round in a circle.
void gather(const fs::path& folder, const std::string& label, int depth, std::set<fs::path>& seen, ImageFolder& found) {
  if (depth > kMaxFolderDepth) refuse("has folders more than ", kMaxFolderDepth, " levels deep");
  std::error_code error;
  if (!seen.insert(fs::canonical(folder, error)).second) return;
  std::set<fs::path> paths;
  for (const fs::path& path : fs::directory_iterator(folder, error)) {
    if (!is_clutter(path)) paths.insert(path);
    if (found.images.size() + paths.size() > kMaxFolderFiles) refuse("has more than ", kMaxFolderFiles, " files");
  }
  if (error) found.skipped.emplace_back(FileError(folder, "cannot be read: " + error.message()).what());
  for (const fs::path& path : paths) {
    if (fs::is_directory(path, error))
      gather(path, label.empty() ? path.filename().string() : label, depth + 1, seen, found);
    else
      found.images.push_back({path, label});
  }
}

/// OpenCV would return the part of such a picture that is there, and say nothing.
bool is_cut_short(std::string_view jpeg) {
  // A thumbnail in the header has an end marker of its own, so the search starts at the picture's first scan.
  const auto byte = [&](std::size_t i) -> std::size_t { return static_cast<std::uint8_t>(jpeg[i]); };
  std::size_t at = 2;
  while (at + 4 <= jpeg.size() && byte(at) == 0xff && byte(at + 1) != 0xda)
    at += byte(at + 1) == 0xff ? 1 : 2 + 256 * byte(at + 2) + byte(at + 3);
  return jpeg.find("\xff\xd9", at) == jpeg.npos;
}

/// The EXIF orientation of a PNG or WebP, from 1 to 8. OpenCV applies a WebP's never, and a PNG's only without alpha.
int orientation(std::string_view bytes) {
  using namespace std::string_view_literals;
  const std::size_t exif = bytes.starts_with("RIFF")      ? bytes.find("EXIF")
                           : bytes.starts_with("\x89PNG") ? bytes.find("eXIf")
                                                          : bytes.npos;
  // The tag, its type and its count, up to the value's low byte, in each byte order.
  for (const std::string_view entry : {"\x12\1\3\0\1\0\0\0"sv, "\1\x12\0\3\0\0\0\1\0"sv}) {
    const std::size_t at = bytes.find(entry, exif);
    if (at != bytes.npos && at + entry.size() < bytes.size()) return bytes[at + entry.size()];
  }
  return 1;
}

cv::Mat upright(cv::Mat image, int orientation) {
  if (orientation >= 5 && orientation <= 8) image = image.t();
  if (std::set{2, 3, 6, 7}.contains(orientation)) cv::flip(image, image, 1);
  if (std::set{3, 4, 7, 8}.contains(orientation)) cv::flip(image, image, 0);
  return image;
}

cv::Mat decode(const fs::path& file) {
  std::string bytes = read_file(file, kMaxImageBytes);
  if (bytes.empty()) throw FileError(file, "is empty");
  // OpenCV's decoder aborts the program on a damaged one.
  if (bytes.size() > 128 && bytes.compare(128, 4, "DICM") == 0)
    throw FileError(file, "is a DICOM file; convert it to PNG or TIFF");
  const bool jpeg = bytes.starts_with("\xff\xd8");
  if (jpeg && is_cut_short(bytes)) throw FileError(file, "is cut short");
  // UNCHANGED alone keeps transparency, but it ignores a camera's orientation, and a JPEG is never transparent.
  const int flags = jpeg ? cv::IMREAD_COLOR : cv::IMREAD_UNCHANGED;
  cv::Mat image = cv::imdecode(cv::Mat(1, static_cast<int>(bytes.size()), CV_8U, bytes.data()), flags);
  if (image.empty()) throw FileError(file, "is damaged, or not a picture that OpenCV reads");
  if (std::set{CV_8S, CV_16S, CV_32S}.contains(image.depth()))
    throw FileError(file, "holds signed integers, which have no agreed black and white");
  return upright(image, orientation(bytes));
}

cv::Mat middle(const cv::Mat& image, cv::Size like) {
  const double scale = std::min(1.0 * image.cols / like.width, 1.0 * image.rows / like.height);
  const cv::Size size(std::max(cvRound(like.width * scale), 1), std::max(cvRound(like.height * scale), 1));
  return image({cv::Point((image.cols - size.width) / 2, (image.rows - size.height) / 2), size});
}

cv::Mat opaque_bgr(cv::Mat image) {
  image.convertTo(image, CV_8U, image.depth() == CV_8U ? 1 : image.depth() == CV_16U ? 1.0 / 257 : 255);
  if (image.channels() == 1) cv::cvtColor(image, image, cv::COLOR_GRAY2BGR);
  if (image.channels() == 3) return image;
  cv::Mat ink = cv::Scalar(255, 255, 255, 0) - image;
  cv::mixChannels(image, ink, {3, 3});
  cv::cvtColor(ink, ink, cv::COLOR_RGBA2mRGBA);
  cv::cvtColor(ink, ink, cv::COLOR_BGRA2BGR);
  return cv::Scalar::all(255) - ink;
}

}  // namespace

ImageFolder list_images(const fs::path& folder) {
  ImageFolder found;
  std::set<fs::path> seen;
  blaming(folder, [&] { gather(folder, "", 0, seen, found); });
  return found;
}

Batch read_image(const fs::path& file, const Shape& shape) {
  const cv::Size size(static_cast<int>(shape[2]), static_cast<int>(shape[1]));
  try {
    cv::Mat image = opaque_bgr(middle(decode(file), size));
    cv::resize(image, image, size, 0, 0, image.cols >= size.width ? cv::INTER_AREA : cv::INTER_LINEAR);
    // A matrix of its own, since a picture that was only cropped is a view with gaps.
    cv::Mat colours;
    cv::cvtColor(image, colours, shape[0] == 1 ? cv::COLOR_BGR2GRAY : cv::COLOR_BGR2RGB);
    const cv::Mat planes = colours.reshape(1, size.area()).t();
    return {shape, {planes.datastart, planes.dataend}};
  } catch (const cv::Exception& error) {
    if (error.func == "validateInputImageSize") throw FileError(file, "has more than 2³⁰ pixels, or 2²⁰ on a side");
    throw FileError(file, "cannot be decoded: " + error.err);
  }
}

}  // namespace flowcurve
