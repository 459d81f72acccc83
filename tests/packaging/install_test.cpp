#include <QImage>
#include <QMimeDatabase>
#include <QProcess>

#include "core/base/locations.h"
#include "tests/support/checks.h"

using namespace flowcurve;
using namespace flowcurve::test;
namespace fs = std::filesystem;

/// Installs to a scratch prefix, moves it, and uses it as someone with a cache of their own.
class InstallTest : public QObject {
  Q_OBJECT

  Scratch scratch_;
  fs::path prefix_ = scratch_ / "moved here";
  fs::path torch_ = fs::path(PYTHON).parent_path().parent_path();

  /// The exit status, and all that was printed.
  [[nodiscard]] std::pair<int, QString> run(const fs::path& program, const QStringList& arguments) const {
    QProcess process;
    process.setWorkingDirectory((scratch_ / "").c_str());
    process.setProcessChannelMode(QProcess::MergedChannels);
    process.start(program.c_str(), arguments);
    process.waitForFinished(300'000);
    const bool ended = process.error() == QProcess::UnknownError && process.exitStatus() == QProcess::NormalExit;
    return {ended ? process.exitCode() : -1, process.readAll()};
  }

  void succeed(const fs::path& program, const QStringList& arguments) const {
    const auto [status, printed] = run(program, arguments);
    QVERIFY2(status == 0, qPrintable(printed));
  }

 private slots:
  void initTestCase() {
    // By component, which leaves the manifest of a real install alone.
    succeed(CMAKE, {"--install", BUILD, "--component", "Unspecified", "--prefix", (scratch_ / "prefix").c_str()});
    fs::rename(scratch_ / "prefix", prefix_);
    qputenv("XDG_CACHE_HOME", (scratch_ / "my cache").c_str());
  }

  void the_prefix_can_be_dot_local_without_touching_the_users_library() {
    QVERIFY(fs::exists(prefix_ / "share") && !fs::exists(prefix_ / "share/flowcurve"));
  }

  void teacher_cache_version_follows_the_cores_source() {
    const fs::path root = TEST_DATA "/../..";
    fs::copy(root / "core", scratch_ / "core", fs::copy_options::recursive);
    const auto is_current = [&] {
      succeed(CMAKE, {QString("-DROOT=") + (scratch_ / "core").c_str(), "-DOUTPUT=digest.cpp", "-P",
                      (root / "cmake/SourceDigest.cmake").c_str()});
      return read_file(scratch_ / "digest.cpp", 1000).contains(get_source_digest());
    };
    QVERIFY(is_current());
    write_file(scratch_ / "core/sampling/teacher.cpp", "");
    QVERIFY(!is_current());
  }

  void programs_load_the_installed_gcc_runtime() {
    for (const char* name : {"flowcurve", "flowcurve-studio"}) {
      const QString libraries = run("ldd", {(prefix_ / (PINNED ? "libexec" : "bin") / name).c_str()}).second;
      for (const QString library : {"libstdc++.so.6", "libgcc_s.so.1"})
        QVERIFY2(libraries.contains("/../lib/flowcurve/" + library), qPrintable(libraries));
    }
  }

  void without_pytorch_it_names_the_command_that_fetches_it() {
    if (!PINNED) QSKIP("The programs keep to the PyTorch of FLOWCURVE_PYTHON.");
    const QString needs = run("readelf", {"-d", (prefix_ / "libexec/flowcurve").c_str()}).second;
    QVERIFY2(needs.contains("libtorch_cpu") && !needs.contains(torch_.c_str()), qPrintable(needs));
    if (fs::exists("/var/cache/flowcurve")) QSKIP("PyTorch is installed for all users.");
    // What an interrupted download leaves.
    fs::create_directories(cache_folder() / torch_.filename() / "lib/python3.11/site-packages/torch/lib");
    for (const auto& [status, printed] : {run(prefix_ / "bin/flowcurve", {"doctor"}),
                                          run(prefix_ / "bin/flowcurve-studio", {"--screenshot", "none.png"})})
      QVERIFY2(status == 1 && printed.contains("moved\\ here/bin/flowcurve-setup"), qPrintable(printed));
    succeed(prefix_ / "bin/flowcurve-setup", {"--help"});
  }

  void with_pytorch_it_trains_exports_and_previews() {
    if (PINNED) {
      fs::remove_all(cache_folder());
      fs::create_directories(cache_folder());
      fs::create_directory_symlink(torch_, cache_folder() / torch_.filename());
    }
    const auto flowcurve = [&](const QString& arguments) {
      succeed(prefix_ / "bin/flowcurve", QProcess::splitCommand(arguments));
    };
    flowcurve(R"(train --model mixture-velocity --solver euler --nfe 4 --effort 0.05 --out "my preset.json")");
    flowcurve(R"(export --model mixture-velocity --preset "my preset.json" --to diffusers --out schedule.py)");
    QVERIFY(read_file(scratch_ / "schedule.py", 1 << 20).find("def attach") != std::string::npos);
    succeed(prefix_ / "bin/flowcurve-studio", {"my preset.json", "--screenshot", "shot.png"});
    QVERIFY(QImage((scratch_ / "shot.png").c_str()).width() >= 1366);
  }

  void presets_have_a_file_type_and_other_json_files_keep_theirs() {
    succeed("update-mime-database", {(prefix_ / "share/mime").c_str()});
    qputenv("XDG_DATA_HOME", (prefix_ / "share").c_str());
    const auto type = [](const fs::path& file) { return QMimeDatabase().mimeTypeForFile(file.c_str()).name(); };
    const QString preset = "application/x-flowcurve-preset+json";
    QCOMPARE(type(prefix_ / "share/flowcurve-data/presets/linear.json"), preset);
    QCOMPARE(type(scratch_ / "my preset.json"), preset);
    QCOMPARE(type(TEST_DATA "/format-1/card-image.json"), "application/json");
    QCOMPARE(type(TEST_DATA "/golden.json"), "application/json");
    QCOMPARE(type(scratch_.with("package.json", "{\n  \"format\": 1,\n  \"name\": \"other\"\n}\n")),
             "application/json");
  }
};

QTEST_GUILESS_MAIN(InstallTest)
#include "install_test.moc"
