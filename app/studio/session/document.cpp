#include "app/studio/session/document.h"

#include <QScopedValueRollback>

#include "app/studio/paths.h"
#include "core/schedule/compile.h"
#include "core/schedule/editing.h"

namespace flowcurve::studio {

class Document::Step : public QUndoCommand {
 public:
  Step(const QString& what, Preset& target, Preset other)
      : QUndoCommand(what), target_(target), other_(std::move(other)) {}

  void redo() override { std::swap(target_, other_); }
  void undo() override { std::swap(target_, other_); }

 private:
  Preset& target_;
  Preset other_;
};

Document::Document() { show(); }

QString Document::title() const {
  if (!file_.empty()) return from_path(file_.filename());
  return preset_.name.empty() ? tr("Untitled") : QString::fromStdString(preset_.name).simplified().left(80);
}

bool Document::refinable() const { return refinement_fits(shown_, source_); }

void Document::show() {
  const Convention convention = *(model_ ? *model_ : resolve_record(preset_)).convention;
  const Schedule& wanted = draft_ ? *draft_ : progress_ ? *progress_ : preset_.schedule;
  try {
    if (convention != source_.convention()) source_ = Source(convention);
    shown_ = reconciled(wanted, source_);
  } catch (const InputError& error) {
    shown_ = untrained(wanted, source_);
    emit refused(
        tr("This schedule cannot run on this kind of model, so the plain solver is shown: %1.").arg(error.what()));
  }
  plan_ = compile(shown_, source_);
  if (!interrupting_) emit changed();
}

void Document::store() {
  if (preset_.training) trained_ = preset_;
  emit stored();
  show();
}

void Document::interrupt() {
  // The editors must not see the run's result flash by, or the point would jump in the user's hand.
  const QScopedValueRollback quiet(interrupting_, true);
  emit interrupting();
}

void Document::set_model(const std::optional<ModelRecord>& model) {
  interrupt();
  draft_.reset();
  model_ = model;
  show();
}

void Document::set_guidance(std::optional<double> guidance) {
  if (model_) model_->guidance = guidance;
}

void Document::retarget(const ModelRecord& record) {
  interrupt();
  Preset next = preset_;
  try {
    next.schedule = reconciled(next.schedule, Source(*record.convention));
  } catch (const InputError& error) {
    show();
    return emit refused(tr("This schedule cannot run on that kind of model: %1.").arg(error.what()));
  }
  // Families that share a parameterization often share no guidance and no shape, so nothing is carried over.
  next.model = record;
  next.training.reset();
  const bool lapsed = preset_.schedule.refined() && !next.schedule.refined();
  replace(tr("Changing the model family"), next);
  if (lapsed) emit refinement_lapsed();
}

void Document::reset(Preset preset, std::filesystem::path file, bool modified) {
  interrupt();
  history_.clear();
  if (modified) history_.resetClean();
  preset_ = std::move(preset);
  file_ = std::move(file);
  draft_.reset();
  trained_.reset();
  emit replaced();
  store();
}

ModelRecord Document::get_own_record() const {
  const bool adopts_model = model_ && !preset().model && preset().schedule.steps.kind != Spacing::Sigmas;
  return adopts_model ? *model_ : resolve_record(preset());
}

Preset Document::to_keep() const {
  Preset kept = preset();
  if (!kept.model) kept.model = get_own_record();
  return kept;
}

void Document::save(const std::filesystem::path& file) {
  Preset saved = to_keep();
  if (saved.name.empty() || file != file_) saved.name = file.stem().string();
  write_preset(file, saved);
  file_ = file;
  preset_.name = saved.name;
  if (candidate_) {
    candidate_->name = saved.name;
    history_.resetClean();
  } else {
    history_.setClean();
  }
  emit stored();
}

void Document::push(const QString& what, const Preset& preset) {
  if (preset != preset_) history_.push(new Step(what, preset_, preset));
  store();
}

void Document::commit(const QString& what, const Schedule& schedule) {
  draft_.reset();
  const bool lapsed = preset_.schedule.refined() && schedule.refinement && !refinement_fits(schedule, source_);
  Preset next = preset_;
  next.schedule = schedule;
  const bool scored = trained_ && trained_->schedule == schedule;
  next.training = scored ? trained_->training : std::nullopt;
  if (scored) {
    next.model = trained_->model;
  } else if (model_ || next.model) {
    const ModelRecord own = get_own_record();
    next.model = model_ && own.hash == model_->hash && own.convention == model_->convention ? *model_ : own;
  }
  emit edited();
  push(what, next);
  if (lapsed) emit refinement_lapsed();
}

void Document::edit(const QString& what, const std::function<void(Schedule&)>& change) {
  interrupt();
  Schedule schedule = shown_;
  try {
    change(schedule);
    schedule = reconciled(schedule, source_);
  } catch (const InputError& error) {
    show();
    return emit refused(tr("%1 was not applied: %2.").arg(what, error.what()));
  }
  if (schedule == shown_) return show();
  commit(what, schedule);
}

void Document::switch_refinement(bool enabled) {
  edit(tr("Switching the refinement"), [&](Schedule& schedule) {
    if (schedule.refinement) schedule.refinement->enabled = enabled;
  });
}

void Document::replace(const QString& what, const Preset& preset) {
  interrupt();
  draft_.reset();
  emit edited();
  emit replaced();
  push(what, preset);
}

void Document::undo() {
  interrupt();
  draft_.reset();
  emit edited();
  history_.undo();
  store();
}

void Document::redo() {
  interrupt();
  draft_.reset();
  emit edited();
  history_.redo();
  store();
}

void Document::draft(const Schedule& schedule) {
  try {
    draft_ = reconciled(schedule, source_);
  } catch (const InputError&) {
    return;
  }
  interrupt();
  show();
}

void Document::commit_draft(const QString& what) {
  if (draft_) commit(what, Schedule(*draft_));
}

void Document::discard_draft() {
  if (std::exchange(draft_, std::nullopt)) show();
}

void Document::show_progress(const Schedule& schedule) {
  progress_ = schedule;
  show();
}

void Document::offer(Preset best) {
  if (best == preset()) return;
  candidate_ = std::move(best);
  emit stored();
}

void Document::end_progress() {
  progress_.reset();
  push(tr("Training"), std::exchange(candidate_, std::nullopt).value_or(preset_));
}

}  // namespace flowcurve::studio
