#include <QHeaderView>
#include <QScopedValueRollback>
#include <QTableWidget>

#include "app/studio/panels/panel.h"
#include "core/schedule/editing.h"
#include "core/schedule/steps.h"

namespace flowcurve::studio {
namespace {

enum Column { Sigma, Timestep, LogSnr, Called, Columns };

QString number_text(double number) {
  if (std::isinf(number)) return number > 0 ? "∞" : "−∞";
  return QString::number(number + 0.0, 'g', 5);
}

/// The steps as numbers. Typing one turns them into a list of sigmas.
class TablePanel : public Panel {
 public:
  explicit TablePanel(Session& session) : Panel(session), table_(new QTableWidget(0, Columns)) {
    table_->setAccessibleName(tr("Table of steps"));
    table_->setStatusTip(tr("Type a sigma, a timestep or a value of log(α/σ) to move that step."));
    table_->setHorizontalHeaderLabels({tr("Sigma"), tr("Timestep"), tr("log(α/σ)"), tr("Called at")});
    table_->horizontalHeaderItem(Sigma)->setToolTip(
        plain_tip(tr("The noise level: a flow sigma for a flow, and k-diffusion's for a diffusion model.")));
    table_->horizontalHeaderItem(Timestep)->setToolTip(
        plain_tip(tr("The same level as the t that the network takes.")));
    table_->horizontalHeaderItem(LogSnr)->setToolTip(plain_tip(tr("The logarithm of signal over noise.")));
    table_->horizontalHeaderItem(Called)->setToolTip(
        plain_tip(tr("The t that the network is told in this step, after decoupled times and the refinement.")));
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 10);
    table_->setShowGrid(false);
    table_->setAlternatingRowColors(true);
    table_->setTabKeyNavigation(false);
    column_->addWidget(table_);
    connect(table_, &QTableWidget::itemChanged, this, [this](const QTableWidgetItem* item) {
      if (!filling_) enter(item->row(), item->column(), item->text());
    });
    follow(session.document, &Document::changed);
  }

 private:
  void enter(int row, int column, QString typed) {
    session_.document.edit(tr("Setting step %1").arg(row + 1), [&](Schedule& edited) {
      bool is_number = false;
      const double number = typed.replace(',', '.').replace("−", "-").toDouble(&is_number);
      if (!is_number) refuse('"', typed.left(30).toStdString(), "\" is not a number");
      if (edited.steps.kind != Spacing::Sigmas || edited.steps.space != source().space())
        edited = with_levels(edited, source(), step_levels(edited, source()));
      const double level = column == Timestep ? source().level_at_time(number) : level_at_log_snr(number);
      edited.steps.values.at(row) = column == Sigma ? number : sigma_at(level, source().space());
    });
  }

  void set(int row, Column column, const QString& text) {
    if (!table_->item(row, column)) {
      auto* item = new QTableWidgetItem;
      item->setTextAlignment(Qt::AlignCenter);
      if (column == Called) item->setFlags(Qt::ItemIsSelectable);
      table_->setItem(row, column, item);
    }
    table_->item(row, column)->setText(text);
  }

  void refresh() override {
    const QScopedValueRollback filling(filling_, true);
    const std::vector<double> levels = step_levels(schedule(), source());
    const std::vector<double>& calls = session_.document.plan().levels;
    const int calls_a_step = step_count(schedule()) == schedule().nfe ? 1 : 2;
    table_->setRowCount(static_cast<int>(levels.size()));
    for (int row = 0; row < std::ssize(levels); ++row) {
      set(row, Sigma, number_text(sigma_at(levels[row], source().space())));
      set(row, Timestep, number_text(source().time(levels[row])));
      set(row, LogSnr, number_text(log_snr(levels[row])));
      QStringList told;
      for (int call = row * calls_a_step; call < (row + 1) * calls_a_step && call < std::ssize(calls); ++call)
        told.append(QString::number(source().network_time(calls[call]), 'g', calls_a_step == 1 ? 4 : 3));
      set(row, Called, told.join(", "));
    }
  }

  QTableWidget* table_;
  bool filling_ = false;
};

}  // namespace

QWidget* table_panel(Session& session) { return new TablePanel(session); }

}  // namespace flowcurve::studio
