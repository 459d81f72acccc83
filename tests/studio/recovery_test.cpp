#include "app/studio/session/recovery.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QThread>

#include "tests/studio/rig.h"
#include "tests/support/disks.h"
#include "tests/support/models.h"

using namespace flowcurve;
using namespace flowcurve::studio;
using namespace flowcurve::test;
namespace fs = std::filesystem;

namespace {

constexpr auto kNfe = "Calls (NFE)";
constexpr int kEffort = 4;

/// The real program, worked through tests/support/remote_hand.cpp.
class Program {
 public:
  explicit Program(const QStringList& arguments) {
    const QString folder = QApplication::applicationDirPath();
    qputenv("QT_PLUGIN_PATH", (folder + "/plugins").toLocal8Bit());
    process_.setProcessChannelMode(QProcess::ForwardedErrorChannel);
    process_.start(folder + "/../bin/flowcurve-studio",
                   QStringList{"-plugin", "remote-hand", "--device", "cpu"} + arguments);
    // The seed can be set once the model is there.
    while (!screen_.contains("Seed")) look();
  }
  ~Program() { kill(); }

  void send(const QString& control, const QString& keys) {
    process_.write((control + '\t' + keys + '\n').toUtf8());
    process_.waitForBytesWritten();
  }
  void take_answer() {
    while (!process_.canReadLine()) {
      if (!process_.waitForReadyRead(300'000)) qFatal("The studio does not answer.");
    }
    screen_ = QJsonDocument::fromJson(process_.readLine()).object();
    if (!modified()) saved_nfe_ = nfe();
  }
  void press(const QString& control, const QString& keys) {
    send(control, keys);
    take_answer();
  }
  void look() {
    QThread::msleep(5);
    press({}, {});
  }
  void type(const QString& control, int digit) { press(control, QString("Ctrl+A, %1, Return").arg(digit)); }

  /// With SIGKILL. The last screen that it told of stays.
  void kill() {
    process_.kill();
    process_.waitForFinished();
    while (process_.canReadLine()) take_answer();
  }

  [[nodiscard]] QString text(const QString& control) const { return screen_[control].toString(); }
  [[nodiscard]] bool modified() const { return screen_["modified"].toBool(); }
  [[nodiscard]] int nfe() const { return text(kNfe).toInt(); }
  [[nodiscard]] int saved_nfe() const { return saved_nfe_; }
  /// Zero unless a run has one.
  [[nodiscard]] double best() const { return text("Training summary").section("Best: ", 1).toDouble(); }

 private:
  QProcess process_;
  QJsonObject screen_;
  int saved_nfe_ = 0;
};

/// On the samples by which the studio's run chooses its best.
double held_out_distance(const Schedule& schedule) {
  std::stop_source stop;
  const auto listen = [&](const TrainUpdate& update) {
    if (update.validation_distance) stop.request_stop();
  };
  return train(model_named("mixture-velocity"), schedule, {.effort = kEffort}, stop.get_token(), listen)
      .record->distance_before;
}

QDir recovery_folder() { return {user_folder("recovery")}; }

}  // namespace

/// What a killed studio leaves, and the next one brings back.
class RecoveryTest : public QObject {
  Q_OBJECT

  Scratch scratch_;

 private slots:
  void initTestCase() { isolate(); }
  void init() { recovery_folder().removeRecursively(); }

  void kills_during_saves_and_training_lose_nothing() {
    const fs::path file = scratch_ / "work.json";
    write_preset(file, {});
    const QStringList arguments{from_path(file), "--model", "mixture-velocity"};
    std::mt19937 random(3);
    std::optional<Program> studio(std::in_place, arguments);
    const int kills = setting("FLOWCURVE_KILLS", 2);
    int restored = 0;
    for (int round = 0; round < kills; ++round) {
      const bool trains = round % 2 == 1;
      studio->press({}, "Ctrl+0");
      studio->type(kNfe, 4);
      studio->press({}, "Ctrl+S");
      if (trains) {
        studio->type("Effort", kEffort);
        studio->press({}, "F5");
        while (!studio->modified()) studio->look();
        for (auto looks = random() % 8; looks > 0; --looks) studio->press({}, random() % 3 == 0 ? "Ctrl+S" : "");
      } else {
        for (int order = 0; order < 60; ++order) studio->send(kNfe, order % 2 == 0 ? "Up" : "Ctrl+S");
        for (auto answers = 1 + random() % 20; answers > 0; --answers) studio->take_answer();
      }
      QThread::usleep(random() % 8000);
      studio->kill();
      const int seen = studio->nfe();
      const double best = studio->best();
      QVERIFY(read_preset(file).schedule.nfe >= studio->saved_nfe());

      studio.emplace(arguments);
      restored += studio->modified() ? 1 : 0;
      studio->press({}, "Ctrl+S");
      const Schedule back = read_preset(file).schedule;
      // The kill may have come between an edit and the word of it.
      QVERIFY2(back.nfe == seen || back.nfe == seen + 1, text("saw ", seen, ", got ", back.nfe).c_str());
      // The summary has three digits.
      if (trains) VERIFY_BELOW(held_out_distance(back), best * 1.006);
      QVERIFY(recovery_folder().entryList(QDir::AllEntries | QDir::NoDotAndDotDot).size() <= 2);
    }
    const auto drafts = QDir(from_path(scratch_ / "")).entryList({".*.tmp"}, QDir::Files | QDir::Hidden).size();
    qInfo("%d kills: %d left unsaved work, and %lld cut the writing of the preset short", kills, restored, drafts);
  }

  void two_studios_keep_and_get_back_their_own_work() {
    const fs::path file = scratch_ / "second.json";
    write_preset(file, {});
    {
      Program first({"--model", "mixture-velocity"});
      first.type(kNfe, 3);
      Program second({from_path(file), "--model", "mixture-velocity"});
      second.type(kNfe, 9);
      first.type(kNfe, 2);
      Session third;
      QVERIFY(!Recovery(third).restore());
    }
    Session named;
    Recovery of_file(named);
    QVERIFY(!of_file.restore(scratch_.with("other.json", "")));
    QVERIFY(of_file.restore(file));
    QVERIFY(named.document.file() == file && named.document.schedule().nfe == 9);

    Program next({});
    QVERIFY(next.modified() && next.nfe() == 2);
    QCOMPARE(next.text("Model"), QString::fromStdString(model_named("mixture-velocity")->card().name));
    QVERIFY(!next.text("title").contains(".json"));
  }

  void a_damaged_copy_is_set_aside_and_a_lock_without_an_owner_bars_nothing() {
    QVERIFY(recovery_folder().mkpath("left"));
    write_file(to_path(recovery_folder().filePath("left/work.json")), "{\"pre");
    const fs::path lock = to_path(recovery_folder().filePath("left.lock"));
    write_file(lock, "");
    fs::last_write_time(lock, fs::last_write_time(lock) - std::chrono::seconds(1));
    Rig rig("");
    QVERIFY(!Recovery(rig.session).restore());
    QVERIFY2(rig.notice().contains("left.damaged"), qPrintable(rig.notice()));
    QVERIFY(!Recovery(rig.session).restore());
    QCOMPARE(recovery_folder().entryList(QDir::AllEntries | QDir::NoDotAndDotDot), QStringList{"left.damaged"});
  }

  void a_full_disk_is_reported_and_an_orderly_close_leaves_nothing() {
    Rig rig("");
    {
      const Recovery recovery(rig.session);
      FullDisk(), rig.drag_point();
      QVERIFY2(rig.notice().contains("would not survive a crash"), qPrintable(rig.notice()));
      rig.drag_point(20);
      QVERIFY(rig.notice().isEmpty() && !recovery_folder().isEmpty());
    }
    QVERIFY(recovery_folder().isEmpty());
  }
};

QTEST_MAIN(RecoveryTest)
#include "recovery_test.moc"
