#pragma once

#include <QProcess>

#include "core/base/json.h"
#include "core/base/locations.h"
#include "tests/support/checks.h"

namespace flowcurve::test {

/// For tests that run the command line in a folder of their own.
class Program {
 protected:
  void start(QProcess& process, const QString& arguments) const {
    process.setWorkingDirectory((scratch_ / "").c_str());
    process.start((data_folder() / "../../bin/flowcurve").lexically_normal().c_str(),
                  QProcess::splitCommand(arguments));
  }

  /// The JSON that the command prints; or its exit status and standard error, as a string.
  [[nodiscard]] Json run(const QString& arguments) const {
    QProcess process;
    start(process, arguments + " --json");
    process.waitForFinished(300'000);
    if (process.exitStatus() == QProcess::NormalExit && process.exitCode() == 0)
      return parse_json(process.readAllStandardOutput().toStdString());
    return text(process.exitCode(), ' ', process.readAllStandardError().toStdString());
  }

  Scratch scratch_;
};

}  // namespace flowcurve::test
