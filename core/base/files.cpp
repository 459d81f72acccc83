#include "core/base/files.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <tuple>

#include "core/base/error.h"

namespace flowcurve {
namespace fs = std::filesystem;
namespace {

std::string last_error() { return std::generic_category().message(errno); }

/// Writing through a link must change the file behind it, not replace the link.
fs::path resolved(const fs::path& file) {
  std::error_code error;
  fs::path target = fs::absolute(file, error);
  // By hand, since the file behind a link need not exist yet.
  for (int links = 0; links < MAXSYMLINKS && fs::is_symlink(target, error); ++links)
    target = target.parent_path() / fs::read_symlink(target);
  target = fs::weakly_canonical(target, error);
  if (error) throw FileError(file, "cannot be written: " + error.message());
  return target;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

/// A rename is on the disk only once its folder is.
void flush_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

}  // namespace

std::ifstream open_file(const fs::path& file) {
  std::error_code error;
  const auto status = fs::status(file, error);
  if (error) throw FileError(file, "cannot be read: " + error.message());
  if (fs::is_directory(status)) throw FileError(file, "is a folder, not a file");
  if (!fs::is_regular_file(status)) throw FileError(file, "is not a regular file");
  std::ifstream in(file, std::ios::binary);
  if (!in) throw FileError(file, "cannot be read: " + last_error());
  return in;
}

std::string read_file(const fs::path& file, std::uintmax_t max_bytes) {
  std::ifstream in = open_file(file);
  // Of the file that is open, since another program may save a new one under its name meanwhile.
  const std::uintmax_t size = std::max<std::streamoff>(in.seekg(0, std::ios::end).tellg(), 0);
  in.seekg(0);
  if (size > max_bytes) throw FileError(file, text("has ", size, " bytes; the limit is ", max_bytes));
  std::string bytes(size, '\0');
  if (!in.read(bytes.data(), static_cast<std::streamsize>(size))) throw FileError(file, "could not be read to its end");
  return bytes;
}

void check_writable(const fs::path& file) {
  const fs::path target = resolved(file);
  const bool exists = fs::exists(target);
  if (exists && !fs::is_regular_file(target)) throw FileError(file, "cannot be written: it is not a regular file");
  if ((exists && ::access(target.c_str(), W_OK) != 0) || ::access(target.parent_path().c_str(), W_OK | X_OK) != 0)
    throw FileError(file, "cannot be written: " + last_error());
}

void write_file(const fs::path& file, std::string_view bytes, Outlasts outlasts) {
  check_writable(file);
  const fs::path target = resolved(file);
  const fs::path draft = target.parent_path() / text(".flowcurve-", std::random_device()(), ".tmp");
  struct stat old{};
  const bool replaces = ::stat(target.c_str(), &old) == 0;
  const int descriptor = ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  if (descriptor < 0) throw FileError(file, "cannot be written: " + last_error());
  if (replaces) {
    // Only root may give a file away, while any member of its group may keep that.
    std::ignore = ::fchown(descriptor, ::geteuid() == 0 ? old.st_uid : ::geteuid(), old.st_gid);
    ::fchmod(descriptor, old.st_mode & 0777);
  }
  const bool flushes = outlasts == Outlasts::PowerCut;
  const bool done = write_all(descriptor, bytes) && (!flushes || ::fsync(descriptor) == 0) &&
                    ::rename(draft.c_str(), target.c_str()) == 0;
  const std::string cause = last_error();
  ::close(descriptor);
  if (!done) {
    ::unlink(draft.c_str());
    throw std::runtime_error(file.string() + ": cannot be written: " + cause);
  }
  if (flushes) flush_folder(target.parent_path());
}

}  // namespace flowcurve
