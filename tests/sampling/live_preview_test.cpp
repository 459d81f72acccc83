#include "core/sampling/live_preview.h"

#include "core/schedule/compile.h"
#include "core/training/distance.h"
#include "tests/support/checks.h"
#include "tests/support/models.h"

using namespace flowcurve;

namespace {

constexpr int kCount = 8;

/// A live preview of the mixture, and all that it has said.
class Watched {
 public:
  Watched() {
    request.model = test::model_named("mixture-velocity");
    request.inputs = std::make_shared<Inputs>(make_inputs(request.model->card(), kCount, 0));
    request.plan = request.untrained = compile({}, {});
    const auto distance = std::make_shared<Distance>(request.model);
    request.reference =
        std::make_shared<Reference>(*request.model, *request.inputs,
                                    [distance](const Batch& a, const Batch& b) { return distance->between(a, b); });
  }

  std::uint64_t ask(int nfe) {
    request.plan = compile({.nfe = nfe}, {});
    return live_.request(request);
  }

  /// The last frame of a request, or an empty one if it failed.
  Frame await(std::uint64_t number) {
    std::unique_lock lock(mutex_);
    told_.wait(lock, [&] {
      return failed_ == number || (!frames.empty() && frames.back().request == number && frames.back().complete);
    });
    return failed_ == number ? Frame() : frames.back();
  }

  PreviewRequest request;
  std::vector<Frame> frames;

 private:
  std::mutex mutex_;
  std::condition_variable told_;
  std::uint64_t failed_ = 0;
  LivePreview live_{[this](const Frame& frame) {
                      const std::scoped_lock lock(mutex_);
                      frames.push_back(frame);
                      told_.notify_all();
                    },
                    [this](std::uint64_t number, const std::string&) {
                      const std::scoped_lock lock(mutex_);
                      failed_ = number;
                      told_.notify_all();
                    }};
};

}  // namespace

class LivePreviewTest : public QObject {
  Q_OBJECT

 private slots:
  void the_newest_request_wins_and_no_older_one_follows_it() {
    Watched watched;
    std::uint64_t last = 0;
    for (int nfe = 200; nfe >= 3; --nfe) last = watched.ask(nfe);
    const Frame frame = watched.await(last);
    QVERIFY(std::ranges::is_sorted(watched.frames, {}, &Frame::request));
    VERIFY_BELOW(watched.frames.size(), 100U);
    const Batch exact = Sampler(watched.request.model).run(watched.request.plan, *watched.request.inputs);
    VERIFY_BELOW(test::largest_difference(frame.student->samples.values, exact.values), 1e-2);
  }

  void few_samples_follow_a_drag_and_the_rest_fill_in() {
    Watched watched;
    watched.request.hurried_seconds = 1e-9;
    const Frame before = watched.await(watched.ask(2));
    watched.request.hurried = true;
    const Frame during = watched.await(watched.ask(5));
    QCOMPARE(during.student->fresh, 1);
    QCOMPARE(during.student->distances.size(), 1U);
    QVERIFY(during.student->samples.slice(0, 1) != before.student->samples.slice(0, 1));
    QVERIFY(during.student->samples.slice(1, kCount) == before.student->samples.slice(1, kCount));
    watched.request.hurried = false;
    const Frame after = watched.await(watched.ask(5));
    QCOMPARE(after.student->fresh, kCount);
    VERIFY_BELOW(*after.student->mean_distance(), *before.student->mean_distance());
  }

  void the_first_state_is_the_noise_and_more_calls_stay_nearer_the_teacher() {
    Watched watched;
    watched.request.departures = true;
    watched.request.call = 0;
    const Frame frame = watched.await(watched.ask(96));
    VERIFY_BELOW(test::largest_difference(frame.state->samples.values, watched.request.inputs->noise.values), 1e-6);
    QCOMPARE(frame.departures.size(), 97U);
    VERIFY_BELOW(frame.departures.front().distance, 1e-6);
    VERIFY_BELOW(frame.departures[48].distance, frame.untrained_departures[3].distance / 4);
  }

  void a_failure_ends_one_request_only() {
    Watched watched;
    watched.request.untrained.weights.back()[0] = 1e300;
    QVERIFY(!watched.await(watched.ask(4)).student);
    watched.request.untrained = compile({}, {});
    QVERIFY(watched.await(watched.ask(4)).untrained);
  }
};

QTEST_APPLESS_MAIN(LivePreviewTest)
#include "live_preview_test.moc"
