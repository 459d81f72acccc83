// How promptly the studio's window answers the mouse while a model trains. See docs/responsiveness.md.
//   responsiveness [WIDTH HEIGHT [MOVES]]
#include <QApplication>
#include <QTest>
#include <algorithm>
#include <cstdio>
#include <numbers>

#include "app/studio/window/main_window.h"
#include "benchmarks/event_loop.h"
#include "core/base/locations.h"
#include "core/base/stopwatch.h"
#include "widgets/plots/point_editor.h"

using namespace flowcurve;
using namespace flowcurve::studio;

namespace {

constexpr double kFrame = 1.0 / 60;

/// Times each mouse move from when a thread of its own sends it, at 60 Hz, to when all the plots have been drawn anew
/// and handed to the display.
class MoveMeter : public QObject {
 public:
  explicit MoveMeter(std::vector<Plot*> plots) : plots_(std::move(plots)) {
    for (Plot* plot : plots_) connect(plot, &Plot::drawn, this, [this, plot] { credit(plot); });
  }

  std::vector<double> measure(int count, const std::function<void(int)>& move_mouse) {
    const std::jthread sender([&] {
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < count; ++i) {
        std::this_thread::sleep_until(start + std::chrono::duration<double>(i * kFrame));
        QMetaObject::invokeMethod(this, [this, i, &move_mouse, sent = Stopwatch()] {
          moves_.push_back({sent});
          move_mouse(i);
        });
      }
    });
    run_until([&] { return std::ssize(latencies_) == count; });
    return latencies_;
  }

 private:
  struct Move {
    Stopwatch sent;
    std::set<Plot*> drawn;
  };

  void credit(Plot* plot) {
    for (Move& move : moves_) {
      if (move.drawn.insert(plot).second && move.drawn.size() == plots_.size())
        latencies_.push_back(move.sent.seconds());
    }
    std::erase_if(moves_, [&](const Move& move) { return move.drawn.size() == plots_.size(); });
  }

  std::vector<Plot*> plots_;
  std::vector<Move> moves_;
  std::vector<double> latencies_;
};

PointEditor* editor_named(const QWidget& window, const QString& name) {
  const auto editors = window.findChildren<PointEditor*>();
  return *std::ranges::find(editors, name, &QWidget::accessibleName);
}

/// Keeps a session training, one run after another, and counts the steps.
class Training : public QObject {
 public:
  explicit Training(Session& session) {
    Trainer& trainer = session.trainer;
    connect(&trainer.job(), &Job::ended, this, [&] { trainer.run(); }, Qt::QueuedConnection);
    connect(&trainer, &Trainer::updated, this, [&] {
      if (trainer.job().running() && !trainer.updates().empty() && trainer.updates().back().batch_distance) ++steps;
    });
    trainer.run();
    run_until([&] { return steps > 0; });
    steps = 0;
  }

  int steps = 0;
};

void report(const char* what, std::vector<double> latencies, double stall, int steps) {
  std::ranges::sort(latencies);
  const auto count = static_cast<double>(latencies.size());
  const auto in_time = static_cast<double>(std::ranges::upper_bound(latencies, kFrame) - latencies.begin());
  const auto at = [&](double share) {
    return 1000 * latencies[static_cast<std::size_t>(std::ceil(share * count)) - 1];
  };
  std::printf("| %s | %.1f%% | %.1f ms | %.1f ms | %.0f ms | %d |\n", what, 100 * in_time / count, at(0.5), at(0.99),
              1000 * stall, steps);
}

}  // namespace

int main(int argc, char** argv) {
  const Stopwatch since_start;
  const QApplication application(argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const QStringList arguments = QApplication::arguments();
  const int moves = std::max(arguments.value(3, "1200").toInt(), 1);
  prepare_application();
  Session session;
  MainWindow window(session);
  QObject::connect(&session, &Session::failed, [](const QString& why) { qFatal("%s", qPrintable(why)); });
  window.resize(arguments.value(1, "1366").toInt(), arguments.value(2, "768").toInt());
  window.docks().arrange();
  window.show();
  session.open_model(bundled_model("emoji-flow"));
  if (!QTest::qWaitForWindowExposed(&window)) qFatal("The window did not come up.");
  std::printf("The window was up after %.2f s, %s the model.\n", since_start.seconds(),
              session.previewer.model() ? "after" : "before");
  StallMeter stalls;
  run_until([&] { return session.previewer.frame().student != nullptr; });
  std::printf("The first sample came after %.2f s", since_start.seconds());
  run_until([&] { return session.previewer.settled(); });
  std::printf(" and the teacher's after %.2f s. The longest stall was %.0f ms.\n\n", since_start.seconds(),
              1000 * stalls.take());

  PointEditor* path = editor_named(window, "Path");
  // Not QTest::mouseEvent, which runs the event loop inside itself.
  const auto mouse = [&](QEvent::Type type, QPointF at, Qt::MouseButton held) {
    const QPoint place = path->mapTo(&window, at.toPoint());
    const Qt::MouseButton changed = type == QEvent::MouseMove ? Qt::NoButton : held;
    qt_handleMouseEvent(window.windowHandle(), place, window.mapToGlobal(place), held, changed, type, {}, 0);
  };
  std::printf(
      "| gesture | within 16.7 ms | median | 99th percentile | longest stall | training steps "
      "|\n|---|---|---|---|---|---|\n");

  session.document.reset({});
  std::optional<Training> training(std::in_place, session);
  stalls.take();
  auto latencies = MoveMeter({path}).measure(
      moves, [&](int i) { mouse(QEvent::MouseMove, path->pixel({0, 4 + i * 5 % 24}), Qt::NoButton); });
  report("pointing at the gliding points", latencies, stalls.take(), training->steps);

  // A grab pauses the window's own run, so a second session does the training.
  training.reset();
  session.document.reset({});
  Session other;
  other.open_model(bundled_model("emoji-flow"));
  run_until([&] { return other.previewer.settled(); });
  training.emplace(other);
  const QPointF point = path->pixel({0, 12});
  mouse(QEvent::MouseButtonPress, point, Qt::LeftButton);
  stalls.take();
  latencies = MoveMeter({path, editor_named(window, "Log-SNR")}).measure(moves, [&](int i) {
    mouse(QEvent::MouseMove, point - QPointF(i % 2, 30 + 25 * std::sin(i * std::numbers::pi / 30)), Qt::LeftButton);
  });
  report("dragging a point, samples following", latencies, stalls.take(), training->steps);
}
