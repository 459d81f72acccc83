#include <QHeaderView>
#include <QSpinBox>
#include <QTableWidget>

#include "app/studio/benches/bench.h"
#include "app/studio/titles.h"
#include "core/evaluation/evaluate.h"
#include "core/schedule/compile.h"

namespace flowcurve::studio {
namespace {

/// What a table of results is true of.
struct Subject {
  std::optional<ModelRecord> model;
  std::vector<Plan> plans;
  QStringList names;
  std::vector<QColor> colours;
  int seed = 0;
  Prompting prompting;
  std::string distance;

  bool operator==(const Subject&) const = default;
};

class EvaluationBench : public Bench {
 public:
  explicit EvaluationBench(Session& session) : Bench(session, tr("Evaluate")), table_(new QTableWidget) {
    add_heading(tr("Samples"), tr("The seed, the labels and the guidance are those of the main window."));
    count_ = add_row(number_box<QSpinBox>(2, static_cast<int>(kMaxScoredSamples)), tr("Count"),
                     tr("Every schedule gets the same noise. Memory does not grow with the count."));
    count_->setValue(static_cast<int>(ScoreOptions().count));
    add_heading(tr("Measures"));
    distance_ = add_check(tr("Distance to the teacher"),
                          tr("Under the distance chosen for training. The teacher takes most of the time."));
    distance_->setChecked(true);
    frechet_ = add_check(tr("Fréchet distance"), tr("Between the features of the samples and those of the reference."));
    features_ = add_network_row(tr("Features"), tr("Built in"),
                                tr("A .pt2 or TorchScript network that turns a sample into a vector."));
    inception_ =
        add_check(tr("These are Inception's: call it FID"), tr("Only then can it be set beside published figures."));
    reference_ = add_reference_row(tr("The teacher"),
                                   tr("A folder of pictures, an array of examples, or a .npz with mu and sigma."));
    scorer_ =
        add_network_row(tr("Scorer"), tr("None"),
                        tr("A .pt2 or TorchScript network that gives each sample a number, such as a CLIP score."));

    table_->setAccessibleName(tr("Measures"));
    table_->setEditTriggers(QAbstractItemView::NoEditTriggers);
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    table_->horizontalHeader()->setStretchLastSection(true);
    table_->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    table_->horizontalHeader()->setMinimumSectionSize(12 * fontMetrics().averageCharWidth());
    table_->verticalHeader()->hide();
    table_->setIconSize({9, 9});
    table_->setShowGrid(false);
    table_->setStyleSheet("QTableView::item { padding-right: 16px; }");
    table_->setAlternatingRowColors(true);
    table_->setTabKeyNavigation(false);
    results_->addWidget(table_);
    resize(1100, 380);
    count_->setFocus();
    follow(*frechet_, &QCheckBox::toggled);
    follow(*features_, &QLineEdit::textChanged);
    follow(session.document, &Document::changed);
    follow(session.previewer, &Previewer::setup_changed);
    follow(session.pinboard, &Pinboard::pins_changed);
  }

 private:
  /// The untrained solver, the schedule, and the pins that this model can run.
  [[nodiscard]] Subject subject() const {
    Subject subject;
    if (const ModelPtr& model = session_.previewer.model()) subject.model = model->record();
    subject.seed = session_.previewer.viewing().seed;
    subject.prompting = session_.previewer.viewing().prompting;
    subject.distance = session_.previewer.distance_choice();
    for (const Pin& row : session_.pinboard.rows()) {
      try {
        subject.plans.push_back(compile(row.schedule, source()));
      } catch (const InputError&) {
        continue;
      }
      subject.names.append(row.name + ", " + calls_title(row.schedule));
      subject.colours.push_back(row.colour);
    }
    return subject;
  }

  void start() override {
    const Previewer& previewer = session_.previewer;
    if (!previewer.model()) refuse(tr("Open a model first.").toStdString());
    if (!may_run({features_, scorer_})) return;
    EvaluateOptions options{
        .score = {count_->value(), static_cast<std::uint64_t>(previewer.viewing().seed), previewer.viewing().prompting,
                  distance_->isChecked() ? previewer.distance_choice() : "none"},
        .inception = inception_->isEnabled() && inception_->isChecked(),
        .scorer = scorer_->path()};
    if (frechet_->isChecked()) options.features = features_->path().empty() ? "auto" : features_->path().string();
    if (reference_->isEnabled()) options.reference = reference_->path();
    const Subject now = subject();
    for (const QString& name : now.names) options.names.push_back(name.toStdString());
    job_.start(tr("Evaluating"),
               [this, options, model = previewer.model(), subject = now](const Job::Link& link) -> Job::Then {
                 return [this, subject, evaluation = evaluate(model, subject.plans, options, link.watch)] {
                   take(subject, evaluation);
                 };
               });
  }

  void take(const Subject& subject, const Evaluation& evaluation) {
    measured_ = subject;
    summary_ = (evaluation.stopped ? tr("Stopped after %1 samples of %2.") : tr("%1 samples of %2."))
                   .arg(QString::number(evaluation.count), QString::fromStdString(subject.model->name).left(80)) +
               tr(" ± is the standard error.");
    list(subject, evaluation);
    show_notes(evaluation.notes);
    refresh();
  }

  void list(const Subject& subject, const Evaluation& evaluation) {
    QStringList titles{tr("Schedule")};
    for (const Reading& reading : evaluation.plans.empty() ? Readings() : evaluation.plans[0])
      titles.append(QString::fromStdString(reading.title));
    table_->setRowCount(0);
    table_->setColumnCount(static_cast<int>(titles.size()));
    table_->setHorizontalHeaderLabels(titles);
    const auto add = [&](const QString& name, const QColor& colour, const Readings& readings) {
      const int row = table_->rowCount();
      table_->insertRow(row);
      table_->setItem(row, 0, new QTableWidgetItem(name));
      table_->item(row, 0)->setData(Qt::DecorationRole, colour);
      for (const Reading& reading : readings) {
        table_->setItem(row, static_cast<int>(titles.indexOf(QString::fromStdString(reading.title))),
                        new QTableWidgetItem(QString::fromStdString(format_reading(reading))));
      }
    };
    for (int i = 0; i < subject.names.size(); ++i)
      add(subject.names[i], subject.colours[i], evaluation.plans.empty() ? Readings() : evaluation.plans[i]);
    if (!evaluation.teacher.empty()) add(tr("Teacher"), colours::kTeacher, evaluation.teacher);
  }

  void refresh() override {
    Bench::refresh();
    const ModelPtr& model = session_.previewer.model();
    const Subject now = subject();
    features_->setEnabled(frechet_->isChecked());
    inception_->setEnabled(frechet_->isChecked() && !features_->text().isEmpty());
    reference_->setEnabled(frechet_->isChecked() || (model && model->card().view == View::Points));
    if (!measured_) {
      list(now, {});
      say(job_.running() ? QString()
                         : tr("Start measures these schedules. Pin others in the main window to add them."));
      return;
    }
    const bool current = now == *measured_;
    say(current ? summary_
                : summary_ + tr(" Out of date: the schedules, the model or the samples have changed since."));
  }

  QSpinBox* count_;
  QCheckBox* distance_;
  QCheckBox* frechet_;
  PathField* features_;
  QCheckBox* inception_;
  PathField* reference_;
  PathField* scorer_;
  QTableWidget* table_;
  std::optional<Subject> measured_;
  QString summary_;
};

}  // namespace

Bench* evaluation_bench(Session& session) { return new EvaluationBench(session); }

}  // namespace flowcurve::studio
