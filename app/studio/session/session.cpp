#include "app/studio/session/session.h"

#include "app/studio/paths.h"
#include "app/studio/session/library.h"
#include "widgets/texts.h"

namespace flowcurve::studio {

Session::Session() {
  for (const Job* job : {&loading, &saving, &previewer.teacher(), &trainer.job(), &pinboard.job(), &slopes.job()})
    connect(job, &Job::failed, this, &Session::complain);
  connect(&previewer, &Previewer::failed, this, &Session::complain);
  connect(&previewer.teacher(), &Job::cancelled, this, [this] {
    emit noticed(
        {tr("Without the teacher there are no scores."), false, tr("Run the teacher"), [this] { previewer.teach(); }});
  });
  connect(&previewer, &Previewer::setup_changed, this, [this] {
    const bool guided = previewer.model() && previewer.model()->card().supports_guidance();
    document.set_guidance(guided ? std::optional(previewer.viewing().prompting.guidance) : std::nullopt);
  });
  connect(&document, &Document::edited, this, &Session::moved_on);
  connect(&trainer.job(), &Job::began, this, &Session::moved_on);
  connect(&document, &Document::refused, this, [this](const QString& why) { complain(why); });
  connect(&document, &Document::refinement_lapsed, this, [this] {
    emit noticed(
        {tr("The refinement was made for the schedule as it was, so it is now off. Train again for a new one."), false,
         tr("Undo"), [this] { document.undo(); }});
  });
}

void Session::complain(const QString& why, bool bad_input) {
  emit noticed({why, true});
  emit failed(why, bad_input);
}

bool Session::attempt(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    complain(QString::fromUtf8(error.what()), dynamic_cast<const InputError*>(&error) != nullptr);
    return false;
  }
}

void Session::open_model(const std::filesystem::path& file, const LoadOptions& options) {
  if (!previewer.model() && document.untouched()) document.reset(starting_preset(file));
  LoadOptions chosen = options;
  chosen.device = device;
  loading.start(tr("Loading %1").arg(from_path(file.filename())),
                [this, file, chosen](const Job::Link& link) -> Job::Then {
                  try {
                    const ModelPtr model = Model::load(file, chosen);
                    link.watch.check();
                    return [this, model] { attempt([&] { adopt(model); }); };
                  } catch (const MissingCard& error) {
                    return [this, file, why = QString::fromUtf8(error.what())] {
                      ask_for_card ? ask_for_card(file) : complain(why);
                    };
                  }
                });
}

void Session::adopt(const ModelPtr& model) {
  trainer.forget();
  if (previewer.model() && document.untouched()) document.reset(starting_preset(model->file()));
  document.set_model(model->record());
  previewer.set_model(model);
  const QStringList notes = string_list(model->notes());
  if (!notes.empty()) emit noticed({notes.join(' ')});
  check_fit();
  emit model_opened();
}

void Session::close_model() {
  loading.drop();
  trainer.forget();
  emit moved_on();
  previewer.set_model(nullptr);
  document.set_model(std::nullopt);
  emit model_opened();
}

void Session::check_fit() {
  const Preset preset = document.to_keep();
  const ModelPtr& model = previewer.model();
  const auto mismatch = model ? describe_mismatch(preset, model->record()) : std::nullopt;
  if (!mismatch) return;
  Notice notice{QString::fromStdString(*mismatch) + tr(" It is previewed here, and exported for its own model.")};
  if (const auto own = bundled_model_of(preset); own && *own != model->file()) {
    notice.remedy = tr("Open %1").arg(from_path(own->stem()));
    notice.act = [this, file = *own] { open_model(file); };
  }
  emit noticed(notice);
}

}  // namespace flowcurve::studio
