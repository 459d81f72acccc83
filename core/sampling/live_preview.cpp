#include "core/sampling/live_preview.h"

#include <algorithm>
#include <bit>

#include "core/base/stopwatch.h"

namespace flowcurve {
namespace {

/// Overwrites the samples from `first` on, and keeps those after them.
template <class Value>
void paste(BatchOf<Value>& onto, const BatchOf<Value>& part, std::int64_t first) {
  if (part.values.empty()) return;
  onto.shape = part.shape;
  const std::size_t offset = first * elements(part.shape);
  onto.values.resize(std::max(onto.values.size(), offset + part.values.size()));
  std::ranges::copy(part.values, onto.values.begin() + offset);
}

/// What is known of one plan on the current inputs.
struct Results {
  Plan plan;
  SidePtr side;
  std::optional<Trace> trace;
  std::unique_ptr<Sampler> sampler;  ///< One each, since a sampler reuses the calls of its last plan.

  [[nodiscard]] std::int64_t fresh() const { return side ? side->fresh : 0; }
  [[nodiscard]] Side copy() const { return side ? *side : Side{}; }

  void turn_to(const Plan& next) {
    if (next == plan) return;
    plan = next;
    trace.reset();
    if (!side) return;
    side = std::make_shared<Side>(Side{side->samples, side->pixels, side->trail});
  }
};

}  // namespace

/// Lives on the worker's thread.
class LivePreview::Painter {
 public:
  explicit Painter(std::function<void(Frame)> show) : show_(std::move(show)) {}

  void paint(std::uint64_t number, const PreviewRequest& request, const Watch& watch) {
    adopt(request);
    frame_.request = number;
    frame_.complete = false;
    const std::int64_t count = request.inputs->count();
    const bool scrubbing = request.call && request.hurried;
    if (student_.fresh() == 0) follow(following());
    if (!request.hurried || scrubbing) {
      // On a slow model the first samples are up while the rest are made.
      if (student_.fresh() < count) show();
      extend(student_, count, scrubbing ? Watch{} : watch);
    }
    score(student_);
    look_inside(request.hurried ? Watch{} : watch);
    if (!request.hurried) {
      if (untrained_.fresh() < count) show();
      extend(untrained_, count, watch);
    }
    score(untrained_);
    if (request.departures && request.reference && !request.hurried) {
      show();
      frame_.departures = request.reference->departures(trace(student_, watch));
      frame_.untrained_departures = request.reference->departures(trace(untrained_, watch));
    }
    frame_.complete = true;
    show();
  }

  void release_model() { *this = Painter(std::move(show_)); }

 private:
  void adopt(const PreviewRequest& request) {
    if (request.model != request_.model) seconds_a_call_ = 0;
    if (request.inputs != request_.inputs) frame_ = {};
    for (Results* results : {&student_, &untrained_}) {
      if (request.model != request_.model)
        results->sampler = std::make_unique<Sampler>(request.model, Precision::Preview);
      if (request.model != request_.model || request.inputs != request_.inputs)
        *results = {.sampler = std::move(results->sampler)};
      if (request.reference != request_.reference && results->side) {
        Side unscored = results->copy();
        unscored.distances.clear();
        results->side = std::make_shared<Side>(std::move(unscored));
      }
    }
    student_.turn_to(request.plan);
    untrained_.turn_to(request.untrained);
    request_ = request;
  }

  /// All samples or a power of two, so that a GPU has few batch sizes to capture.
  [[nodiscard]] std::int64_t following() const {
    const std::int64_t count = request_.inputs->count();
    if (seconds_a_call_ == 0) return request_.model->card().view == View::Scatter ? count : 1;
    const double affordable = request_.hurried_seconds / seconds_a_call_ / request_.plan.calls();
    if (affordable >= static_cast<double>(count)) return count;
    return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::max(affordable, 1.0))));
  }

  void follow(std::int64_t count) {
    const Stopwatch stopwatch;
    extend(student_, count, {});
    frame_.seconds = stopwatch.seconds();
    frame_.seconds_for_all =
        frame_.seconds * static_cast<double>(request_.inputs->count()) / static_cast<double>(count);
  }

  /// Makes the samples before `end` that are not fresh yet.
  void extend(Results& results, std::int64_t end, const Watch& watch) {
    const std::int64_t first = results.fresh();
    if (first >= end) return;
    const Inputs inputs = request_.inputs->slice(first, end);
    Side side = results.copy();
    const Stopwatch stopwatch;
    if (request_.model->card().view == View::Scatter) {
      const Trace trace = results.sampler->trace(results.plan, inputs, watch);
      paste(side.samples, trace.samples, first);
      side.trail.resize(trace.states.size(), trace.states.back().slice(0, 0));
      for (std::size_t k = 0; k < trace.states.size(); ++k) paste(side.trail[k], trace.states[k], first);
    } else {
      const Preview preview = results.sampler->preview(results.plan, inputs, watch);
      paste(side.samples, preview.samples, first);
      paste(side.pixels, preview.pixels, first);
    }
    // One slow run is a warm-up or a busy moment, and must not halve the preview by itself.
    const double seconds = stopwatch.seconds() / static_cast<double>(inputs.count() * results.plan.calls());
    seconds_a_call_ = seconds_a_call_ == 0 ? seconds : std::min(seconds, 1.15 * seconds_a_call_);
    side.fresh = end;
    results.side = std::make_shared<Side>(std::move(side));
  }

  void score(Results& results) const {
    if (!request_.reference || !results.side || std::ssize(results.side->distances) == results.fresh()) return;
    Side side = results.copy();
    side.distances = request_.reference->distances(side.samples.slice(0, side.fresh));
    results.side = std::make_shared<Side>(std::move(side));
  }

  const Trace& trace(Results& results, const Watch& watch) const {
    if (!results.trace) results.trace = results.sampler->trace(results.plan, *request_.inputs, watch);
    return *results.trace;
  }

  void look_inside(const Watch& watch) {
    frame_.state = frame_.estimate = nullptr;
    if (!request_.call) return;
    const Trace& inside = trace(student_, watch);
    const int call = std::clamp(*request_.call, 0, request_.plan.calls() - 1);
    const auto side_of = [&](const Batch& batch) {
      return std::make_shared<Side>(Side{batch, to_pixels(*request_.model, batch), {}, batch.count()});
    };
    const auto state = side_of(inside.states[call]);
    if (request_.model->card().view == View::Scatter)
      state->trail.assign(inside.states.begin(), inside.states.begin() + call);
    const auto estimate = side_of(inside.estimates[call]);
    if (request_.reference) estimate->distances = request_.reference->distances(estimate->samples);
    frame_.state = state;
    frame_.estimate = estimate;
  }

  void show() {
    score(student_);
    frame_.student = student_.side;
    frame_.untrained = untrained_.side;
    show_(frame_);
  }

  std::function<void(Frame)> show_;
  PreviewRequest request_;
  Results student_;
  Results untrained_;
  Frame frame_;
  double seconds_a_call_ = 0;  ///< For one sample.
};

LivePreview::LivePreview(std::function<void(Frame)> show, std::function<void(std::uint64_t, std::string)> fail)
    : painter_(std::make_unique<Painter>(std::move(show))), fail_(std::move(fail)) {}

LivePreview::~LivePreview() = default;

std::uint64_t LivePreview::request(PreviewRequest request) {
  worker_.replace([this, number = ++newest_, request = std::move(request)](const std::stop_token& stop) {
    try {
      painter_->paint(number, request, {stop});
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): a newer request takes over.
    } catch (const std::exception& error) {
      fail_(number, error.what());
    }
  });
  return newest_;
}

void LivePreview::release_model() {
  worker_.replace([this](const std::stop_token&) { painter_->release_model(); });
}

}  // namespace flowcurve
