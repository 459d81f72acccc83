#include "app/studio/benches/comparison_view.h"

#include <QHeaderView>
#include <QSplitter>

#include "app/studio/panels/panel.h"
#include "app/studio/titles.h"
#include "core/evaluation/comparison_report.h"

namespace flowcurve::studio {

ComparisonView::ComparisonView()
    : measure_(described(choice_box({}, 24), tr("Measure"), tr("What the table and the plot show."))),
      table_(new QTableWidget),
      plot_(new Plot(tr("Comparison plot"))) {
  table_->setAccessibleName(tr("Comparison"));
  table_->setEditTriggers(QAbstractItemView::NoEditTriggers);
  table_->setSelectionMode(QAbstractItemView::SingleSelection);
  table_->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
  table_->horizontalHeader()->setMinimumSectionSize(18 * fontMetrics().averageCharWidth());
  table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
  table_->setAlternatingRowColors(true);
  table_->setShowGrid(false);
  table_->setTabKeyNavigation(false);
  plot_->set_placeholder(tr("Start trains and scores each row at each solver and NFE."));
  measure_->hide();
  auto* halves = new QSplitter(Qt::Vertical);
  halves->addWidget(table_);
  halves->addWidget(plot_);
  halves->setSizes({1000, 1000});
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->addWidget(measure_, 0, Qt::AlignLeft);
  column->addWidget(halves, 1);

  connect(measure_, &QComboBox::activated, this, &ComparisonView::list);
  connect(table_, &QTableWidget::currentCellChanged, this, &ComparisonView::plot);
  connect(table_, &QTableWidget::cellActivated, this, [this](int row, int place) {
    if (!cell(row, place).readings.empty()) emit opened(cell(row, place).preset);
  });
}

const Cell& ComparisonView::cell(int row, int column) const { return shown_.cells.at(row * shown_.columns() + column); }

void ComparisonView::show_comparison(Comparison comparison) {
  shown_ = std::move(comparison);
  QStringList titles;
  for (const Reading& reading : shown_.measures()) titles.append(QString::fromStdString(reading.title));
  if (titles != measure_->property("titles").toStringList()) {
    measure_->setProperty("titles", titles);
    measure_->clear();
    measure_->addItems(titles);
  }
  measure_->setVisible(!titles.empty());
  list();
}

void ComparisonView::list() {
  const QSignalBlocker quiet(table_);
  const std::size_t measure = std::max(measure_->currentIndex(), 0);
  table_->setRowCount(static_cast<int>(shown_.rows.size()));
  table_->setColumnCount(static_cast<int>(shown_.columns()));
  for (int row = 0; row < table_->rowCount(); ++row) {
    table_->setVerticalHeaderItem(row, new QTableWidgetItem(QString::fromStdString(shown_.rows[row]).left(40)));
    for (int column = 0; column < table_->columnCount(); ++column) {
      const Cell& each = cell(row, column);
      const bool done = measure < each.readings.size();
      auto* item = new QTableWidgetItem(done ? QString::fromStdString(format_reading(each.readings[measure]))
                                             : QString(each.note.empty() ? "" : "–"));
      QFont weighted = table_->font();
      weighted.setBold(leads(shown_, each, measure));
      item->setFont(weighted);
      item->setTextAlignment(Qt::AlignCenter);
      if (!each.note.empty()) item->setToolTip(plain_tip(QString::fromStdString(each.note)));
      table_->setItem(row, column, item);
      if (row == 0) table_->setHorizontalHeaderItem(column, new QTableWidgetItem(calls_title(each.nfe, each.solver)));
    }
  }
  plot();
}

void ComparisonView::plot() {
  if (shown_.cells.empty()) return;
  const std::size_t measure = std::max(measure_->currentIndex(), 0);
  const SolverKind solver = cell(0, std::max(table_->currentColumn(), 0)).solver;
  std::vector<Line> lines;
  lines.reserve(shown_.rows.size());
  for (const std::string& name : shown_.rows) {
    lines.push_back({.name = QString::fromStdString(name).left(40),
                     .colour = QColor(row_colour(lines.size()).c_str()),
                     .mark = Line::Mark::Dot});
  }
  bool positive = true;
  for (const Cell& each : shown_.cells) {
    if (each.solver != solver || measure >= each.readings.size()) continue;
    lines[each.row].points.append({static_cast<double>(each.nfe), each.readings[measure].value});
    positive = positive && each.readings[measure].value > 0;
  }
  std::erase_if(lines, [](const Line& line) { return line.points.empty(); });
  plot_->set_axes({.label = tr("Calls (NFE) of %1").arg(solver_title(solver)), .whole = true},
                  {.label = measure_->currentText(), .logarithmic = positive});
  plot_->show_lines(std::move(lines));
}

}  // namespace flowcurve::studio
