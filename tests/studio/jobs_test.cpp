#include <QSignalSpy>
#include <QSpinBox>

#include "core/exchange/npy.h"
#include "core/sampling/teacher.h"
#include "tests/studio/bench_rig.h"
#include "tests/support/moody_model.h"

using namespace flowcurve;
using namespace flowcurve::studio;
using namespace flowcurve::test;
namespace fs = std::filesystem;

/// Every kind of job, caught part-way by a model that goes wrong or by a user who moves on.
class JobsTest : public QObject {
  Q_OBJECT

  Scratch scratch_;
  std::unique_ptr<Rig> rig_;
  std::optional<BenchRig> bench_;
  Job* job_ = nullptr;  ///< None for the preview.
  fs::path out_;
  int started_ = 0;

  void open(const fs::path& model) {
    rig_->session.open_model(model);
    AWAIT(!rig_->session.loading.running() && rig_->settled());
  }

  /// Starts the row's job, and waits until it has met the mood.
  void start(Mood mood) {
    QFETCH(const QString, kind);
    Rig& rig = *rig_;
    Session& session = rig.session;
    QVERIFY(show_active(rig.window));
    out_ = scratch_ / text("out", ++started_);
    rig.document.reset({});
    AWAIT(rig.settled());
    if (kind == "preview") {
      set_mood(mood, 2);
      rig.enter("Calls (NFE)", "9");
    } else if (kind == "teacher") {
      job_ = &session.previewer.teacher();
      set_mood(mood, 30);
      rig.enter("Seed", QString::number(started_));
    } else if (kind == "training") {
      job_ = &session.trainer.job();
      rig.train_a_while();
      set_mood(mood, 2);
    } else if (kind == "scores") {
      job_ = &session.pinboard.job();
      rig.drag_point(10, 20 + started_ % 20);
      AWAIT(rig.settled());
      set_mood(mood, 2);
      rig.open_tab("Compare");
    } else if (kind == "slopes") {
      job_ = &session.slopes.job();
      set_mood(mood, 2);
      rig.press("Show slopes");
    } else if (kind == "video") {
      job_ = &session.saving;
      rig.enter("Effort", "0.1");
      rig.press("Train");
      AWAIT(session.trainer.state() == Trainer::State::Idle && rig.settled());
      set_mood(mood, 8);
      rig.answer_file(rig.menu_entry("Save training video…"), out_ += ".mp4");
    } else {
      start_bench(kind, mood);
    }
    AWAIT(mood_was_met());
    QVERIFY(show_active(rig.window));
  }

  void start_bench(const QString& kind, Mood mood) {
    const BenchRig& bench = bench_.emplace(*rig_, kind == "fit" ? Qt::Key_F9 : Qt::Key_F8,
                                           kind == "compare" ? Qt::ShiftModifier : Qt::NoModifier);
    job_ = &bench.job();
    if (kind == "evaluate") {
      bench.type<QSpinBox>("Count", "9000000");
    } else if (kind == "compare") {
      rig_->session.trainer.options.effort = 0.1;
      bench.type<QSpinBox>("Count", "16");
      bench.type<QLineEdit>("NFEs", "3");
      bench.type<PathField>("Folder", from_path(out_));
    } else {
      bench.type<PathField>("Data", from_path(scratch_ / "points.npy"));
      bench.type<PathField>("Save to", from_path(out_ += ".pt"));
      QTest::keyClick(bench.control<QComboBox>("Start from"), Qt::Key_End);
      for (const char* name : {"Count", "High NFE"}) bench.type<QSpinBox>(name, "8");
      bench.type<QSpinBox>("Steps", "1000000");
    }
    set_mood(mood, 200);
    bench.click("Start");
  }

  /// Lets the job come to its end, and checks that what is shown is of the model and the schedule in use.
  void carry_on() {
    set_mood(Mood::Well);
    if (bench_) job_->stop();
    AWAIT(!job_ || !job_->running());
    Previewer& previewer = rig_->session.previewer;
    if (!previewer.reference()) previewer.teach();
    AWAIT(rig_->settled());
    const Batch exact = Sampler(previewer.model()).run(rig_->document.plan(), *previewer.inputs());
    VERIFY_BELOW(largest_difference(previewer.frame().student->samples.values, exact.values), 1e-3);
    const Batch taught = teach(*previewer.model(), *previewer.inputs()).samples;
    VERIFY_BELOW(largest_difference(previewer.reference()->side()->samples.values, taught.values), 0.05);
    rig_->session.slopes.set_enabled(false);
    rig_->open_tab("Training");
  }

  [[nodiscard]] QString message() const {
    return bench_ ? bench_->complaint() + bench_->control<QPlainTextEdit>("Notes")->toPlainText() : rig_->notice();
  }

 private slots:
  void initTestCase() {
    isolate();
    write_script(scratch_ / "moody.pt", moody_flow());
    write_file(scratch_ / "points.npy", format_npy(make_inputs({.shape = {2}}, 200, 0).noise));
  }
  void init() {
    rig_ = std::make_unique<Rig>("");
    open(scratch_ / "moody.pt");
  }
  void cleanup() {
    set_mood(Mood::Well);
    job_ = nullptr;
    bench_.reset();
    rig_.reset();
  }

  void a_faulty_model_ends_the_job_with_a_message_data() {
    QTest::addColumn<QString>("kind");
    for (const char* kind :
         {"preview", "teacher", "training", "scores", "slopes", "video", "evaluate", "compare", "fit"})
      QTest::newRow(kind) << kind;
  }
  void a_faulty_model_ends_the_job_with_a_message() {
    QFETCH(const QString, kind);
    for (const auto& [mood, cause] : {std::pair(Mood::Throws, "out of sorts"),
                                      {Mood::NotANumber, "finite"},
                                      {Mood::WrongShape, "returns the shape"},
                                      {Mood::OutOfMemory, "memory"}}) {
      emit rig_->session.moved_on();
      start(mood);
      AWAIT(job_ ? !job_->running() : rig_->session.previewer.broken());
      QVERIFY2(message().contains(cause) && message().size() < 2000, qPrintable(cause + (": " + message())));
      if (kind == "training") QVERIFY(rig_->document.history().text(0) == "Training" && rig_->schedule() != Schedule());
      if (kind == "video") QVERIFY(!exists(out_));
      set_mood(Mood::Well);
      rig_->enter("Calls (NFE)", "5");
      carry_on();
      if (QTest::currentTestFailed()) return;
    }
  }

  void another_nfe_another_model_and_closing_are_safe_data() { a_faulty_model_ends_the_job_with_a_message_data(); }
  void another_nfe_another_model_and_closing_are_safe() {
    QFETCH(const QString, kind);
    Rig& rig = *rig_;
    QSignalSpy failures(&rig.session, &Session::failed);
    start(Mood::Held);
    rig.enter("Calls (NFE)", "4");
    carry_on();
    QCOMPARE(rig.schedule().nfe, 4);

    start(Mood::Held);
    rig.session.open_model(TEST_DATA "/models/mixture-noise.pt");
    AWAIT(!rig.document.source().is_flow());
    carry_on();
    if (kind == "video" || kind == "fit" || kind == "compare") QVERIFY(exists(out_));
    QVERIFY2(failures.empty(), qPrintable(failures.value(0).value(0).toString()));
    if (bench_) QCOMPARE(message(), "");

    open(scratch_ / "moody.pt");
    start(Mood::Held);
    std::vector<Rig::Reply> replies;
    if (kind == "video") replies.push_back(Rig::pressing("Close without it"));
    if (rig.document.modified()) replies.push_back(Rig::pressing("Discard"));
    rig.answer([&] { rig.window.close(); }, replies);
    QVERIFY(!rig.window.isVisible());
    cleanup();
    if (kind == "fit") QVERIFY(Model::load(out_, {.device = "cpu"}));
    QVERIFY(QDir(from_path(scratch_ / "")).entryList({".flowcurve-*"}, QDir::Files | QDir::Hidden).empty());
  }
};

QTEST_MAIN(JobsTest)
#include "jobs_test.moc"
