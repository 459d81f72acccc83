#pragma once

#include <Eigen/Core>
#include <memory>

#include "core/schedule/program.h"
#include "core/training/distance.h"
#include "core/training/pairs.h"

namespace flowcurve {

/// Which pairs.
using Rows = std::vector<std::int64_t>;

/// One row a pair, and one column for each entry of the program's table.
struct Derivatives {
  Eigen::VectorXd distances;
  Eigen::MatrixXd gradients;
  /// Jᵀv for the Jacobian J of the pair's residual and a random v, so that their outer products average to JᵀJ.
  Eigen::MatrixXd probes;

  [[nodiscard]] bool probed() const { return probes.size() > 0; }
};

struct ObjectiveOptions {
  int calls = 0;
  Precision precision = Precision::Exact;

  /// Bytes of activations to keep at most; 0 leaves it to the device. Past it, calls are made again on the way back.
  std::int64_t memory = 0;
};

/// The distance from a program's samples to the teacher's, and its derivatives in the program. Use it from one thread.
class Objective {
 public:
  Objective(const ModelPtr& model, const Distance& distance, const Pairs& pairs, ObjectiveOptions options,
            std::stop_token stop = {});
  ~Objective();

  Eigen::VectorXd distances(const Program& program, const Rows& rows);
  /// The probes cost a second backward pass.
  Derivatives derivatives(const Program& program, const Rows& rows, bool probes = false);

  /// 0 to the number of pairs.
  [[nodiscard]] Rows all_rows() const;

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace flowcurve
