#pragma once

#include "core/evaluation/contenders.h"
#include "core/evaluation/evaluate.h"

namespace flowcurve {

inline constexpr int kMaxCells = 4096;

struct ComparisonOptions {
  Lineup lineup;
  std::vector<SolverKind> solvers;  ///< Empty means Euler for a flow, and else UniPC.
  std::vector<int> nfes{4, 6, 8, 10};
  TrainOptions training;       ///< But for the method and the target, which are each row's.
  EvaluateOptions evaluation;  ///< Its seed, prompting and distance are taken from `training`.
};

struct Cell {
  std::size_t row = 0;
  SolverKind solver = SolverKind::Euler;
  int nfe = 0;
  Readings readings;             ///< Empty while the cell waits, and if it cannot be run.
  double seconds = 0;            ///< Of training, without the pairs.
  std::string note;              ///< Why it cannot be run, or what it had to leave out.
  std::filesystem::path preset;  ///< What was scored.
};

struct Comparison {
  std::string model;
  std::vector<std::string> rows;
  std::vector<SolverKind> solvers;
  std::vector<int> nfes;
  std::vector<Cell> cells;  ///< By row, then by solver, then by NFE.
  Evaluation teacher;       ///< With no plans: the count, the teacher's own readings and the notes.
  int resumed = 0;          ///< Cells that were found done.
  int failed = 0;           ///< Cells whose run broke down, and which the next run tries again.
  bool stopped = false;

  [[nodiscard]] std::size_t columns() const { return solvers.size() * nfes.size(); }
  /// Those of any cell that is done, since all have the same.
  [[nodiscard]] Readings measures() const;
};

/// Trains and scores each cell on the same pairs and the same noise. After each, `folder` holds its preset and the
/// tables so far, and `changed` is called. What the folder holds already is not done again; a folder with other
/// settings is refused. A stop is not an error: it loses only the cell at work.
Comparison compare(const ModelPtr& model, const ComparisonOptions& options, const std::filesystem::path& folder,
                   const Watch& watch = {}, const std::function<void(const Comparison&)>& changed = {});

}  // namespace flowcurve
