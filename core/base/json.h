#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/names.h"

namespace flowcurve {

using Json = nlohmann::ordered_json;

inline constexpr std::uintmax_t kMaxJsonBytes = 16 << 20;
inline constexpr int kMaxJsonDepth = 32;
inline constexpr std::size_t kMaxJsonKeys = 1000;  ///< In one object.

struct JsonLimits {
  std::uintmax_t max_bytes = kMaxJsonBytes;
  /// A refined preset of 256 calls with 100,000 listed betas has a sixth of this.
  int max_values = 1'000'000;
  int max_depth = kMaxJsonDepth;
  std::size_t max_keys = kMaxJsonKeys;
};

/// Throws InputError if `source` is not JSON, has a repeated key or is past a limit. It builds no document.
void check_json_limits(std::string_view source, const JsonLimits& limits);

/// Takes comments and a byte-order mark. Refuses a repeated key, which could mean either value.
Json parse_json(std::string_view source);

/// Indented, with each list of plain values on one line.
std::string format_json(const Json& value);

/// A value in a user's document, which knows its place so that a complaint can name it.
class Field {
 public:
  explicit Field(const Json& value, std::string place = {}) : value_(&value), place_(std::move(place)) {}

  /// A member that must be there.
  [[nodiscard]] Field operator[](const std::string& key) const;
  /// A member that may be absent or null.
  [[nodiscard]] std::optional<Field> find(const std::string& key) const;
  [[nodiscard]] std::vector<Field> items() const;

  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t integer(std::int64_t lowest, std::int64_t highest) const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::string string() const;
  [[nodiscard]] std::vector<double> numbers() const;
  [[nodiscard]] std::vector<std::string> strings() const;
  template <class Enum, std::size_t N>
  [[nodiscard]] Enum choice(const Names<Enum, N>& names) const {
    return names.parse(string(), name());
  }

  [[nodiscard]] const Json& json() const { return *value_; }
  [[nodiscard]] std::string name() const { return place_.empty() ? "the top level" : '"' + place_ + '"'; }

 private:
  void expect(bool holds, std::string_view kind) const;
  [[nodiscard]] std::string place_of(const std::string& key) const { return place_.empty() ? key : place_ + '.' + key; }

  const Json* value_;
  std::string place_;
};

/// Refuses a document of a format that this version does not know. `kind` is such as "preset".
void check_format(const Field& document, std::string_view kind);

}  // namespace flowcurve
