#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/sampling/reference.h"
#include "core/sampling/worker.h"

namespace flowcurve {

struct PreviewRequest {
  ModelPtr model;
  std::shared_ptr<const Inputs> inputs;  ///< Results are reused for as long as this is the same object.
  ReferencePtr reference;                ///< For those inputs, or null while the teacher works.
  Plan plan;
  Plan untrained;
  /// Another request will follow soon, so only as many samples are made as fit in `hurried_seconds`.
  bool hurried = false;
  double hurried_seconds = 0.1;
  std::optional<int> call;  ///< The call whose state and estimate are wanted.
  bool departures = false;
};

/// Previews the newest request on a thread of its own. A request that has started always yields its first samples,
/// since dropping it at every mouse move would starve the display; the rest of its work gives way to a newer one.
class LivePreview {
 public:
  /// Both are called on that thread, with request numbers that never fall.
  LivePreview(std::function<void(Frame)> show, std::function<void(std::uint64_t, std::string)> fail);
  ~LivePreview();

  /// Returns the request's number.
  std::uint64_t request(PreviewRequest request);
  /// Frees the last request's model and results, once the running request has stopped.
  void release_model();

 private:
  class Painter;
  std::unique_ptr<Painter> painter_;
  std::function<void(std::uint64_t, std::string)> fail_;
  std::uint64_t newest_ = 0;
  Worker worker_{5};
};

}  // namespace flowcurve
