#include <sys/stat.h>

#include <atomic>
#include <thread>

#include "core/base/disk_cache.h"
#include "tests/cli/program.h"
#include "tests/support/disks.h"

using namespace flowcurve;
using namespace flowcurve::test;
namespace fs = std::filesystem;

/// Saves and the cache, on disks that are full, read-only or shared.
class DiskTest : public QObject, Program {
  Q_OBJECT

  static auto entries(const fs::path& folder) { return std::distance(fs::directory_iterator(folder), {}); }

 private slots:
  void a_read_only_folder_is_left_alone() {
    const Scratch scratch;
    const fs::path file = scratch.with("kept.json", "old");
    fs::permissions(file, fs::perms::all);
    const ReadOnlyFolder locked(scratch / "");
    VERIFY_REFUSED(write_file(file, "new"), "kept.json: cannot be written: Permission denied");
    QCOMPARE(read_file(file, 99), "old");
    VERIFY_REFUSED(write_file(scratch / "no/such.json", ""), "such.json: cannot be written: No such file");
  }

  void saving_keeps_links_permissions_and_the_owner() {
    const Scratch scratch;
    const fs::path real = scratch / "real";
    fs::create_symlink("real", scratch / "link");
    fs::create_symlink("link", scratch / "outer");
    write_file(scratch / "outer", "old");
    QCOMPARE(read_file(real, 99), "old");
    const uid_t owner = geteuid() == 0 ? ReadOnlyFolder::kNobody : geteuid();
    QVERIFY(chown(real.c_str(), owner, getegid()) == 0 && chmod(real.c_str(), 0640) == 0);
    write_file(scratch / "outer", "new");
    QCOMPARE(read_file(real, 99), "new");
    struct stat saved{};
    QVERIFY(stat(real.c_str(), &saved) == 0 && saved.st_uid == owner && (saved.st_mode & 0777) == 0640);
    QVERIFY(fs::is_symlink(scratch / "link") && fs::is_symlink(scratch / "outer"));

    fs::create_symlink("loop", scratch / "loop");
    VERIFY_REFUSED(write_file(scratch / "loop", ""), "loop: cannot be written");
  }

  void a_command_on_a_full_disk_says_so_and_leaves_the_old_file_whole() {
    QVERIFY(run("new --nfe 3 --out preset.json").is_object());
    const std::vector<std::pair<QString, std::string>> commands{
        {"new", "new.json"},
        {"export --preset preset.json --to pytorch", "export.py"},
        {"train --model mixture-velocity --nfe 2 --effort 0.05", "trained.json"},
        {"sample --model mixture-velocity --preset preset.json", "samples.png"}};
    for (const auto& [command, name] : commands) {
      const fs::path file = scratch_.with(name, "old");
      const auto before = entries(scratch_ / "");
      const std::string said = (FullDisk(), run(command + " --out " + name.c_str()).dump());
      QVERIFY2(said.find(name + ": cannot be written: File too large") != std::string::npos, said.c_str());
      QCOMPARE(read_file(file, 99), "old");
      QCOMPARE(entries(scratch_ / ""), before);
    }

    QProcess redirected;
    redirected.setStandardOutputFile((scratch_ / "printed.py").c_str());
    FullDisk(), start(redirected, "export --preset preset.json --to pytorch");
    QVERIFY(redirected.waitForFinished(300'000));
    QCOMPARE(redirected.exitCode(), 1);
    QVERIFY(redirected.readAllStandardError().contains("the output cannot be written"));
  }

  void the_cache_drops_damaged_and_old_entries() {
    const Scratch scratch;
    const DiskCache cache(scratch / "cache", 250);
    const std::string bytes(100, 'x');
    cache.store("a", bytes);
    QCOMPARE(cache.find("a"), bytes);
    QVERIFY(!cache.find("b"));
    const fs::path entry = *fs::directory_iterator(scratch / "cache");
    write_file(entry, read_file(entry, 999).replace(50, 1, "y"));
    QVERIFY(!cache.find("a"));

    cache.store("a", bytes);
    fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(1));
    cache.store("b", bytes);
    cache.store("c", bytes);
    QVERIFY(!cache.find("a") && cache.find("b") && cache.find("c"));
  }

  void those_who_share_a_cache_find_whole_entries_or_none() {
    const Scratch scratch;
    constexpr std::uintmax_t kLimit = 100'000;
    std::atomic<int> found = 0;
    std::atomic<int> wrong = 0;
    const auto use = [&](unsigned seed) {
      const DiskCache cache(scratch / "cache", kLimit);
      std::mt19937 random(seed);
      for (int round = 0; round < 400; ++round) {
        const std::string key(1, static_cast<char>('a' + random() % 8));
        cache.store(key, std::string(20'000 + random() % 100, key[0]));
        const auto bytes = cache.find(key);
        if (bytes) ++(bytes->size() >= 20'000 && bytes->find_first_not_of(key) == std::string::npos ? found : wrong);
      }
    };
    {
      const std::jthread neighbour(use, 1);
      use(2);
    }
    QVERIFY(found > 400 && wrong == 0);
    DiskCache(scratch / "cache", kLimit).store("last", "");
    VERIFY_BELOW(entries(scratch / "cache"), 6);
  }
};

QTEST_GUILESS_MAIN(DiskTest)
#include "disk_test.moc"
