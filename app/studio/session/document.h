#pragma once

#include <QObject>
#include <QUndoStack>
#include <functional>

#include "core/exchange/model_record.h"

namespace flowcurve::studio {

/// The preset being worked on, with its undo history. The schedule that it shows always compiles.
class Document : public QObject {
  Q_OBJECT

 public:
  Document();

  /// What is on screen: a drag, else a training run's progress, else the preset as it runs on this source.
  [[nodiscard]] const Schedule& schedule() const { return shown_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const Source& source() const { return source_; }
  /// What saving writes, which during training is the best so far.
  [[nodiscard]] const Preset& preset() const { return candidate_ ? *candidate_ : preset_; }
  /// The same with `get_own_record`, by which a file can be exported without the model.
  [[nodiscard]] Preset to_keep() const;
  /// What the preset is for. One that records nothing is for the loaded model, unless it is a list, whose space says.
  [[nodiscard]] ModelRecord get_own_record() const;
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  [[nodiscard]] QString title() const;
  [[nodiscard]] bool modified() const { return !history_.isClean() || candidate_.has_value(); }
  /// Neither opened from a file nor edited.
  [[nodiscard]] bool untouched() const { return file_.empty() && history_.count() == 0 && !modified(); }
  /// The schedule has a refinement that fits it, on or off.
  [[nodiscard]] bool refinable() const;
  [[nodiscard]] bool dragging() const { return draft_.has_value(); }
  [[nodiscard]] bool training() const { return progress_.has_value(); }
  [[nodiscard]] const QUndoStack& history() const { return history_; }

  /// The loaded model, if there is one. The schedule is shown as it runs there, and stays the schedule of its own
  /// record.
  void set_model(const std::optional<ModelRecord>& model);
  /// The guidance of the preview, which an edit on the preset's own model records.
  void set_guidance(std::optional<double> guidance);
  /// One undo step that makes this a schedule for another model or family.
  void retarget(const ModelRecord& record);
  /// Starts afresh.
  void reset(Preset preset, std::filesystem::path file = {}, bool modified = false);
  /// If it throws, nothing has changed.
  void save(const std::filesystem::path& file);

  /// One undo step. An edit that gives no valid schedule is refused, and changes nothing.
  void edit(const QString& what, const std::function<void(Schedule&)>& change);
  void switch_refinement(bool enabled);
  void replace(const QString& what, const Preset& preset);
  void undo();
  void redo();

  /// Shows a step of a gesture. One that gives no valid schedule is passed over.
  void draft(const Schedule& schedule);
  void commit_draft(const QString& what);
  void discard_draft();

  /// For a training run, which is one undo step however much it shows.
  void show_progress(const Schedule& schedule);
  void offer(Preset best);
  /// Commits the last offer, if there was one.
  void end_progress();

 signals:
  /// What is on screen has changed.
  void changed();
  /// The preset, its file or its modified mark has.
  void stored();
  /// The user is about to change the schedule, so a training run must hand it over.
  void interrupting();
  /// The user makes an edit or takes one back. It comes before any complaint about the result.
  void edited();
  /// Another preset takes its place.
  void replaced();
  void refused(const QString& why);
  void refinement_lapsed();

 private:
  class Step;
  void interrupt();
  void commit(const QString& what, const Schedule& schedule);
  void push(const QString& what, const Preset& preset);
  void store();
  void show();

  Preset preset_;
  std::optional<Schedule> draft_;
  std::optional<Schedule> progress_;
  std::optional<Preset> candidate_;
  std::optional<Preset> trained_;  ///< The last preset with scores, which come back if its schedule does.
  std::optional<ModelRecord> model_;
  std::filesystem::path file_;
  Source source_;
  Schedule shown_;
  Plan plan_;
  bool interrupting_ = false;
  QUndoStack history_;
};

}  // namespace flowcurve::studio
