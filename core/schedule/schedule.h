#pragma once

#include <optional>
#include <vector>

#include "core/schedule/level.h"
#include "core/schedule/path.h"
#include "core/schedule/plan.h"

namespace flowcurve {

enum class SolverKind { Euler, Midpoint, Heun, Ipndm, Unipc, Dpmpp2m };
inline constexpr Names<SolverKind, 6> kSolvers{{"euler", "midpoint", "heun", "ipndm", "unipc", "dpmpp-2m"}};

enum class UnipcVariant { Bh1, Bh2 };
inline constexpr Names<UnipcVariant, 2> kUnipcVariants{{"bh1", "bh2"}};

inline constexpr int kMaxOrder = 4;

struct Solver {
  SolverKind kind = SolverKind::Euler;
  int order = 3;  ///< iPNDM and UniPC.
  UnipcVariant variant = UnipcVariant::Bh2;

  [[nodiscard]] bool has_order() const { return kind == SolverKind::Ipndm || kind == SolverKind::Unipc; }
  bool operator==(const Solver&) const = default;
};

enum class Spacing { Auto, Uniform, LogSnr, Karras, Shifted, Sigmas };
inline constexpr Names<Spacing, 6> kSpacings{{"auto", "uniform", "log-snr", "karras", "shifted", "sigmas"}};

/// Where the steps fall: at spacing(pace(i / N)), or where the path reaches the listed sigmas.
struct Steps {
  Spacing kind = Spacing::Auto;
  Curve pace{0, 1};  ///< Rises from 0 to 1. Stays linear with a list.
  double rho = 7;    ///< Karras.
  double shift = 3;  ///< Shifted.
  SigmaSpace space = SigmaSpace::Flow;
  std::vector<double> values;  ///< Sigmas: falling, one more than steps.
  bool operator==(const Steps&) const = default;
};

/// A trained plan that stands in for the one that the rest of the schedule compiles to.
struct Refinement {
  Plan base;  ///< What it stands in for, so that a stale refinement is never applied.
  Plan plan;
  bool enabled = true;
  bool operator==(const Refinement&) const = default;
};

inline constexpr int kEveryNfe = -1;

struct Schedule {
  int nfe = 6;
  Solver solver;
  Path path;
  Steps steps;
  /// Empty, or for each step after the first how far in s the time told to the network lies from the state's.
  /// Compiling holds them within half the smallest step.
  std::vector<double> time_offsets;
  /// Tell the network whole timesteps only, as discrete pipelines do.
  bool whole_timesteps = false;
  std::optional<Refinement> refinement;
  /// The NFE at which the first and last levels move with the path, or kEveryNfe, or 0 for none. Training gains by
  /// that at its own NFE. Otherwise the steps span the model's range on any path, as convergence needs.
  int free_ends_nfe = 0;

  [[nodiscard]] bool refined() const { return refinement && refinement->enabled; }
  /// Listed sigmas and a solver, and nothing else.
  [[nodiscard]] bool is_plain_list() const;
  [[nodiscard]] bool has_free_ends() const { return free_ends_nfe == nfe || free_ends_nfe == kEveryNfe; }
  bool operator==(const Schedule&) const = default;
};

/// Throws InputError for a schedule that no model could run.
void validate(const Schedule& schedule);
void check_shift(double shift);

/// The number of solver steps, which is less than the NFE for the solvers that call twice.
int step_count(const Schedule& schedule);

}  // namespace flowcurve
