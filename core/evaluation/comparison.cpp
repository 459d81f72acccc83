#include "core/evaluation/comparison.h"

#include <map>
#include <set>

#include "core/evaluation/comparison_record.h"
#include "core/evaluation/comparison_report.h"
#include "core/evaluation/gauges.h"
#include "core/schedule/compile.h"
#include "core/schedule/editing.h"
#include "core/training/pairs.h"

namespace flowcurve {
namespace {
namespace fs = std::filesystem;

/// The pairs are made for at least this NFE, so that the usual columns can be added to a finished comparison.
constexpr int kUsualNfe = 10;
/// Of a whole comparison's time, and of a trained cell's; roughly.
constexpr double kTeacherShare = 0.1;
constexpr double kTrainingShare = 0.8;

template <class Value>
void sort_out(std::vector<Value>& values) {
  const std::set<Value> distinct(values.begin(), values.end());
  values.assign(distinct.begin(), distinct.end());
}

/// With all that was left open filled in. Throws InputError for what no cell could run with.
ComparisonOptions completed(ComparisonOptions options, const Model& model, const fs::path& folder) {
  if (options.solvers.empty()) options.solvers = {model.source().is_flow() ? SolverKind::Euler : SolverKind::Unipc};
  sort_out(options.solvers);
  sort_out(options.nfes);
  if (options.nfes.empty()) refuse("a comparison needs at least one NFE");
  for (const int nfe : options.nfes) validate(Schedule{.nfe = nfe});
  int largest = std::max(options.nfes.back(), kUsualNfe);
  for (const int nfe : options.lineup.trained_at) largest = std::max(largest, nfe);

  TrainOptions& training = options.training;
  training.method = training.recipe == Recipe::Paper ? Method::Bezier : Method::Flowcurve;
  training.target = Target::Refined;
  // The pairs are shared through the cache.
  training.use_cache = true;
  validate(training, {}, model);
  training.settings = shared_settings(training, model, largest);
  options.evaluation.score = {options.evaluation.score.count, training.seed, training.prompting, training.distance};
  // Samples that the shared cache cannot hold would be made again for every cell.
  if (options.evaluation.score.count >
      static_cast<std::int64_t>(kPairCacheBytes / 2 / sizeof(float)) / elements(model.card().shape))
    options.evaluation.score.own_cache = folder / "teacher";
  return options;
}

class Runner {
 public:
  explicit Runner(ModelPtr model) : model_(std::move(model)) {}

  /// What the row starts from in this column. Throws InputError if it has no place there.
  [[nodiscard]] Schedule start(const Contender& row, SolverKind solver, int nfe) const {
    const Schedule plain{.nfe = nfe, .solver = {solver}};
    if (row.start.steps.kind != Spacing::Sigmas) compile(plain, model_->source());
    if (row.training) validate(*row.training, plain, *model_);
    return moved(row.start, solver, nfe);
  }

  void run(const Contender& row, Cell& cell, Gauges& gauges, const Watch& watch) {
    Preset preset{.name = text(row.name, ", ", kSolvers.of(cell.solver), ' ', cell.nfe),
                  .schedule = start(row, cell.solver, cell.nfe),
                  .model = model_->record(gauges.options().score.prompting.guidance)};
    const double share = row.training ? kTrainingShare : 0;
    if (row.training) {
      const int nfe = row.trained_at.value_or(cell.nfe);
      const TrainResult& result = trained(row, start(row, cell.solver, nfe), watch.part(0, share));
      preset.schedule = moved(result.schedule, cell.solver, cell.nfe);
      if (nfe == cell.nfe) preset.training = result.record;
      cell.seconds = result.train_seconds;
    }
    if (row.start.refined() && !preset.schedule.refined())
      cell.note = "without its refinement, which does not fit here";
    const Evaluation scores = evaluate(gauges, {compile(preset.schedule, model_->source())}, watch.part(share, 1));
    if (scores.stopped) throw Cancelled();
    write_preset(cell.preset, preset);
    cell.readings = scores.plans.front();
  }

 private:
  [[nodiscard]] Schedule moved(Schedule schedule, SolverKind solver, int nfe) const {
    if (schedule.solver.kind != solver) schedule.solver = {solver};
    schedule.nfe = nfe;
    schedule = reconciled(schedule, model_->source());
    if (schedule.nfe != nfe) refuse(kSolvers.of(solver), " cannot make ", nfe, " calls on these steps");
    return schedule;
  }

  const TrainResult& trained(const Contender& row, const Schedule& from, const Watch& watch) {
    const std::tuple key(row.key, from.solver.kind, from.nfe);
    if (!results_.contains(key)) {
      TrainResult result = train(model_, from, *row.training, watch.stop,
                                 [&](const TrainUpdate& update) { watch.progress(update.fraction); });
      if (result.stopped) throw Cancelled();
      results_[key] = std::move(result);
    }
    return results_[key];
  }

  ModelPtr model_;
  std::map<std::tuple<std::string, SolverKind, int>, TrainResult> results_;
};

}  // namespace

Readings Comparison::measures() const {
  const auto done = std::ranges::find_if(cells, [](const Cell& cell) { return !cell.readings.empty(); });
  return done == cells.end() ? Readings() : done->readings;
}

Comparison compare(const ModelPtr& model, const ComparisonOptions& asked, const fs::path& folder, const Watch& watch,
                   const std::function<void(const Comparison&)>& changed) {
  const ComparisonOptions options = completed(asked, *model, folder);
  const std::vector<Contender> rows = contenders(options.lineup, options.training);
  Comparison table{.model = model->card().name, .solvers = options.solvers, .nfes = options.nfes};
  if (const std::size_t count = rows.size() * table.columns(); count > kMaxCells)
    refuse("a comparison has at most ", kMaxCells, " cells, not ", count);
  ComparisonRecord record(folder, *model, options);
  Runner runner(model);

  std::vector<std::size_t> waiting;
  for (const Contender& row : rows) {
    for (const SolverKind solver : table.solvers) {
      for (const int nfe : table.nfes) {
        const std::string key = text(row.key, '-', kSolvers.of(solver), '-', nfe);
        Cell cell{
            .row = table.rows.size(), .solver = solver, .nfe = nfe, .preset = folder / "presets" / (key + ".json")};
        try {
          for (const int calls : {nfe, row.trained_at.value_or(nfe)}) std::ignore = runner.start(row, solver, calls);
        } catch (const InputError& error) {
          cell.note = error.what();
        }
        if (record.recall(key, cell))
          ++table.resumed;
        else if (cell.note.empty())
          waiting.push_back(table.cells.size());
        table.cells.push_back(std::move(cell));
      }
    }
    table.rows.push_back(row.name);
  }
  if (waiting.empty() && table.resumed == 0) refuse("no cell can be run: ", table.cells.front().note);

  const auto publish = [&] {
    write_reports(table, folder);
    if (changed) changed(table);
  };
  try {
    Gauges gauges(model, options.evaluation, {watch.stop});
    table.teacher = evaluate(gauges, {}, watch.part(0, kTeacherShare));
    watch.check();
    publish();
    const Watch cells = watch.part(kTeacherShare, 1);
    for (int done = 0; const std::size_t index : waiting) {
      Cell& cell = table.cells[index];
      try {
        runner.run(rows[cell.row], cell, gauges, cells.items(done++, 1, std::ssize(waiting)));
      } catch (const Cancelled&) {
        throw;
      } catch (const std::exception& error) {
        // One method that diverges must not bar the way to all the cells after it.
        cell.note = text(cell.preset.stem().string(), " failed: ", error.what());
        ++table.failed;
      }
      if (!cell.readings.empty()) record.keep(cell.preset.stem(), cell);
      publish();
    }
  } catch (const Cancelled&) {
    table.stopped = true;
  }
  return table;
}

}  // namespace flowcurve
