#pragma once

#include <QTimer>

#include "app/studio/session/document.h"
#include "app/studio/session/job.h"
#include "core/sampling/live_preview.h"
#include "core/training/distance.h"

namespace flowcurve::studio {

/// Which samples are shown.
struct Viewing {
  int seed = 0;
  int count = 1;
  Prompting prompting;
  bool operator==(const Viewing&) const = default;
};

/// Keeps the samples of the document's schedule, of the untrained solver and of the teacher up to date.
class Previewer : public QObject {
  Q_OBJECT

 public:
  explicit Previewer(const Document& document);

  /// Null for none. The guidance starts as the preset's, else the card's.
  void set_model(ModelPtr model);
  void set_viewing(const Viewing& viewing);
  /// As `Distance` takes it. One that fails to load leaves the old one in use.
  void set_distance(const std::string& name);
  void set_call(std::optional<int> call);
  void want_departures(bool wanted);
  /// Runs the teacher, which is done unasked unless it was cancelled or failed.
  void teach() { set_distance(distance_choice_); }

  [[nodiscard]] const ModelPtr& model() const { return request_.model; }
  [[nodiscard]] const Viewing& viewing() const { return viewing_; }
  [[nodiscard]] const std::shared_ptr<const Inputs>& inputs() const { return request_.inputs; }
  [[nodiscard]] const ReferencePtr& reference() const { return request_.reference; }
  [[nodiscard]] const std::shared_ptr<const Distance>& distance() const { return distance_; }
  [[nodiscard]] const std::string& distance_choice() const { return distance_choice_; }
  [[nodiscard]] const Frame& frame() const { return frame_; }
  /// The frame is of an older request.
  [[nodiscard]] bool stale() const { return frame_.request != newest_; }
  /// The newest request has failed.
  [[nodiscard]] bool broken() const { return failed_ == newest_; }
  /// All samples are up to date and scored.
  [[nodiscard]] bool settled() const {
    return reference() && !stale() && frame_.complete && !document_.dragging() && !document_.training();
  }
  [[nodiscard]] Job& teacher() { return teacher_; }

 signals:
  /// The model, the viewing, the distance or the teacher has changed.
  void setup_changed();
  /// The frame, or whether it is stale.
  void frame_changed();
  void failed(const QString& why, bool bad_input);

 private:
  void restart(const Viewing& viewing);
  void follow_document();
  [[nodiscard]] double get_preset_guidance() const;
  void follow_guidance();
  void request();
  void accept(const Frame& frame);

  const Document& document_;
  Viewing viewing_;
  std::optional<double> recorded_guidance_;  ///< The preset's, as it was last seen.
  std::string distance_choice_ = "auto";
  std::string working_choice_ = "auto";  ///< That of `distance_`, while another loads.
  std::shared_ptr<const Distance> distance_;
  PreviewRequest request_;
  std::uint64_t newest_ = 0;
  std::optional<std::uint64_t> failed_;
  std::uint64_t first_of_inputs_ = 0;  ///< Frames of earlier requests show other seeds or another model.
  Frame frame_;
  QTimer rest_;
  Job teacher_;
  LivePreview live_;
};

}  // namespace flowcurve::studio
