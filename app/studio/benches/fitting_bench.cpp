#include <QDoubleSpinBox>
#include <QMessageBox>

#include "app/studio/benches/bench.h"
#include "app/studio/benches/fit_view.h"
#include "app/studio/paths.h"
#include "core/base/stopwatch.h"
#include "core/fitting/charts.h"
#include "core/fitting/checkpoint.h"
#include "core/imaging/sheet.h"
#include "core/model/starter.h"
#include "core/schedule/profiles.h"
#include "widgets/pictures.h"
#include "widgets/texts.h"

namespace flowcurve::studio {
namespace {
using Pick = PathField::Pick;

constexpr int kLiveSamples = 25;
constexpr double kSecondsBetweenStatuses = 0.2;

class FittingBench : public Bench {
 public:
  explicit FittingBench(Session& session)
      : Bench(session, tr("Fit a network")),
        view_(new FitView),
        open_(described(new QPushButton(icon("model"), tr("&Open it")), tr("Open it"),
                        tr("Open the saved network in the main window."))) {
    add_network_settings();
    add_run_settings();
    add_quality_settings();
    results_->addWidget(view_);
    buttons_->addWidget(open_);
    resize(1280, 660);
    data_->setFocus();
    connect(open_, &QPushButton::clicked, this, [this] { session_.open_model(saved_); });
    follow(*origin_, &QComboBox::currentIndexChanged);
    follow(*profile_, &QComboBox::currentIndexChanged);
  }

 private:
  QSpinBox* add_number(const QString& name, std::int64_t lowest, std::int64_t highest, std::int64_t value,
                       const QString& tip) {
    auto* box = add_row(number_box<QSpinBox>(static_cast<int>(lowest), static_cast<int>(highest)), name, tip);
    box->setValue(static_cast<int>(value));
    return box;
  }

  void add_network_settings() {
    const FitOptions usual;
    add_heading(tr("Network"));
    data_ = add_row(new PathField(tr("A folder or an array")), tr("Data"),
                    tr("A folder of pictures whose subfolders are labels, or a .npy or .npz array."))
                ->offer(Pick::File, tr("Arrays (*.npy *.npz)"))
                ->offer(Pick::Folder);
    out_ = add_row(new PathField(tr("A new .pt file")), tr("Save to"),
                   tr("The network is saved here every minute, with a checkpoint beside it."))
               ->offer(Pick::NewFile, script_filter());
    origin_ = add_row(choice_box({tr("A small new network"), tr("The open model")}), tr("Start from"),
                      tr("The open model must be a flow that predicts a velocity. Its own file is left as it is."));
    side_ = add_number(tr("Size"), 4, kMaxFitSide, usual.side,
                       tr("A folder's pictures are cropped to squares of this side."));
    side_->setSuffix(tr(" px"));
    width_ = add_number(tr("Width"), 8, kMaxStarterWidth, usual.width,
                        tr("The channels of the new network's first layers."));
    width_->setSingleStep(8);
    QStringList titles;
    for (const Profile& profile : profiles()) titles.append(QString::fromStdString(profile.title));
    profile_ = add_row(choice_box(titles), tr("Profile"),
                       tr("The velocity profile: at the time t, an example lies at α(t) between noise and data."));
    takes_ = add_row(
        choice_box({tr("Automatic"), tr("The position α(t)"), tr("The clock t")}), tr("Time input"),
        tr("What the network is told. Automatic gives a new network the clock, and a model what it took before."));
  }

  void add_run_settings() {
    const FitOptions usual;
    add_heading(tr("Training"));
    steps_ = add_number(tr("Steps"), 1, kMaxFitSteps, usual.steps, tr("In all, with those before a resume."));
    steps_->setSingleStep(500);
    batch_ = add_number(tr("Batch"), 1, kMaxFitBatch, usual.batch, tr("Examples a step."));
    rate_ = add_row(number_box<QDoubleSpinBox>(0.0, 1.0), tr("Rate"),
                    tr("The learning rate. Automatic is 0.002 for a new network and 0.0002 for a model."));
    rate_->setDecimals(6);
    rate_->setSingleStep(1e-4);
    rate_->setSpecialValueText(tr("Automatic"));
    average_ = add_row(number_box<QDoubleSpinBox>(0.0, 1.0), tr("Averaging"),
                       tr("The decay of the running average of the weights, which is what is saved."));
    average_->setDecimals(4);
    average_->setMaximum(0.9999);
    average_->setSingleStep(1e-3);
    average_->setValue(usual.average_decay);
    flips_ = add_check(tr("Mirror pictures at random"),
                       tr("Switch it off for writing, and whatever else has a left and a right."));
    flips_->setChecked(usual.flips);
  }

  void add_quality_settings() {
    const QualityOptions usual;
    add_heading(tr("Quality"), tr("The Fréchet distance of Euler samples from real data, measured ten times a run."));
    samples_ = add_number(tr("Count"), 2, kMaxQualitySamples, usual.samples, tr("Samples a measurement."));
    low_ = add_number(tr("Low NFE"), 1, kMaxCalls, usual.low_nfe, tr("Also the NFE of the error account."));
    high_ = add_number(tr("High NFE"), 1, kMaxCalls, usual.high_nfe, tr("Most of a measurement's time goes here."));
    features_ = add_network_row(tr("Features"), tr("Built in"),
                                tr("A .pt2 or TorchScript network that turns a sample into a vector."));
    reference_ = add_reference_row(tr("The data"), tr("Held-out examples, or a .npz with their mu and sigma."));
  }

  [[nodiscard]] FitOptions chosen() const {
    if (data_->path().empty()) refuse(tr("Choose the data to train on.").toStdString());
    if (out_->path().empty()) refuse(tr("Choose a file to save the network to.").toStdString());
    FitOptions options{.data = data_->path(),
                       .out = std::filesystem::absolute(out_->path()),
                       .device = session_.device,
                       .pace = profiles().at(profile_->currentIndex()).pace,
                       .side = side_->value(),
                       .width = width_->value(),
                       .steps = steps_->value(),
                       .batch = batch_->value(),
                       .rate = rate_->value(),
                       .average_decay = average_->value(),
                       .flips = flips_->isChecked(),
                       .quality = {.samples = samples_->value(),
                                   .low_nfe = low_->value(),
                                   .high_nfe = high_->value(),
                                   .reference = reference_->path()},
                       .live_samples = kLiveSamples};
    if (!options.out.has_extension()) options.out += ".pt";
    if (takes_->currentIndex() > 0) options.takes = static_cast<TimeInput>(takes_->currentIndex() - 1);
    if (!features_->path().empty()) options.quality.features = features_->path();
    if (origin_->currentIndex() == 0) return options;
    const ModelPtr& model = session_.previewer.model();
    if (!model) refuse(tr("Open a model first.").toStdString());
    options.model = model->file();
    options.model_card = model->card();
    return options;
  }

  /// Nothing if the user cancels.
  std::optional<Existing> ask_about(const std::filesystem::path& out) {
    const bool resumable = QFile::exists(from_path(checkpoint_of(out)));
    if (!resumable && !QFile::exists(from_path(out))) return Existing::Refuse;
    QMessageBox question(QMessageBox::Warning, tr("An earlier run"),
                         tr("“%1” exists already.").arg(from_path(out.filename())), QMessageBox::Cancel, this);
    question.setTextFormat(Qt::PlainText);
    const QPushButton* replace = question.addButton(tr("Replace it"), QMessageBox::DestructiveRole);
    QPushButton* resume = resumable ? question.addButton(tr("Resume"), QMessageBox::AcceptRole) : nullptr;
    resume ? question.setDefaultButton(resume) : question.setDefaultButton(QMessageBox::Cancel);
    question.exec();
    if (question.clickedButton() == replace) return Existing::Overwrite;
    return resume && question.clickedButton() == resume ? std::optional(Existing::Resume) : std::nullopt;
  }

  void start() override {
    FitOptions options = chosen();
    validate(options);
    const std::optional<Existing> existing = ask_about(options.out);
    if (!existing || !may_run({features_})) return;
    options.existing = *existing;
    running_ = options;
    saved_.clear();
    view_->clear();
    show_notes({});
    say(tr("Reading the data…"));
    job_.start(tr("Fitting %1").arg(from_path(options.out.filename())),
               [this, options](const Job::Link& link) -> Job::Then {
                 return [this, report = fit(options, link.watch.stop, listener(link))] { finish(report); };
               });
  }

  /// Runs on the job's thread, and posts no more than the window can use.
  std::function<void(const FitUpdate&)> listener(const Job::Link& link) {
    return [this, &link, clock = Stopwatch(), points = std::optional<std::size_t>()](const FitUpdate& update) mutable {
      if (update.stage == FitStage::Reading) return;
      link.watch.progress(update.fraction);
      const FitReport& report = update.report;
      if (!points) link.post([this, notes = report.notes] { show_notes(notes); });
      if (std::exchange(points, report.history.points.size()) != report.history.points.size())
        link.post([this, report] { view_->show_quality(quality_chart(report, running_.quality)); });
      if (const Preview* preview = update.samples)
        link.post([this, sheet = image_of(draw_sheet(report.card, preview->samples, preview->pixels))] {
          view_->show_samples(sheet);
        });
      const bool measuring = update.stage == FitStage::Measuring;
      if (!measuring && clock.seconds() < kSecondsBetweenStatuses) return;
      clock = {};
      link.post([this, measuring, step = report.history.step, loss = report.history.loss] {
        say(tr("Step %1 of %2").arg(step).arg(running_.steps) +
            (measuring ? tr(": measuring the quality…") : tr(", loss %1").arg(score_text(loss))));
      });
    };
  }

  void finish(const FitReport& report) {
    saved_ = running_.out;
    view_->show_account(account_chart(report, running_.quality.low_nfe));
    say((report.stopped ? tr("Stopped at step %1 and saved %2. Start resumes it.") : tr("Saved %2 at step %1."))
            .arg(QString::number(report.history.step), from_path(saved_.filename())) +
        tr(" %L1 weights, %L2 examples; %3.")
            .arg(report.weights)
            .arg(report.examples)
            .arg(QString::fromStdString(report.device)));
    refresh();
  }

  void refresh() override {
    Bench::refresh();
    for (QSpinBox* box : {side_, width_}) box->setEnabled(origin_->currentIndex() == 0);
    takes_->setEnabled(profile_->currentIndex() > 0);
    open_->setEnabled(!saved_.empty());
  }

  FitView* view_;
  QPushButton* open_;
  PathField *data_, *out_, *features_, *reference_;
  QComboBox *origin_, *profile_, *takes_;
  QSpinBox *side_, *width_, *steps_, *batch_, *samples_, *low_, *high_;
  QDoubleSpinBox *rate_, *average_;
  QCheckBox* flips_;
  FitOptions running_;
  std::filesystem::path saved_;
};

}  // namespace

Bench* fitting_bench(Session& session) { return new FittingBench(session); }

}  // namespace flowcurve::studio
