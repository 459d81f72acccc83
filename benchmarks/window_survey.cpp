// Jobs through the real window, from the key or the click to the result, as a Markdown table. See docs/performance.md.
//   window_survey MODEL [DATA]
// Without examples as DATA it does the previews and the default training only. SHARE (1) is the training's effort.
#include <QSpinBox>
#include <cstdio>

#include "benchmarks/event_loop.h"
#include "tests/studio/bench_rig.h"

using namespace flowcurve;
using namespace flowcurve::studio;
using namespace flowcurve::test;

namespace {

class Survey {
 public:
  Survey() {
    rig_.session.device = qEnvironmentVariable("DEVICE", "cpu").toStdString();
    rig_.session.trainer.options.effort = qEnvironmentVariable("SHARE", "1").toDouble();
    QObject::connect(&rig_.session, &Session::failed, [](const QString& why) { qFatal("%s", qPrintable(why)); });
  }

  void open(const std::filesystem::path& model) {
    preview("open the model", [&] { rig_.session.open_model(model); });
    rig_.document.reset({});
    settle();
  }

  void change(const QString& field, int value) {
    preview(QString("%1 to %2").arg(field).arg(value), [&] { rig_.enter(field, QString::number(value)); });
  }

  void drag() {
    preview("drag a point", [&] { rig_.drag_point(); });
    rig_.undo();
    settle();
  }

  void train() {
    auto& methods = rig_.find<QComboBox>("Method");
    Trainer& trainer = rig_.session.trainer;
    for (int i = 0; i < (data.isEmpty() ? 1 : methods.count()); ++i) {
      std::filesystem::remove_all(cache_folder());
      const Preset before = rig_.document.preset();
      row(
          QString("train `%1`").arg(kMethods.of(trainer.options.method).c_str()), [&] { rig_.press("Train"); },
          [&] { return !trainer.updates().empty(); }, [&] { return trainer.state() == Trainer::State::Idle; });
      if (rig_.document.preset() != before) rig_.undo();
      settle();
      methods.setFocus();
      rig_.hand.key(Qt::Key_Down);
    }
  }

  void show_export() {
    const auto shown = [] { return true; };
    row("open and close Export", [&] { rig_.answer(rig_.shortcut(Qt::Key_E), {[](QDialog&) {}}); }, shown, shown);
  }

  void evaluate(int count, bool taught) {
    const BenchRig bench(rig_, Qt::Key_F8);
    bench.type<QSpinBox>("Count", QString::number(count));
    if (!taught) {
      bench.click("Distance to the teacher");
      bench.click("Fréchet distance");
      bench.type<PathField>("Reference", data);
    }
    run(QString("evaluate %1 against the %2").arg(count).arg(taught ? "teacher" : "data"), bench);
  }

  void fit(const QString& out) {
    const BenchRig bench(rig_, Qt::Key_F9);
    bench.type<PathField>("Data", data);
    bench.type<PathField>("Save to", out);
    bench.type<QSpinBox>("Steps", "200");
    bench.type<QSpinBox>("Count", "64");
    run("fit, 200 steps of 64", bench);
  }

  QString data;

 private:
  using Condition = std::function<bool()>;

  void settle() {
    run_until([&] { return rig_.settled(); });
  }

  void row(const QString& title, const std::function<void()>& act, const Condition& begun, const Condition& done) {
    stalls_.take();
    const Stopwatch clock;
    act();
    run_until(begun);
    const double first = clock.seconds();
    run_until(done);
    std::printf("| %s | %.2f | %.2f | %.0f |\n", qPrintable(title), first, clock.seconds(), 1000 * stalls_.take());
  }

  void preview(const QString& title, const std::function<void()>& act) {
    const Previewer& previewer = rig_.session.previewer;
    row(title, act, [&] { return !previewer.stale() && previewer.frame().student; }, [&] { return rig_.settled(); });
  }

  void run(const QString& title, const BenchRig& bench) {
    const auto ended = [&] { return !bench.job().running(); };
    row(title, [&] { bench.click("Start"); }, ended, ended);
    if (!bench.complaint().isEmpty()) qFatal("%s", qPrintable(bench.complaint()));
    QApplication::activeWindow()->close();
    if (!show_active(rig_.window)) qFatal("The window did not come back.");
  }

  Rig rig_{""};
  StallMeter stalls_;
};

}  // namespace

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const QStringList arguments = QApplication::arguments();
  const QTemporaryDir scratch;
  qputenv("XDG_CACHE_HOME", scratch.filePath("cache").toUtf8());
  isolate();

  std::printf("| job | first result, s | all, s | longest stall, ms |\n|---|---|---|---|\n");
  Survey survey;
  survey.data = arguments.value(2);
  survey.open(find_model(arguments.value(1, "fashion-flow").toStdString()));
  for (const int nfe : {1, 100, 4}) survey.change("Calls (NFE)", nfe);
  survey.drag();
  survey.train();
  survey.show_export();
  if (survey.data.isEmpty()) return 0;
  for (const int count : {1, 1024, 16}) survey.change("Count", count);
  survey.evaluate(256, true);
  survey.evaluate(50'000, false);
  survey.fit(scratch.filePath("fitted.pt"));
}
