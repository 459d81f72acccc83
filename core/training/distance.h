#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/model/model.h"

namespace flowcurve {

class Metric;

/// How far samples are from the teacher's. Latents are compared after `decode`. Any thread may use it.
class Distance {
 public:
  /// `name` is perceptual, mse, chamfer, iou or a network file; auto picks by the card's view.
  explicit Distance(ModelPtr model, const std::string& name = "auto");
  ~Distance();

  /// What `auto` became, or the file's name.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// One number for each pair of samples.
  [[nodiscard]] std::vector<double> between(const Batch& samples, const Batch& targets) const;

  /// For code that includes Torch.
  [[nodiscard]] const Metric& metric() const { return *metric_; }

 private:
  ModelPtr model_;
  std::string name_;
  std::unique_ptr<Metric> metric_;
};

/// The name of a distance as people are shown it.
inline std::string get_distance_title(const std::string& name) { return name == "iou" ? "1 − mean IoU" : name; }

}  // namespace flowcurve
