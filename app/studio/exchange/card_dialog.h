#pragma once

#include <QDialog>
#include <QImage>
#include <QTimer>
#include <optional>

#include "app/studio/session/job.h"
#include "core/sampling/suggest.h"

class QComboBox;
class QLabel;
class QProgressBar;

namespace flowcurve::studio {

class CardForm;

/// The form for a model without a card. It tries the usual conventions as it opens, and previews what the form says.
class CardDialog : public QDialog {
  Q_OBJECT

 public:
  CardDialog(std::filesystem::path file, std::string device, QWidget* parent = nullptr);

  /// Set while the preview shows the form's card running.
  [[nodiscard]] const std::optional<Card>& card() const { return card_; }

  void accept() override;
  /// Deletes the dialog once its job has ended. The destructor would wait for that, and a load cannot be cut short.
  void dispose();

 private:
  void abandon_job();
  void start(const QString& activity, Job::Work work);
  void suggest();
  void show_suggestions(std::vector<Suggestion> suggestions);
  void preview();
  void fail(const QString& cause);

  std::filesystem::path file_;
  std::string device_;
  std::vector<Suggestion> suggestions_;
  std::optional<Card> card_;

  CardForm* form_;
  QComboBox* candidates_;
  QLabel* picture_;
  QProgressBar* progress_;
  QLabel* status_;
  QPushButton* save_ = nullptr;
  QTimer settling_;
  Job job_;
};

}  // namespace flowcurve::studio
