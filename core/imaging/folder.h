#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/batch.h"

namespace flowcurve {

inline constexpr std::size_t kMaxFolderFiles = 2'000'000;
inline constexpr int kMaxFolderDepth = 32;
inline constexpr std::uintmax_t kMaxImageBytes = 256 << 20;

struct ImageFolder {
  struct Entry {
    std::filesystem::path file;
    std::string label;  ///< The subfolder that it is in, or empty.
  };
  std::vector<Entry> images;         ///< In the order of their paths.
  std::vector<std::string> skipped;  ///< Folders that cannot be opened, with the cause.
};

/// Every file at any depth, but for hidden ones and those that commonly lie beside pictures, such as captions.
ImageFolder list_images(const std::filesystem::path& folder);

/// The middle of a picture, scaled to `shape` ([1 or 3, height, width]), as values from 0 to 255. It is turned as its
/// camera noted, and what is transparent becomes white. Throws FileError with the cause.
Batch read_image(const std::filesystem::path& file, const Shape& shape);

}  // namespace flowcurve
