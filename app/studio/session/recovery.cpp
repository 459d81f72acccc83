#include "app/studio/session/recovery.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QUuid>

#include "app/studio/paths.h"
#include "core/base/files.h"

namespace flowcurve::studio {
namespace {

namespace fs = std::filesystem;
constexpr std::uintmax_t kMaxCopyBytes = 64 << 20;
constexpr auto kCopy = "work.json";

struct Copy {
  Preset preset;
  fs::path file;
  fs::path model;
};

void write_copy(const QDir& folder, const Copy& copy) {
  const QJsonObject object{{"preset", QString::fromStdString(format_preset(copy.preset))},
                           {"file", encoded(copy.file)},
                           {"model", encoded(copy.model)}};
  folder.mkpath(".");
  write_file(to_path(folder.filePath(kCopy)), QJsonDocument(object).toJson().toStdString(), Outlasts::Crash);
}

Copy read_copy(const QDir& folder) {
  const std::string bytes = read_file(to_path(folder.filePath(kCopy)), kMaxCopyBytes);
  const QJsonDocument object = QJsonDocument::fromJson(QByteArray::fromStdString(bytes));
  return {parse_preset(object["preset"].toString().toStdString()), decoded(object["file"].toString()),
          decoded(object["model"].toString())};
}

/// Null if a living studio has it, or the disk takes nothing.
std::unique_ptr<QLockFile> lock_of(const QDir& folder) {
  QDir().mkpath(user_folder("recovery"));
  auto lock = std::make_unique<QLockFile>(folder.path() + ".lock");
  // A lock of any age may be tried: the kernel guards a living studio's, while a process number can come round again.
  lock->setStaleLockTime(1);
  return lock->tryLock() ? std::move(lock) : nullptr;
}

}  // namespace

Recovery::Recovery(Session& session)
    : session_(session), folder_(user_folder("recovery/") + QUuid::createUuid().toString(QUuid::WithoutBraces)) {
  // At once, before the change is drawn, so that whatever the user has seen comes back.
  connect(&session.document, &Document::stored, this, &Recovery::write);
  connect(&session, &Session::model_opened, this, &Recovery::write);
}

Recovery::~Recovery() { folder_.removeRecursively(); }

void Recovery::write() try {
  const Document& document = session_.document;
  if (!document.modified()) return static_cast<void>(folder_.remove(kCopy));
  if (!lock_) lock_ = lock_of(folder_);
  if (!lock_) throw FileError(to_path(user_folder("recovery")), "cannot be written; is it full or read-only?");
  // Only a model that has loaded is named, so one that kills the studio as it loads is not tried for ever.
  const ModelPtr& model = session_.previewer.model();
  write_copy(folder_, {document.preset(), document.file(), model ? model->file() : fs::path()});
  failing_ = false;
} catch (const std::exception& error) {
  if (!std::exchange(failing_, true))
    session_.complain(tr("Unsaved work would not survive a crash: %1").arg(error.what()));
}

std::optional<fs::path> Recovery::restore(const fs::path& preset) {
  const QDir all(user_folder("recovery"));
  for (const QString& name : all.entryList(QDir::Dirs | QDir::NoDotAndDotDot, QDir::Time)) {
    QDir left(all.filePath(name));
    auto lock = lock_of(left);
    if (!lock) continue;
    Copy copy;
    try {
      if (!left.exists(kCopy)) {
        left.removeRecursively();
        continue;
      }
      copy = read_copy(left);
    } catch (const InputError& error) {
      const QString kept = left.path() + ".damaged";
      QFile::rename(left.filePath(kCopy), kept);
      session_.complain(tr("Unsaved work could not be brought back, and is kept as %1: %2").arg(kept, error.what()));
      continue;
    }
    std::error_code missing;
    if (!preset.empty() && !fs::equivalent(preset, copy.file, missing)) continue;
    // Taken over where it lies, so that at every moment the work is in exactly one folder.
    folder_.removeRecursively();
    folder_ = std::move(left);
    lock_ = std::move(lock);
    emit session_.noticed({tr("The studio did not close properly. Your unsaved work is back.")});
    session_.document.reset(copy.preset, copy.file, true);
    return copy.model;
  }
  return {};
}

}  // namespace flowcurve::studio
