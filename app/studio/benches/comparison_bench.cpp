#include <QRegularExpression>
#include <QSpinBox>

#include "app/studio/benches/bench.h"
#include "app/studio/benches/comparison_view.h"
#include "app/studio/titles.h"
#include "core/evaluation/comparison_report.h"
#include "widgets/texts.h"

namespace flowcurve::studio {
namespace {

std::vector<int> numbers_in(const QLineEdit& field) {
  std::vector<int> numbers;
  for (const QString& word : field.text().split(QRegularExpression("[,\\s]+"), Qt::SkipEmptyParts)) {
    bool whole = false;
    numbers.push_back(word.toInt(&whole));
    if (!whole)
      refuse(QObject::tr("%1: “%2” is not a whole number.").arg(field.accessibleName(), word.left(40)).toStdString());
  }
  return numbers;
}

class ComparisonBench : public Bench {
 public:
  explicit ComparisonBench(Session& session) : Bench(session, tr("Compare methods")), view_(new ComparisonView) {
    add_heading(tr("Rows"), tr("The recipe, the effort, the distance and the guidance are those of the main window."));
    methods_ = add_checks(string_list(comparable_methods()), tr("Train this method for each column."));
    for (QCheckBox* method : methods_) method->setChecked(true);
    degrees_ = add_list(tr("Degrees"), tr("Such as 4, 8, 16"), tr("Adds a Bézier path of each degree."));
    trained_at_ = add_list(tr("Trained at"), tr("An NFE, such as 10"),
                           tr("Adds a Bézier path that is trained at this NFE only, and used at all."));
    profiles_ = add_check(tr("The six velocity profiles"), tr("As paces, without training."));
    own_ = add_check(tr("This schedule and the pins"), tr("As they are, whichever model they were made for."));

    add_heading(tr("Columns"));
    solvers_ = add_checks(solver_titles(), tr("Run each row with this solver."));
    solvers_[static_cast<int>(schedule().solver.kind)]->setChecked(true);
    nfes_ = add_list(tr("NFEs"), {}, tr("The numbers of network calls, with commas between them."));
    nfes_->setText("4, 6, 8, 10");

    add_heading(tr("Scores"));
    count_ = add_row(number_box<QSpinBox>(2, static_cast<int>(kMaxScoredSamples)), tr("Count"),
                     tr("Samples for each cell, all from the same noise."));
    count_->setValue(static_cast<int>(ScoreOptions().count));
    features_ =
        add_network_row(tr("Features"), tr("None"), tr("A .pt2 or TorchScript network, for a Fréchet distance."));
    reference_ = add_reference_row(tr("The teacher"), tr("Examples or statistics to measure the samples against."));
    folder_ = add_row(new PathField(tr("For the results")), tr("Folder"),
                      tr("Gets the CSV, the Markdown, the plot and each cell's preset. A comparison resumes from it."))
                  ->offer(PathField::Pick::Folder);
    results_->addWidget(view_);
    resize(1180, 720);
    connect(view_, &ComparisonView::opened, this, [this](const std::filesystem::path& file) {
      session_.attempt([&] { session_.document.replace(tr("Choosing a compared schedule"), read_preset(file)); });
      session_.check_fit();
    });
  }

 private:
  QList<QCheckBox*> add_checks(const QStringList& names, const QString& tip) {
    auto* grid = new QGridLayout;
    grid->setVerticalSpacing(form_->verticalSpacing());
    QList<QCheckBox*> boxes;
    for (const QString& name : names) {
      const int place = static_cast<int>(boxes.size());
      grid->addWidget(boxes.emplace_back(described(new QCheckBox(name), name, tip)), place / 2, place % 2);
    }
    for (const int column : {0, 1}) grid->setColumnStretch(column, 1);
    form_->addRow(grid);
    return boxes;
  }

  QLineEdit* add_list(const QString& name, const QString& example, const QString& tip) {
    auto* field = add_row(new QLineEdit, name, tip);
    field->setPlaceholderText(example);
    return field;
  }

  [[nodiscard]] ComparisonOptions chosen() const {
    ComparisonOptions options;
    options.lineup.degrees = numbers_in(*degrees_);
    options.lineup.trained_at = numbers_in(*trained_at_);
    options.lineup.profiles = profiles_->isChecked();
    options.nfes = numbers_in(*nfes_);
    options.training = session_.trainer.chosen();
    options.evaluation = {.score = {count_->value()}, .features = features_->path(), .reference = reference_->path()};
    for (const QCheckBox* method : methods_) {
      if (method->isChecked()) options.lineup.methods.push_back(method->accessibleName().toStdString());
    }
    for (int i = 0; i < solvers_.size(); ++i) {
      if (solvers_[i]->isChecked()) options.solvers.push_back(static_cast<SolverKind>(i));
    }
    if (own_->isChecked()) {
      options.lineup.presets.push_back({session_.document.title().toStdString(), schedule()});
      for (const Pin& pin : session_.pinboard.pins())
        options.lineup.presets.push_back({pin.name.toStdString(), pin.schedule});
    }
    return options;
  }

  void start() override {
    const ModelPtr model = session_.previewer.model();
    const ComparisonOptions options = chosen();
    if (!model) refuse(tr("Open a model first.").toStdString());
    if (options.solvers.empty()) refuse(tr("Choose at least one solver.").toStdString());
    if (folder_->path().empty()) refuse(tr("Choose a folder for the results.").toStdString());
    if (!may_run({features_})) return;
    say(tr("Asking the teacher for examples…"));
    job_.start(tr("Comparing"), [this, model, options, folder = folder_->path()](const Job::Link& link) -> Job::Then {
      const auto post = [&](const Comparison& so_far) { link.post([this, so_far] { take(so_far); }); };
      return [this, table = compare(model, options, folder, link.watch, post)] { take(table); };
    });
  }

  void take(const Comparison& table) {
    const auto done = std::ranges::count_if(table.cells, [](const Cell& cell) { return !cell.readings.empty(); });
    const auto left =
        std::ranges::count_if(table.cells, [](const Cell& cell) { return cell.readings.empty() && cell.note.empty(); });
    say(tr("%1 of %2 cells on %3. ")
            .arg(QString::number(done), QString::number(done + left), QString::fromStdString(table.model).left(80)) +
        (table.stopped ? tr("Stopped; Start goes on from here.") : tr("Double-click one to open its schedule.")));
    show_notes(notes_of(table));
    view_->show_comparison(table);
  }

  QList<QCheckBox*> methods_;
  QLineEdit* degrees_;
  QLineEdit* trained_at_;
  QCheckBox* profiles_;
  QCheckBox* own_;
  QList<QCheckBox*> solvers_;
  QLineEdit* nfes_;
  QSpinBox* count_;
  PathField* features_;
  PathField* reference_;
  PathField* folder_;
  ComparisonView* view_;
};

}  // namespace

Bench* comparison_bench(Session& session) { return new ComparisonBench(session); }

}  // namespace flowcurve::studio
