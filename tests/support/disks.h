#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <tuple>

namespace flowcurve::test {

/// While it lives, writes past a file's first few bytes fail, in programs that are started too.
class FullDisk {
 public:
  FullDisk() {
    std::signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual_);
    const rlimit small{16, usual_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
  }
  FullDisk(const FullDisk&) = delete;
  ~FullDisk() { setrlimit(RLIMIT_FSIZE, &usual_); }

 private:
  rlimit usual_{};
};

/// While it lives, nothing can be made in the folder. Root may write anywhere, so it becomes nobody meanwhile.
class ReadOnlyFolder {
 public:
  explicit ReadOnlyFolder(std::filesystem::path folder) : folder_(std::move(folder)) {
    permissions(folder_, std::filesystem::perms{0555});
    if (root_) std::ignore = setresuid(kNobody, kNobody, 0);
  }
  ReadOnlyFolder(const ReadOnlyFolder&) = delete;
  ~ReadOnlyFolder() {
    if (root_) std::ignore = setresuid(0, 0, 0);
    permissions(folder_, std::filesystem::perms{0755});
  }

  static constexpr uid_t kNobody = 65534;

 private:
  std::filesystem::path folder_;
  bool root_ = geteuid() == 0;
};

}  // namespace flowcurve::test
