#include "core/exchange/number_list.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <regex>

#include "core/base/error.h"

// Every pattern here has bounded repeats, because std::regex recurses on each character of a match.
namespace flowcurve {
namespace {

using Words = std::vector<std::string>;
using Numbers = std::vector<double>;
constexpr auto kNowhere = std::string::npos;

bool has(const std::string& source, std::string_view part) { return source.find(part) != kNowhere; }

Words split(std::string_view source, std::string_view separators) {
  Words words;
  for (std::size_t at = source.find_first_not_of(separators); at != kNowhere;) {
    const std::size_t end = source.find_first_of(separators, at);
    words.emplace_back(source.substr(at, end - at));
    at = source.find_first_not_of(separators, end);
  }
  return words;
}

std::optional<double> number(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  if (word.ends_with('f') && word != "inf") word.remove_suffix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  return error == std::errc() && end == word.end() ? std::optional(value + 0.0) : std::nullopt;
}

bool falls(const Numbers& values) { return std::ranges::adjacent_find(values, std::less_equal()) == values.end(); }

/// In lower case, without comments and what programs print around their numbers.
Words clean_lines(std::string_view source) {
  static const std::regex kSpace("\xEF\xBB\xBF|\xC2\xA0|\xE2\x80[\x87\x89\x8B\xAF]|```\\w{0,20}|`");
  static const std::regex kQuote("'|\xE2\x80[\x98\x99\x9C\x9D]");
  // A spreadsheet's #N/A or #REF! stands for a value, so it is no comment.
  static const std::regex kComment("#(?!n/a|[a-z/0]{3,6}[!?])|//");
  static const std::regex kWrapping(
      R"(\b(dtype|device|grad_fn|requires_grad) ?[=:] ?[^,)]{1,60}|\b[a-z_][\w.]{0,40}\(|^ {0,20}[-*] )");
  Words lines = split(source, "\r\n");
  for (std::string& line : lines) {
    std::ranges::transform(line, line.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
    if (std::smatch comment; std::regex_search(line, comment, kComment)) line.resize(comment.position());
    line = std::regex_replace(std::regex_replace(std::regex_replace(line, kSpace, " "), kQuote, "\""), kWrapping, " ");
  }
  return lines;
}

/// The lines that hold the numbers, and the text just before them.
struct Body {
  std::string heading;
  Words lines;
};

constexpr std::string_view kBlanks = " \t;|()[]{}";
const std::string kAllSeparators = std::string(kBlanks) + ",\":=";

std::optional<Body> bracketed_body(const Words& lines) {
  static const std::regex kOpening(R"(\[[\s\["]{0,200}[-+.\d])");
  static const std::regex kArithmetic(R"(^[\s),]{0,20}[-+*/.\d])");
  std::string all;
  for (const std::string& line : lines) all += line + '\n';
  std::smatch opening;
  if (!std::regex_search(all, opening, kOpening)) return std::nullopt;
  const std::size_t begin = opening.position();
  std::size_t end = begin + 1;
  for (int depth = 1; depth > 0; ++end) {
    if (end == all.size()) refuse("the list opens with [ but never closes, so its end may be missing");
    depth += (all[end] == '[') - (all[end] == ']');
  }
  const std::string rest = all.substr(end);
  if (std::regex_search(rest, kOpening)) refuse("there is more than one list; keep only the one to import");
  if (std::regex_search(rest, kArithmetic)) refuse("numbers or arithmetic follow the list; write out its values");
  const Words before = split(all.substr(0, begin), "\n");
  return Body{before.empty() ? "" : before.back(), split(all.substr(begin, end - begin), "\n")};
}

/// A line of words, which may hold a count or a year, and not a line of numbers with a slip in it.
bool is_heading(const std::string& line) {
  int words = 0;
  int numbers = 0;
  for (const std::string& word : split(line, kAllSeparators)) {
    if (number(word))
      ++numbers;
    else if (word.find_first_of("0123456789.#") != 0)
      ++words;
  }
  return numbers <= words;
}

/// How a CSV file of one column spells an empty cell.
constexpr std::string_view kEmptyCell = R"("")";

Body plain_body(const Words& lines) {
  static const std::regex kLabel(R"re(^[^\d:=]{0,80}(sigmas?|timesteps?)"? {0,9}[:=]|^[^:=]{1,80}[:=]|--sigmas)re");
  static const std::regex kNamedValue(R"re((sigmas|timesteps)"? {0,9}[:=] {0,9}[.\d])re");
  // What follows a column's own name, or looks like a spoilt number, is a value and must not be passed over.
  static const std::regex kColumnName(R"re([\s"]{0,20}(sigmas?|timesteps?|σ)[\s":]{0,20})re");
  static const std::regex kSpoilt("[\\s\"]{0,20}(([#.\\d]|\xEF\xBC)[^\\s-]{0,40}|n/a|null|none)[\\s\"]{0,20}");
  Body body;
  auto line = lines.begin();
  for (; line != lines.end() && is_heading(*line); ++line) {
    const bool expected = std::regex_match(body.heading, kColumnName) && !std::regex_match(*line, kColumnName);
    if (expected && *line == kEmptyCell) break;
    if (line->find_first_not_of(kAllSeparators + '-') == kNowhere) continue;
    if (expected || std::regex_search(*line, kNamedValue) || std::regex_match(*line, kSpoilt)) break;
    body.heading = *line;
  }
  body.lines.assign(line, lines.end());
  if (std::smatch label; line != lines.end() && std::regex_search(*line, label, kLabel)) {
    body.heading = label.str();
    body.lines.front() = label.suffix();
  }
  return body;
}

enum class Comma { Separates, DecimalInQuotes, Decimal };

/// Each line's words. A comma is decimal only as the one comma in a word without a full stop.
std::vector<Words> rows_of(const Words& lines, Comma comma) {
  static const std::regex kDecimal(R"(,?([-+]?\d{1,40}),(\d{1,40}(e[-+]?\d{1,4})?),?)");
  std::vector<Words> rows;
  for (const std::string& line : lines) {
    Words row;
    for (const std::string& piece : split(line, std::string(kBlanks) + '"')) {
      std::smatch parts;
      if (comma != Comma::Separates && std::regex_match(piece, parts, kDecimal) &&
          (comma == Comma::Decimal || has(line, '"' + piece + '"'))) {
        row.push_back(parts.format("$1.$2"));
      } else {
        std::ranges::move(split(piece, ","), std::back_inserter(row));
      }
    }
    if (!row.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

Numbers numbers_of(const std::vector<Words>& rows) {
  Numbers values;
  for (const Words& row : rows) {
    for (const std::string& word : row) {
      if (word == "..." || word == "…") refuse("values are left out at \"", word, "\"; print the list with .tolist()");
      const auto value = number(word);
      if (!value || !std::isfinite(*value))
        refuse("value ", values.size() + 1, " is \"", word.substr(0, 40), "\", which is not a finite number");
      values.push_back(*value);
    }
  }
  return values;
}

std::vector<Words> rows_of(const Body& body) {
  const auto anywhere = [&](std::string_view part) {
    return std::ranges::any_of(body.lines, [&](const std::string& line) { return has(line, part); });
  };
  if (anywhere(";")) return rows_of(body.lines, Comma::Decimal);
  std::vector<Words> separated = rows_of(body.lines, Comma::Separates);
  if (separated.size() == 1 && separated.front().size() == 2 && !anywhere("\",")) return separated;
  if (split(body.heading, ",").size() > 1 && !has(body.heading, ", "))
    return rows_of(body.lines, Comma::DecimalInQuotes);
  if (anywhere(".")) return separated;
  std::vector<Words> decimal = rows_of(body.lines, Comma::Decimal);
  if (decimal == separated || !falls(numbers_of(separated))) return decimal;
  if (falls(numbers_of(decimal)))
    refuse("the commas could be decimal commas or separate the values; put semicolons between the values");
  return separated;
}

/// The column of sigmas, or else of timesteps, if the rows are a table and not one list over several lines.
std::optional<NumberList> table_column(const std::vector<Words>& rows, const std::string& heading) {
  const std::size_t width = std::ranges::max(rows, {}, &Words::size).size();
  if (rows.size() < 2 || width < 2) return std::nullopt;
  Words names = split(heading, heading.find_first_of(",;|\t") == kNowhere ? " " : ",;|\t");
  std::erase_if(names, [](const std::string& name) { return name.find_first_not_of(" \"") == kNowhere; });
  if (const auto odd = std::ranges::min_element(rows, {}, &Words::size); odd->size() < width) {
    if (names.size() == width) refuse("row ", odd - rows.begin() + 1, " of the table has an empty cell");
    return std::nullopt;
  }
  const auto column = [&](std::size_t index) {
    std::vector<Words> cells;
    cells.reserve(rows.size());
    for (const Words& row : rows) cells.push_back({row[index]});
    return numbers_of(cells);
  };
  const bool counted = std::ranges::all_of(rows, [&](const Words& row) {
    const auto first = number(rows.front().front());
    return first && number(row.front()) == *first + static_cast<double>(&row - rows.data());
  });
  if (counted && names.size() + 1 == width) names.insert(names.begin(), "");
  for (const std::string_view wanted : {"sigma", "σ", "timestep"}) {
    const auto named = [&](const std::string& name) { return has(name, wanted); };
    if (names.size() != width || std::ranges::none_of(names, named)) continue;
    if (std::ranges::count_if(names, named) > 1) refuse("more than one column is named ", wanted, "; keep only one");
    return NumberList{column(std::ranges::find_if(names, named) - names.begin()), wanted == "timestep"};
  }
  if (counted && width > 2) refuse("the table has ", width, " columns, and none is headed sigma or timestep");
  return counted ? std::optional(NumberList{column(1)}) : std::nullopt;
}

/// Refuses two separators with no value between them, and an empty cell above the last value of a column.
void check_no_gap(const Body& body) {
  static const std::regex kGap(R"([\d.]"?[ \t]{0,20}[,;][ \t"]{0,20}[,;][ \t,;"]{0,40}[-+.\d])");
  const auto has_digit = [](const std::string& line) { return line.find_first_of("0123456789") != kNowhere; };
  const auto last_values = std::ranges::find_last_if(body.lines, has_digit).begin();
  for (auto line = body.lines.begin(); line != body.lines.end(); ++line) {
    std::smatch gap;
    const bool is_empty_cell = *line == kEmptyCell && line < last_values;
    if (!is_empty_cell && !std::regex_search(*line, gap, kGap)) continue;
    Body before{body.heading, {body.lines.begin(), line}};
    if (!is_empty_cell) before.lines.push_back(line->substr(0, gap.position() + gap.str().find_first_of(",;") + 1));
    refuse("value ", numbers_of(rows_of(before)).size() + 1, " is empty; fill it in, or delete its separator");
  }
}

/// Names the files that people bring in place of a list.
void check_not_other_format(std::string_view source) {
  const auto has_key = [&](std::string_view key) { return source.contains(text('"', key, "\":")); };
  if (source.starts_with("\x89PNG")) refuse("this is a PNG image, not a list; copy the sigmas from its workflow");
  if (has_key("class_type") || (has_key("nodes") && has_key("links")))
    refuse("this is a ComfyUI workflow, not a list; copy the numbers of its ManualSigmas node");
  if (has_key("_class_name") || has_key("num_train_timesteps"))
    refuse("this is a diffusers configuration, which holds no list; print pipe.scheduler.sigmas.tolist() after a run");
  if (has_key("format") && has_key("nfe")) refuse("this is a Flowcurve preset, not a list; open it as it is");
}

NumberList list_in(const Words& lines) {
  const auto bracketed = bracketed_body(lines);
  const Body body = bracketed ? *bracketed : plain_body(lines);
  const std::vector<Words> rows = rows_of(body);
  if (rows.empty()) refuse("there are no numbers in it");
  const auto is_number = [](const std::string& word) { return number(word).has_value(); };
  const bool wrapped =
      std::ranges::all_of(rows, [&](const Words& row) { return std::ranges::all_of(row, is_number); }) &&
      falls(numbers_of(rows));
  if (const auto column = wrapped ? std::nullopt : table_column(rows, body.heading)) return *column;
  check_no_gap(body);
  return {numbers_of(rows), has(body.heading, "timestep") && !has(body.heading, "sigma")};
}

}  // namespace

NumberList parse_number_list(std::string_view source) {
  check_not_other_format(source);
  if (source.size() > kMaxListBytes) refuse("the list has ", source.size(), " bytes; the limit is ", kMaxListBytes);
  if (source.find('\0') != kNowhere) refuse("this is not text in UTF-8; save the list as plain text or CSV in UTF-8");
  NumberList list = list_in(clean_lines(source));
  if (list.values.size() > kMaxListValues)
    refuse("the list has ", list.values.size(), " values; the limit is ", kMaxListValues);
  return list;
}

}  // namespace flowcurve
