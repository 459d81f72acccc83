#include "app/studio/window/sharing.h"

#include "app/studio/paths.h"
#include "app/studio/session/session.h"
#include "app/studio/window/film.h"
#include "core/base/outputs.h"
#include "core/imaging/sheet.h"
#include "widgets/plots/plot.h"

namespace flowcurve::studio {
namespace {

constexpr std::chrono::milliseconds kPlotPollInterval{100};

/// Saves run one after the other, since a newer one must not cancel an older.
void start_saving(Session& session, const std::filesystem::path& file, const std::function<void(const Watch&)>& write) {
  if (session.saving.running())
    return session.complain(
        QObject::tr("%1 was not saved, because another file is still being written.").arg(from_path(file)));
  session.saving.start(QObject::tr("Saving %1").arg(from_path(file.filename())),
                       [&session, file, write](const Job::Link& link) {
                         check_writable(file);
                         check_not_model_file(file);
                         write(link.watch);
                         return [&session, file] { emit session.saved(file); };
                       });
}

}  // namespace

void save_sheet(Session& session, const std::filesystem::path& file) {
  start_saving(session, file,
               [file, model = session.previewer.model(), plan = session.document.plan(),
                inputs = session.previewer.inputs()](const Watch& watch) {
                 const Preview preview = Sampler(model, Precision::Exact).preview(plan, *inputs, watch);
                 write_sheet(file, model->card(), preview.samples, preview.pixels);
               });
}

void save_plot(Session& session, Plot& plot, const std::filesystem::path& file) {
  if (plot.lines().empty()) {
    Previewer& previewer = session.previewer;
    const bool is_pending = session.loading.running() || previewer.teacher().running() ||
                            session.pinboard.job().running() || (previewer.stale() && !previewer.broken());
    if (!is_pending) return session.complain(QObject::tr("%1 was not saved: the plot is empty.").arg(from_path(file)));
    return QTimer::singleShot(kPlotPollInterval, &plot, [&session, &plot, file] { save_plot(session, plot, file); });
  }
  const QByteArray bytes = plot.exported(from_path(file).endsWith(".pdf", Qt::CaseInsensitive) ? "pdf" : "png");
  if (session.attempt([&] { write_output(file, bytes.toStdString()); })) emit session.saved(file);
}

void save_training_video(Session& session, const std::filesystem::path& file) {
  start_saving(session, file, [file, film = Film(session)](const Watch& watch) { film.write(file, watch); });
}

}  // namespace flowcurve::studio
