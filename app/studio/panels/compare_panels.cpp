// Schedules against the teacher: along the way, and at the end.
#include <QHeaderView>
#include <QScopedValueRollback>
#include <QTableWidget>

#include "app/studio/panels/panel.h"
#include "app/studio/titles.h"
#include "widgets/plots/plot.h"
#include "widgets/texts.h"

namespace flowcurve::studio {
namespace {

class DriftPanel : public Panel {
 public:
  explicit DriftPanel(Session& session) : Panel(session), plot_(new Plot(tr("Drift"))) {
    plot_->setStatusTip(
        tr("How far the state at each call is from the teacher's at the same noise level. A steep rise is a step that "
           "errs."));
    plot_->set_axes({tr("share of signal, from noise to data"), std::pair(0.0, 1.0)}, {tr("RMS gap to the teacher")});
    plot_->set_placeholder(tr("Once the teacher has run, this shows where along the way the samples leave it."));
    column_->addWidget(plot_);
    follow(session.previewer, &Previewer::frame_changed);
  }

 private:
  void hideEvent(QHideEvent* /*event*/) override { session_.previewer.want_departures(false); }

  void refresh() override {
    session_.previewer.want_departures(true);
    const Frame& frame = session_.previewer.frame();
    const auto line = [](const QString& name, const std::vector<Departure>& departures, const QColor& colour) {
      Line result{.name = name, .colour = colour, .mark = Line::Mark::Dot};
      for (const auto [level, distance] : departures) result.points.append({level, distance});
      return result;
    };
    if (frame.departures.empty()) return plot_->show_lines({});
    plot_->show_lines({line(tr("untrained"), frame.untrained_departures, colours::kUntrained),
                       line(tr("this schedule"), frame.departures,
                            faded(colours::kSchedule, session_.document.dragging() ? 0.35 : 1))});
  }

  Plot* plot_;
};

class ComparePanel : public Panel {
 public:
  explicit ComparePanel(Session& session)
      : Panel(session),
        basis_(text_label("quiet")),
        table_(new QTableWidget(0, 3)),
        plot_(new Plot(tr("Distance against NFE"))) {
    QToolBar* bar = add_bar();
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    const QAction* pin =
        add_tool(bar, "pin", tr("Pin"), tr("Keep this schedule as a ghost in the plots and a row here (Ctrl+P)."));
    unpin_ = add_tool(bar, "close", tr("Remove"), tr("Remove the chosen pin."));
    restore_ = add_tool(bar, "import", tr("Restore"), tr("Make the chosen pin the schedule again."));
    table_->setAccessibleName(tr("Scores"));
    table_->setHorizontalHeaderLabels({tr("Schedule"), tr("Calls"), tr("Distance")});
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    table_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
    table_->verticalHeader()->hide();
    table_->verticalHeader()->setMinimumSectionSize(1);
    table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 5);
    table_->setSelectionBehavior(QAbstractItemView::SelectRows);
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->setShowGrid(false);
    table_->setWordWrap(false);
    table_->setTabKeyNavigation(false);
    plot_->set_axes({.label = tr("network calls (NFE)"), .whole = true},
                    {.label = tr("distance"), .logarithmic = true});
    plot_->set_placeholder(tr("Scores appear once the teacher has run and the schedule is at rest."));
    basis_->setContentsMargins(6, 0, 6, 0);
    column_->addWidget(table_);
    column_->addWidget(plot_, 1);
    column_->addWidget(basis_);

    Pinboard& pins = session.pinboard;
    connect(pin, &QAction::triggered, &pins, &Pinboard::pin);
    connect(unpin_, &QAction::triggered, this, [this, &pins] { pins.remove(chosen_pin()); });
    connect(restore_, &QAction::triggered, this, [this, &pins] {
      session_.document.edit(tr("Restoring a pin"),
                             [&](Schedule& edited) { edited = pins.pins().at(chosen_pin()).schedule; });
    });
    connect(table_, &QTableWidget::itemChanged, this, [this, &pins](const QTableWidgetItem* item) {
      if (!filling_) pins.change(item->row() - kFixedRows, item->text(), item->checkState() == Qt::Checked);
    });
    follow(*table_, &QTableWidget::itemSelectionChanged);
    follow(session.document, &Document::changed);
    follow(session.previewer, &Previewer::setup_changed);
    follow(pins, &Pinboard::pins_changed);
    follow(pins, &Pinboard::scored);
  }

 private:
  static constexpr int kFixedRows = 2;
  static constexpr int kMostRowsShown = 5;

  [[nodiscard]] int chosen_pin() const { return table_->currentRow() - kFixedRows; }

  QTableWidgetItem* cell(int row, int column, const QString& text) {
    if (!table_->item(row, column)) {
      table_->setItem(row, column, new QTableWidgetItem);
      table_->item(row, column)->setFlags(Qt::ItemIsEnabled | Qt::ItemIsSelectable);
    }
    table_->item(row, column)->setText(text);
    return table_->item(row, column);
  }

  void fill(int row, const Pin& pin, std::vector<Line>& lines) {
    const auto distance = session_.pinboard.distance(pin.schedule);
    QTableWidgetItem* name = cell(row, 0, pin.name);
    name->setData(Qt::DecorationRole, pin.colour);
    if (row >= kFixedRows) {
      name->setFlags(name->flags() | Qt::ItemIsEditable | Qt::ItemIsUserCheckable);
      name->setCheckState(pin.shown ? Qt::Checked : Qt::Unchecked);
    }
    cell(row, 1, calls_title(pin.schedule));
    cell(row, 2, distance ? score_text(*distance) : "…")->setTextAlignment(Qt::AlignRight | Qt::AlignVCenter);
    if (!pin.shown || !(distance > 0)) return;
    Line sweep{.colour = pin.colour, .width = 1.5, .mark = Line::Mark::Ring};
    for (const Schedule& other : session_.pinboard.sweep(pin.schedule)) {
      if (const auto score = session_.pinboard.distance(other); score > 0)
        sweep.points.append(QPointF(other.nfe, *score));
    }
    lines.push_back(sweep);
    lines.push_back({{}, {QPointF(pin.schedule.nfe, *distance)}, pin.colour, Qt::NoPen, 1, Line::Mark::Diamond});
  }

  void refresh() override {
    if (filling_) return;
    const QScopedValueRollback filling(filling_, true);
    const bool moving = session_.document.dragging() || session_.document.training();
    if (moving && table_->rowCount() == kFixedRows + std::ssize(session_.pinboard.pins()))
      cell(1, 2, "…");
    else
      fill_all();
    for (QAction* action : {unpin_, restore_}) action->setEnabled(chosen_pin() >= 0);
  }

  void fill_all() {
    const std::vector<Pin> rows = session_.pinboard.rows();
    const int count = static_cast<int>(rows.size());
    table_->setRowCount(count);
    table_->setIconSize({9, 9});
    table_->setFixedHeight(table_->horizontalHeader()->sizeHint().height() +
                           std::min(count, kMostRowsShown) * table_->rowHeight(0) + 2);
    std::vector<Line> lines;
    std::vector<Schedule> schedules;
    for (int row = 0; row < count; ++row) {
      fill(row, rows[row], lines);
      schedules.push_back(rows[row].schedule);
    }
    plot_->show_lines(std::move(lines));
    const auto& distance = session_.previewer.distance();
    basis_->setVisible(distance != nullptr);
    if (distance)
      basis_->setText(tr("Mean of %1 samples, %2. Lines are unrefined.")
                          .arg(session_.previewer.viewing().count)
                          .arg(QString::fromStdString(get_distance_title(distance->name()))));
    session_.pinboard.score(schedules);
  }

  QAction* unpin_;
  QAction* restore_;
  QLabel* basis_;
  QTableWidget* table_;
  Plot* plot_;
  bool filling_ = false;
};

}  // namespace

QWidget* drift_panel(Session& session) { return new DriftPanel(session); }
QWidget* compare_panel(Session& session) { return new ComparePanel(session); }

}  // namespace flowcurve::studio
