#pragma once

#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <string>

namespace flowcurve {

/// A fault in what the user gave us. Its text is shown as it is, and the command line exits with 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An InputError whose text already names its file.
struct FileError : InputError {
  FileError(const std::filesystem::path& file, const std::string& cause) : InputError(file.string() + ": " + cause) {}
};

/// Thrown by long work whose stop was requested. Not a failure.
struct Cancelled : std::runtime_error {
  Cancelled() : std::runtime_error("stopped") {}
};

/// Joins the parts as a stream prints them, whatever the user's locale.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

/// A name from a user's file as part of a message: in quotes, escaped to one line, and cut to a readable length.
std::string quote(std::string_view name);

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw InputError(text(parts...));
}

/// Runs `work`, and puts the file's name before any complaint that has none yet.
template <class Work>
auto blaming(const std::filesystem::path& file, const Work& work) {
  try {
    return work();
  } catch (const FileError&) {
    throw;
  } catch (const InputError& error) {
    throw FileError(file, error.what());
  }
}

}  // namespace flowcurve
