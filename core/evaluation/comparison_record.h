#pragma once

#include "core/base/json.h"
#include "core/evaluation/comparison.h"

namespace flowcurve {

/// The file that lets a comparison resume: its settings, and the scores of each cell that is done.
class ComparisonRecord {
 public:
  /// Makes the folder. Throws FileError if it cannot be written, or holds a comparison with other settings.
  ComparisonRecord(const std::filesystem::path& folder, const Model& model, const ComparisonOptions& options);

  /// Fills in the cell if it is done, and tells whether it was.
  bool recall(const std::string& key, Cell& cell) const;
  void keep(const std::string& key, const Cell& cell);

 private:
  std::filesystem::path file_;
  Json json_;
};

}  // namespace flowcurve
