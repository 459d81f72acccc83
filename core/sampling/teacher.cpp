#include "core/sampling/teacher.h"

#include <ATen/ATen.h>

#include "core/base/range.h"
#include "core/model/device.h"
#include "core/sampling/batch_runner.h"
#include "core/sampling/execute.h"

namespace flowcurve {
namespace {
using at::Tensor;

// Dormand and Prince (1980). The last stage is the next step's first.
constexpr int kStages = 6;
constexpr std::array<double, kStages> kNodes{1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1};
constexpr std::array<std::array<float, kStages + 1>, kStages + 1> kTableau{{
    {1. / 5},
    {3. / 40, 9. / 40},
    {44. / 45, -56. / 15, 32. / 9},
    {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
    {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
    {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
    // The fifth-order weights less the fourth-order ones.
    {71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40},
}};
constexpr double kFirstStep = 0.1;
/// A step this short is taken whatever its error, so that a jump in the field cannot stall the teacher.
constexpr double kShortestStep = 1e-4;

/// The variable of integration: u for a flow, and log-SNR, in these units, for a diffusion model, whose field changes
/// on that scale. In u, the error estimate misses most of what happens near its smallest σ.
constexpr double kLogSnrUnit = 10;
double place_of(const Source& source, double level) { return source.is_flow() ? level : log_snr(level) / kLogSnrUnit; }

/// The ODE is dy/du = data estimate − noise estimate. Appends t, the input's scale, and the field's two weights.
void add_field_terms(const Source& source, double place, std::vector<float>& terms) {
  // A flow stops short of clean data, where the noise estimate is 0 / 0.
  const double level =
      source.usable(source.is_flow() ? std::min(place, 1 - kShortestStep) : level_at_log_snr(place * kLogSnrUnit));
  const double speed = source.is_flow() ? 1 : kLogSnrUnit * level * (1 - level);
  const Blend data = source.data_estimate(level);
  const Blend noise = source.noise_estimate(level);
  for (const double term : {source.network_time(level), source.scale(level), speed * (data.state - noise.state),
                            speed * (data.output - noise.output)})
    terms.push_back(static_cast<float>(term));
}

struct Walker {
  double place;
  double step = kFirstStep;
  std::size_t stop = 0;  ///< The next level to land on.
};

class Teacher {
 public:
  Teacher(const Model& model, const TeacherOptions& options, bool guided)
      : network_(model.network()),
        source_(model.source()),
        tolerance_(options.tolerance),
        guided_(guided),
        tableau_(
            at::from_blob(const_cast<float*>(kTableau[0].data()), {kStages + 1, kStages + 1}).to(network_.device())),
        starter_(network_, [this](const Tensors& in) { return Tensors{field(in[0], in[1], in[2], in[3])}; }),
        stepper_(network_, std::bind_front(&Teacher::step, this)) {
    for (const double level : options.levels)
      stops_.push_back(place_of(source_, std::clamp(level, source_.first_level(), source_.last_level())));
    stops_.push_back(place_of(source_, source_.last_level()));
  }

  [[nodiscard]] std::int64_t capacity() const { return stepper_.capacity(); }
  [[nodiscard]] std::int64_t calls() const { return calls_; }

  /// The states at all stops, [stops, samples, values]. Each round steps as many unfinished samples as fill the device.
  Tensor integrate(const Inputs& inputs, const Watch& watch) {
    const std::int64_t count = inputs.count();
    condition_ = condition_of(inputs);
    y_ = view_of(inputs.noise).to(network_.device()) * ((1 - source_.first_level()) * source_.prior());
    std::vector<float> terms;
    const double start = place_of(source_, source_.first_level());
    add_field_terms(source_, start, terms);
    slope_ = starter_({y_, at::tensor(terms).expand({count, -1}), condition_[0], condition_[1]})[0];
    calls_ += count;
    walkers_.assign(count, {start});
    const Tensor states = y_.new_empty({std::ssize(stops_), count, y_.size(1)});
    for (;;) {
      Shape active;
      double done = 0;
      for (std::int64_t i = 0; i < count; ++i) {
        Walker& walker = walkers_[i];
        for (; walker.stop < stops_.size() && walker.place >= stops_[walker.stop]; ++walker.stop) {
          if (walker.stop + 1 < stops_.size()) states[static_cast<std::int64_t>(walker.stop)][i].copy_(y_[i]);
        }
        if (walker.stop < stops_.size() && std::ssize(active) < capacity()) active.push_back(i);
        done += (walker.place - start) / (stops_.back() - start);
      }
      watch.report(done / static_cast<double>(count));
      if (active.empty()) break;
      advance(active);
    }
    states[-1].copy_(y_ * source_.scale(source_.last_level()));
    return states;
  }

 private:
  [[nodiscard]] Tensor field(const Tensor& y, const Tensor& terms, const Tensor& labels, const Tensor& guidance) const {
    const Tensor output = network_(y * terms.narrow(1, 1, 1), terms.select(1, 0).contiguous(),
                                   make_condition(labels, guidance, guided_), network_.route());
    return at::addcmul(y * terms.narrow(1, 2, 1), output, terms.narrow(1, 3, 1));
  }

  /// From the state, its slope, the step's length and each stage's terms, to the next state, its slope and the error.
  [[nodiscard]] Tensors step(const Tensors& in) const {
    const Tensor& y = in[0];
    const Tensor slopes = y.new_empty({kStages + 1, y.size(0), y.size(1)});
    slopes[0].copy_(in[1]);
    const auto increment = [&](int row) {
      return tableau_[row].narrow(0, 0, row + 1).matmul(slopes.narrow(0, 0, row + 1).flatten(1)).view_as(y) * in[2];
    };
    Tensor next;
    for (int stage = 0; stage < kStages; ++stage) {
      next = y + increment(stage);
      slopes[stage + 1].copy_(field(next, in[3].select(1, stage), in[4], in[5]));
    }
    const Tensor allowed = (at::maximum(y.abs(), next.abs()) + 1) * tolerance_;
    return {next, slopes[kStages], (increment(kStages) / allowed).square().mean(1).sqrt()};
  }

  void advance(const Shape& active) {
    std::vector<double> ends;
    std::vector<float> lengths;
    std::vector<float> terms;
    for (const auto i : active) {
      const Walker& walker = walkers_[i];
      // A sliver left before the stop would cost a whole step.
      ends.push_back(walker.place + 1.1 * walker.step >= stops_[walker.stop] ? stops_[walker.stop]
                                                                             : walker.place + walker.step);
      lengths.push_back(static_cast<float>(ends.back() - walker.place));
      for (const double node : kNodes) add_field_terms(source_, std::lerp(walker.place, ends.back(), node), terms);
    }
    const Tensor host_rows = at::tensor(active);
    const Tensor rows = host_rows.to(y_.device());
    const Tensors stepped =
        stepper_({y_.index_select(0, rows), slope_.index_select(0, rows), at::tensor(lengths).unsqueeze(1),
                  at::tensor(terms).view({-1, kStages, 4}), condition_[0].index_select(0, host_rows),
                  condition_[1].index_select(0, host_rows)});
    calls_ += kStages * std::ssize(active);

    const Tensor errors = to_host(stepped[2]);
    Shape accepted;
    for (std::int64_t j = 0; j < std::ssize(active); ++j) {
      Walker& walker = walkers_[active[j]];
      const double error = errors.data_ptr<float>()[j];
      const bool shortest = walker.step <= kShortestStep;
      if (shortest && !std::isfinite(error))
        throw std::runtime_error("the model's output is not finite along the teacher's way");
      const bool good = error <= 1 || shortest;
      const double factor = std::isfinite(error) ? std::clamp(0.9 * std::pow(error, -0.2), 0.2, 5.0) : 0.2;
      // A step that a stop cut short says nothing against the longer one.
      const bool cut = good && ends[j] == stops_[walker.stop];
      walker.step = std::max({lengths[j] * factor, kShortestStep, cut ? walker.step : 0});
      if (!good) continue;
      walker.place = ends[j];
      accepted.push_back(j);
    }
    const Tensor kept = at::tensor(accepted).to(y_.device());
    y_.index_copy_(0, rows.index_select(0, kept), stepped[0].index_select(0, kept));
    slope_.index_copy_(0, rows.index_select(0, kept), stepped[1].index_select(0, kept));
  }

  const Network& network_;
  const Source& source_;
  double tolerance_;
  bool guided_;
  Tensor tableau_;
  BatchRunner starter_;
  BatchRunner stepper_;
  std::vector<double> stops_;
  std::int64_t calls_ = 0;

  Tensors condition_;
  Tensor y_;
  Tensor slope_;
  std::vector<Walker> walkers_;
};

}  // namespace

Lesson teach(const Model& model, const Inputs& inputs, const TeacherOptions& options, const Watch& watch) {
  check_range("the tolerance", options.tolerance, 1e-7, 1);
  const DeviceScope scope(model.network().device());
  Teacher teacher(model, options, inputs.guidance != 1);
  Lesson lesson{.states = std::vector<Batch>(options.levels.size())};
  const std::int64_t block = 8 * teacher.capacity();
  for (std::int64_t first = 0; first < inputs.count(); first += block) {
    const Inputs part = inputs.slice(first, std::min(first + block, inputs.count()));
    const Tensor states = teacher.integrate(part, watch.items(first, part.count(), inputs.count()));
    for (std::int64_t i = 0; i < std::ssize(lesson.states); ++i)
      lesson.states[i].append(to_batch(states[i], inputs.noise.shape));
    lesson.samples.append(to_batch(states[-1], inputs.noise.shape));
  }
  lesson.mean_calls = static_cast<double>(teacher.calls()) / static_cast<double>(inputs.count());
  return lesson;
}

}  // namespace flowcurve
