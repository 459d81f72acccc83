#include "core/base/json.h"

#include <cmath>
#include <set>
#include <utility>

namespace flowcurve {
namespace {

std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// Reads a document without building it, so that the limits hold before any memory is spent.
class LimitChecker final : public nlohmann::json_sax<Json> {
 public:
  explicit LimitChecker(const JsonLimits& limits) : limits_(limits) {}

  bool null() override { return count(); }
  bool boolean(bool /*value*/) override { return count(); }
  bool number_integer(number_integer_t /*value*/) override { return count(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return count(); }
  bool number_float(number_float_t /*value*/, const string_t& /*spelling*/) override { return count(); }
  bool string(string_t& /*value*/) override { return count(); }
  bool binary(binary_t& /*value*/) override { return count(); }
  bool start_object(std::size_t /*size*/) override {
    if (std::ssize(keys_) == limits_.max_depth) refuse("is nested more than ", limits_.max_depth, " levels deep");
    keys_.emplace_back();
    return count();
  }
  bool end_object() override {
    keys_.pop_back();
    return true;
  }
  bool start_array(std::size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }
  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) refuse("has the key \"", name.substr(0, 60), "\" twice in one object");
    if (keys_.back().size() > limits_.max_keys) refuse("has more than ", limits_.max_keys, " keys in one object");
    return true;
  }
  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/, const Json::exception& error) override {
    // The library's text is "[its code] the cause; last read: raw bytes".
    std::string cause = error.what();
    cause = cause.substr(cause.find("] ") + 2);
    refuse("is not JSON in UTF-8: ", cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200)));
  }

 private:
  bool count() {
    if (++values_ > limits_.max_values) refuse("has more than ", limits_.max_values, " values");
    return true;
  }

  JsonLimits limits_;
  std::vector<std::set<std::string>> keys_;
  int values_ = 0;
};

void append_formatted(const Json& value, const std::string& indent, std::string& out) {
  if (!value.is_structured() || value.empty()) {
    out += dump(value);
    return;
  }
  const bool flat = value.is_array() && std::ranges::none_of(value, &Json::is_structured);
  const std::string inner = indent + "  ";
  out += value.is_array() ? '[' : '{';
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (item != value.begin()) out += flat ? ", " : ",";
    if (!flat) out += '\n' + inner;
    if (value.is_object()) out += dump(item.key()) + ": ";
    append_formatted(*item, inner, out);
  }
  if (!flat) out += '\n' + indent;
  out += value.is_array() ? ']' : '}';
}

}  // namespace

void check_json_limits(std::string_view source, const JsonLimits& limits) {
  if (source.size() > limits.max_bytes) refuse("has ", source.size(), " bytes; the limit is ", limits.max_bytes);
  LimitChecker checker(limits);
  Json::sax_parse(source, &checker, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
}

Json parse_json(std::string_view source) {
  check_json_limits(source, {});
  return Json::parse(source, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

std::string format_json(const Json& value) {
  std::string out;
  append_formatted(value, "", out);
  return out + '\n';
}

void Field::expect(bool holds, std::string_view kind) const {
  if (holds) return;
  const std::string found = value_->is_array() ? "a list" : value_->is_object() ? "an object" : dump(*value_);
  refuse(name(), " must be ", kind, ", not ", found.substr(0, 60));
}

Field Field::operator[](const std::string& key) const {
  const auto member = find(key);
  if (!member) refuse('"', place_of(key), "\" is missing");
  return *member;
}

std::optional<Field> Field::find(const std::string& key) const {
  expect(value_->is_object(), "an object in braces");
  const auto member = value_->find(key);
  if (member == value_->end() || member->is_null()) return std::nullopt;
  return Field(*member, place_of(key));
}

std::vector<Field> Field::items() const {
  expect(value_->is_array(), "a list in brackets");
  std::vector<Field> items;
  for (const Json& item : *value_) items.emplace_back(item, place_ + '[' + std::to_string(items.size()) + ']');
  return items;
}

double Field::number() const {
  expect(value_->is_number(), "a number");
  return value_->get<double>();
}

std::int64_t Field::integer(std::int64_t lowest, std::int64_t highest) const {
  const double value = value_->is_number() ? value_->get<double>() : NAN;
  // As a double, the largest 64-bit integer equals 2⁶³, which does not fit.
  const bool fits =
      value_->is_number_unsigned() ? std::in_range<std::int64_t>(value_->get<std::uint64_t>()) : value < 0x1p63;
  expect(fits && value == std::floor(value) && value >= static_cast<double>(lowest) &&
             value <= static_cast<double>(highest),
         text("a whole number from ", lowest, " to ", highest));
  return value_->get<std::int64_t>();
}

bool Field::boolean() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

std::string Field::string() const {
  expect(value_->is_string(), "text in quotes");
  return value_->get<std::string>();
}

std::vector<double> Field::numbers() const {
  std::vector<double> values;
  for (const Field& item : items()) values.push_back(item.number());
  return values;
}

std::vector<std::string> Field::strings() const {
  std::vector<std::string> values;
  for (const Field& item : items()) values.push_back(item.string());
  return values;
}

void check_format(const Field& document, std::string_view kind) {
  if (!document.find("format")) refuse("is not a Flowcurve ", kind, ": \"format\" is missing");
  const auto format = document["format"].integer(1, 1'000'000);
  if (format > 1) refuse("is a ", kind, " of format ", format, ", from a later Flowcurve; this one reads format 1");
}

}  // namespace flowcurve
