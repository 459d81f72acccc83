#pragma once

#include <QFile>
#include <QString>
#include <filesystem>

namespace flowcurve::studio {

inline std::filesystem::path to_path(const QString& file) { return QFile::encodeName(file).toStdString(); }
inline QString from_path(const std::filesystem::path& file) { return QFile::decodeName(file.c_str()); }

/// Absolute and percent-encoded, as in a URL. Plain text would lose a name that is not UTF-8.
inline QString encoded(const std::filesystem::path& file) {
  if (file.empty()) return {};
  return QByteArray(std::filesystem::absolute(file).lexically_normal().c_str()).toPercentEncoding("/");
}
inline std::filesystem::path decoded(const QString& file) {
  return QByteArray::fromPercentEncoding(file.toUtf8()).toStdString();
}

}  // namespace flowcurve::studio
