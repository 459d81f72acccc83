#include <QBuffer>
#include <QCommandLineParser>
#include <QTimer>
#include <clocale>
#include <iostream>
#include <span>

#include "app/studio/application.h"
#include "app/studio/paths.h"
#include "app/studio/session/library.h"
#include "app/studio/session/recovery.h"
#include "app/studio/window/main_window.h"
#include "core/base/files.h"
#include "core/base/locations.h"

using namespace flowcurve;
using namespace flowcurve::studio;

namespace {

constexpr int kBadInput = 2;

int report(const QString& why, bool bad_input) {
  std::cerr << "flowcurve-studio: " << why.toStdString() << '\n';
  return bad_input ? kBadInput : 1;
}

/// The model that was asked for, or else the open preset's own, since a file manager passes only the preset.
std::filesystem::path model_for(const Session& session, const std::optional<std::filesystem::path>& asked) {
  return asked ? *asked : bundled_model_of(session.document.preset()).value_or(bundled_model("emoji-flow"));
}

/// Waits for the first full preview and saves the window. Nobody is there to answer, so any fault ends the program.
int take_screenshot(Session& session, MainWindow& window, const std::filesystem::path& preset,
                    const std::optional<std::filesystem::path>& model, const std::filesystem::path& out) {
  std::optional<int> status;
  const auto finish = [&](int code) { QApplication::exit(*(status = status.value_or(code))); };
  const QObject scope;
  QObject::connect(&session, &Session::failed, &scope, [&](const QString& why, bool bad_input) {
    if (!status) finish(report(why, bad_input));
  });
  QObject::connect(
      &session.previewer, &Previewer::frame_changed, &scope,
      [&] {
        if (!session.previewer.settled() || status) return;
        QBuffer png;
        window.screenshot().save(&png, "png");
        if (session.attempt([&] { write_file(out, png.data().toStdString()); })) finish(0);
      },
      Qt::QueuedConnection);
  session.ask_for_card = nullptr;
  session.attempt([&] {
    check_writable(out);
    if (!preset.empty()) session.document.reset(read_preset(preset), preset);
    session.open_model(model_for(session, model));
  });
  if (status) return *status;
  window.show();
  return QApplication::exec();
}

}  // namespace

int main(int argc, char** argv) {
  const Application application(argc, argv);
  // Qt has just adopted the user's locale, in which TorchScript would misread its own decimal points.
  std::setlocale(LC_NUMERIC, "C");
  prepare_application();
  QCommandLineParser parser;
  parser.setApplicationDescription("Design, train and compare the sampling schedule of a diffusion or flow model.");
  parser.addPositionalArgument("PRESET", "A preset to open.", "[PRESET]");
  parser.addOptions(
      {{"model", "A .pt2 or TorchScript file, or a bundled model's name. By default the preset's, or emoji-flow.", "M"},
       {"device", "auto, cpu, cuda or cuda:N.", "DEVICE", "auto"},
       {"screenshot", "Wait for the first full preview, save the window as a PNG and exit.", "OUT.png"}});
  parser.addHelpOption();
  parser.addVersionOption();
  // A character for each byte, so that a file's name gets through in any encoding.
  QStringList arguments;
  for (const char* argument : std::span(argv, argc)) arguments.append(QString::fromLatin1(argument));
  const auto bytes = [](const QString& argument) { return argument.toLatin1().toStdString(); };
  if (!parser.parse(arguments)) return report(QString::fromStdString(bytes(parser.errorText())), true);
  parser.process(arguments);
  if (parser.positionalArguments().size() > 1) return report("give at most one preset", true);
  const std::filesystem::path preset = bytes(parser.positionalArguments().value(0));
  std::optional<std::filesystem::path> model;
  if (parser.isSet("model")) model = find_model(bytes(parser.value("model")));

  Session session;
  session.device = parser.value("device").toStdString();
  MainWindow window(session);
  if (parser.isSet("screenshot"))
    return take_screenshot(session, window, preset, model, bytes(parser.value("screenshot")));

  window.restore_layout();
  window.show();
  Recovery recovery(session);
  QTimer::singleShot(0, &window, [&] {
    const auto last_model = recovery.restore(preset);
    if (!last_model && !preset.empty()) window.files().open_preset(preset);
    if (last_model && !last_model->empty() && !model) model = *last_model;
    window.files().open_model(model_for(session, model));
  });
  return QApplication::exec();
}
