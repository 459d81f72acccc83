#pragma once

#include "core/evaluation/comparison.h"

namespace flowcurve {

/// A line for each cell that is done or cannot be.
std::string comparison_csv(const Comparison& table);

/// A table for each measure, with each column's best in bold.
std::string comparison_markdown(const Comparison& table);

/// Writes those two as comparison.csv and .md, and a chart for each solver as comparison.svg.
void write_reports(const Comparison& table, const std::filesystem::path& folder);

/// Those of the teacher and of the cells, each once.
std::vector<std::string> notes_of(const Comparison& table);

/// Whether no cell in its column has a better reading of this measure.
bool leads(const Comparison& table, const Cell& cell, std::size_t measure);

/// The colour of a row in plots, as #rrggbb.
std::string row_colour(std::size_t row);

}  // namespace flowcurve
