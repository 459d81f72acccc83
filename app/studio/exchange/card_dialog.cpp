#include "app/studio/exchange/card_dialog.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QProgressBar>

#include "core/base/files.h"
#include "core/imaging/sheet.h"
#include "core/sampling/sampler.h"
#include "core/schedule/compile.h"
#include "widgets/exchange/card_form.h"
#include "widgets/exchange/parts.h"
#include "widgets/forms/questions.h"
#include "widgets/pictures.h"

namespace flowcurve::studio {
namespace {

constexpr int kPictureSide = 400;

QImage sampled_picture(const ModelPtr& model, const Watch& watch) {
  const Card& card = model->card();
  const int count = card.view == View::Scatter ? 1024 : elements(model->decoded_shape()) > 3 * 64 * 64 ? 4 : 9;
  const Plan plan = compile({.nfe = 16, .solver = {SolverKind::Dpmpp2m}}, model->source());
  const Preview preview = Sampler(model).preview(plan, make_inputs(card, count, 0), watch);
  const QImage image = image_of(draw_sheet(card, preview.samples, preview.pixels));
  return image.scaled(kPictureSide, kPictureSide, Qt::KeepAspectRatio,
                      image.width() > kPictureSide ? Qt::SmoothTransformation : Qt::FastTransformation);
}

}  // namespace

CardDialog::CardDialog(std::filesystem::path file, std::string device, QWidget* parent)
    : QDialog(parent),
      file_(std::move(file)),
      device_(std::move(device)),
      form_(new CardForm),
      candidates_(named<QComboBox>("candidates")),
      picture_(named<QLabel>("picture")),
      progress_(new QProgressBar),
      status_(selectable_label("status")) {
  setWindowTitle(tr("Describe the model"));
  settling_.setSingleShot(true);
  settling_.setInterval(250);
  candidates_->setPlaceholderText(tr("No suggestion yet"));
  picture_->setFixedSize(kPictureSide, kPictureSide);
  picture_->setAlignment(Qt::AlignCenter);
  picture_->setBackgroundRole(QPalette::Base);
  picture_->setAutoFillBackground(true);
  progress_->setTextVisible(false);
  status_->setMinimumHeight(2 * fontMetrics().lineSpacing());
  form_->setMinimumWidth(400);

  QPushButton* again = side_button("suggest", tr("Su&ggest"));
  again->setToolTip(tr("Try the usual conventions on this shape and these labels"));
  auto* suggestion_row = new QHBoxLayout;
  suggestion_row->addWidget(candidates_, 1);
  suggestion_row->addWidget(again);
  auto* left = new QVBoxLayout;
  left->addWidget(
      selectable_label("introduction", tr("%1 has no card to say what it predicts. Under the right one, the "
                                          "samples look like its training data.")
                                           .arg(file_.filename().c_str())));
  left->setSpacing(12);
  left->addLayout(suggestion_row);
  left->addWidget(form_);
  left->addStretch();
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  save_ = buttons->addButton(tr("Save the card and &open"), QDialogButtonBox::AcceptRole);
  save_->setObjectName("save");
  auto* grid = new QGridLayout(this);
  grid->setHorizontalSpacing(16);
  grid->addLayout(left, 0, 0, 2, 1);
  grid->addWidget(picture_, 0, 1);
  grid->addWidget(progress_, 1, 1);
  grid->addWidget(status_, 2, 0, 1, 2);
  grid->addWidget(buttons, 3, 0, 1, 2);

  connect(again, &QPushButton::clicked, this, &CardDialog::suggest);
  connect(candidates_, &QComboBox::activated, this, [this](int index) {
    form_->set_card(suggestions_.at(index).card);
    preview();
  });
  connect(form_, &CardForm::edited, this, [this] {
    abandon_job();
    candidates_->setCurrentIndex(-1);
    settling_.start();
  });
  connect(&job_, &Job::advanced, progress_, [this](double part) { progress_->setValue(qRound(100 * part)); });
  connect(&job_, &Job::failed, this, &CardDialog::fail);
  connect(&settling_, &QTimer::timeout, this, &CardDialog::preview);
  connect(buttons, &QDialogButtonBox::accepted, this, &CardDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  suggest();
}

void CardDialog::abandon_job() {
  settling_.stop();
  job_.drop();
  card_.reset();
  save_->setEnabled(false);
  picture_->setEnabled(false);
  progress_->reset();
}

void CardDialog::start(const QString& activity, Job::Work work) {
  abandon_job();
  show_status(status_, activity, false);
  job_.start(activity, std::move(work));
}

void CardDialog::dispose() {
  start({}, [this](const Job::Link&) { return [this] { deleteLater(); }; });
}

void CardDialog::fail(const QString& cause) {
  abandon_job();
  picture_->clear();
  show_status(status_, cause, true);
}

void CardDialog::suggest() try {
  const Card known = form_->has_shape() ? form_->card() : Card();
  start(tr("Trying the usual conventions…"), [this, known](const Job::Link& link) {
    return [this, found = suggest_cards(file_, known, device_, link.watch)] { show_suggestions(found); };
  });
} catch (const InputError& error) {
  fail(error.what());
}

void CardDialog::show_suggestions(std::vector<Suggestion> suggestions) {
  suggestions_ = std::move(suggestions);
  candidates_->clear();
  candidates_->setPlaceholderText(tr("Your own settings"));
  if (suggestions_.empty())
    return fail(tr("The network denoises under none of the usual conventions; fill in the form."));
  for (const Suggestion& suggestion : suggestions_)
    candidates_->addItem(
        QString("%1. %2").arg(candidates_->count() + 1).arg(describe(suggestion.card.convention).c_str()));
  candidates_->setCurrentIndex(0);
  form_->set_card(suggestions_.front().card);
  preview();
}

void CardDialog::preview() try {
  start(tr("Sampling…"), [this, card = form_->card()](const Job::Link& link) {
    const ModelPtr model = Model::load(file_, {.device = device_, .card = card});
    return [this, card = model->card(), picture = sampled_picture(model, link.watch)] {
      card_ = card;
      picture_->setPixmap(QPixmap::fromImage(picture));
      picture_->setEnabled(true);
      progress_->reset();
      save_->setEnabled(true);
      show_status(status_, tr("Many networks run at any size, and do not say how many labels they know: check both."),
                  false);
    };
  });
} catch (const InputError& error) {
  fail(error.what());
}

void CardDialog::accept() {
  if (!card_) return;
  const std::filesystem::path beside = card_beside(file_);
  try {
    if (std::filesystem::exists(beside)) throw FileError(beside, "is there already, and was left as it is");
    write_file(beside, format_card(*card_));
  } catch (const std::exception& error) {
    if (!ask(this, QMessageBox::Warning, tr("The card was not saved"), error.what(), tr("Open without saving"))) return;
  }
  QDialog::accept();
}

}  // namespace flowcurve::studio
