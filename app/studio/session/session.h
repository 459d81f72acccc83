#pragma once

#include "app/studio/session/pinboard.h"
#include "app/studio/session/slope_finder.h"
#include "app/studio/session/trainer.h"
#include "widgets/notice.h"

namespace flowcurve::studio {

/// All of the studio that is not a widget. Its parts are destroyed in reverse, each waiting for its own thread.
class Session : public QObject {
  Q_OBJECT

 public:
  Session();

  Document document;
  Previewer previewer{document};
  Trainer trainer{document, previewer};
  Pinboard pinboard{document, previewer};
  SlopeFinder slopes{document, previewer};
  Job loading;
  Job saving;  ///< Sheets and videos.

  /// In the background. The model in use stays until the new one is ready, and for good if that fails.
  void open_model(const std::filesystem::path& file, const LoadOptions& options = {});
  /// Goes on without a model, with the schedule shown for its own family.
  void close_model();
  /// Says so if the preset was made for another model than the loaded one.
  void check_fit();
  void complain(const QString& why, bool bad_input = true);
  /// Runs `work`, and shows what it throws. Tells whether it went well.
  bool attempt(const std::function<void()>& work);

  std::string device = "auto";
  /// Whether the user lets the code in this network file run.
  std::function<bool(const std::filesystem::path&)> may_run = [](const auto&) { return true; };
  /// Called for a network file without a card, which is an error while this is empty.
  std::function<void(const std::filesystem::path&)> ask_for_card;

 signals:
  void noticed(const flowcurve::studio::Notice& notice);
  /// The user has gone on to something else, so the last notice is out of date.
  void moved_on();
  void failed(const QString& why, bool bad_input);
  /// Also when it is closed.
  void model_opened();
  void saved(const std::filesystem::path& file);

 private:
  void adopt(const ModelPtr& model);
};

}  // namespace flowcurve::studio
