#include "core/evaluation/comparison_report.h"

#include <iomanip>
#include <set>

#include "core/base/files.h"
#include "core/exchange/chart.h"

namespace flowcurve {
namespace {

/// Quoted, and never a formula to a spreadsheet.
std::string csv_text(const std::string& words) {
  const bool formula = words.find_first_of("=+-@\t\r") == 0;
  return text(std::quoted((formula ? "'" : "") + words, '"', '"'));
}

std::string markdown_text(std::string_view words) {
  std::string escaped;
  for (const char letter : words) {
    if (std::string_view("\\`*_[]<>|&~$#!").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return escaped;
}

std::string markdown_table(const Comparison& table, std::size_t measure) {
  std::string lines = "| |";
  for (const Cell& cell : std::span(table.cells).first(table.columns()))
    lines += text(' ', kSolvers.of(cell.solver), ' ', cell.nfe, " |");
  lines += "\n|---|";
  for (std::size_t column = 0; column < table.columns(); ++column) lines += "--:|";
  for (std::size_t i = 0; const Cell& cell : table.cells) {
    if (i++ % table.columns() == 0) lines += text("\n| ", markdown_text(table.rows[cell.row]), " |");
    const char* bold = leads(table, cell, measure) ? "**" : "";
    if (measure < cell.readings.size())
      lines += text(' ', bold, format_reading(cell.readings[measure]), bold, " |");
    else
      lines += cell.note.empty() ? " not run |" : " – |";
  }
  return lines + '\n';
}

/// The first measure against the NFE.
Chart chart_of(const Comparison& table, SolverKind solver) {
  Chart chart{
      .title = text(table.model, ", ", kSolvers.of(solver)), .x_label = "NFE", .logarithmic = true, .whole = true};
  for (const std::string& name : table.rows)
    chart.series.push_back({.name = name, .dots = true, .colour = row_colour(chart.series.size())});
  for (const Cell& cell : table.cells) {
    if (cell.solver != solver || cell.readings.empty() || !(cell.readings.front().value > 0)) continue;
    chart.y_label = cell.readings.front().title;
    chart.series[cell.row].points.push_back({static_cast<double>(cell.nfe), cell.readings.front().value});
  }
  return chart;
}

}  // namespace

std::string row_colour(std::size_t row) { return row == 0 ? "#868c99" : series_colour(row - 1); }

bool leads(const Comparison& table, const Cell& cell, std::size_t measure) {
  if (measure >= cell.readings.size()) return false;
  const Reading& own = cell.readings[measure];
  const double sign = own.key == "coverage" || own.key == "score" ? -1 : 1;
  return std::ranges::none_of(table.cells, [&](const Cell& other) {
    return other.solver == cell.solver && other.nfe == cell.nfe && measure < other.readings.size() &&
           sign * other.readings[measure].value < sign * own.value;
  });
}

std::vector<std::string> notes_of(const Comparison& table) {
  std::set<std::string> notes(table.teacher.notes.begin(), table.teacher.notes.end());
  for (const Cell& cell : table.cells) {
    if (!cell.note.empty())
      notes.insert(cell.readings.empty()
                       ? cell.note
                       : text(table.rows[cell.row], " at ", kSolvers.of(cell.solver), ' ', cell.nfe, ": ", cell.note));
  }
  return {notes.begin(), notes.end()};
}

std::string comparison_csv(const Comparison& table) {
  const Readings measures = table.measures();
  std::string lines = "method,solver,nfe";
  for (const Reading& measure : measures)
    lines += text(',', measure.key, measure.standard_error ? ',' + measure.key + "_standard_error" : "");
  lines += ",train_seconds,note\n";
  for (const Cell& cell : table.cells) {
    if (cell.readings.empty() && cell.note.empty()) continue;
    lines += text(csv_text(table.rows[cell.row]), ',', kSolvers.of(cell.solver), ',', cell.nfe);
    for (std::size_t i = 0; i < measures.size(); ++i) {
      const bool done = i < cell.readings.size();
      lines += done ? text(',', cell.readings[i].value) : ",";
      if (measures[i].standard_error) lines += done ? text(',', cell.readings[i].standard_error.value_or(0)) : ",";
    }
    lines += text(',', cell.readings.empty() ? "" : text(cell.seconds), ',', csv_text(cell.note), '\n');
  }
  return lines;
}

std::string comparison_markdown(const Comparison& table) {
  std::string page = text("# ", markdown_text(table.model), ", ", table.teacher.count, " samples\n");
  for (std::size_t i = 0; const Reading& measure : table.measures()) {
    page += text("\n## ", markdown_text(measure.title), "\n\n", markdown_table(table, i++));
    for (const Reading& reading : table.teacher.teacher) {
      if (reading.key == measure.key) page += text("\nThe teacher has ", format_reading(reading), ".\n");
    }
  }
  const std::vector<std::string> notes = notes_of(table);
  if (!notes.empty()) page += '\n';
  for (const std::string& note : notes) page += text("- ", markdown_text(note), '\n');
  return page;
}

void write_reports(const Comparison& table, const std::filesystem::path& folder) {
  write_file(folder / "comparison.csv", comparison_csv(table));
  write_file(folder / "comparison.md", comparison_markdown(table));
  std::vector<Chart> charts;
  charts.reserve(table.solvers.size());
  for (const SolverKind solver : table.solvers) charts.push_back(chart_of(table, solver));
  write_file(folder / "comparison.svg", format_svg(charts));
}

}  // namespace flowcurve
