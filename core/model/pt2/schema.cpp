#include "core/model/pt2/schema.h"

#include <regex>

#include "core/base/error.h"

namespace flowcurve::pt2 {
namespace {

constexpr std::int64_t kSchemaMajor = 8;
constexpr std::int64_t kMaxSchemaMinor = 20;

template <class Value>
Value look_up_enum(const std::map<std::int64_t, Value>& values, const Document& code, std::string_view kind) {
  const auto found = values.find(to_integer(code));
  if (found == values.end()) refuse("uses the ", kind, " with code ", to_integer(code), ", which is not supported");
  return found->second;
}

/// Infinities and NaN are stored as strings.
double to_double(const Document& value) {
  if (value == "Infinity") return INFINITY;
  if (value == "-Infinity") return -INFINITY;
  return value == "NaN" ? NAN : value.get<double>();
}

bool to_bool(const Document& value) { return value.get<bool>(); }

template <class Item>
c10::IValue to_list(const Document& items, Item (*convert)(const Document&)) {
  c10::List<std::decay_t<Item>> list;
  for (const Document& item : to_array(items)) list.push_back(convert(item));
  return list;
}

SizeRange to_size_range(const Variant& size, const Document& range_constraints) {
  if (size.tag == "as_int") return {to_integer(size.value), to_integer(size.value)};
  static const std::regex kSymbol(R"(^Symbol\('(\w+)')");
  const std::string expression = to_string(size.value.at("expr_str")).substr(0, 100);
  std::smatch symbol;
  // A derived size, such as 2·s, is known to be valid only at the example's value.
  if (!std::regex_search(expression, symbol, kSymbol)) {
    const std::int64_t example = to_integer(size.value.at("hint").at("as_int"));
    return {example, example};
  }
  const Document& bounds = range_constraints.at(symbol.str(1));
  SizeRange range;
  // torch.export records 2 as the least of any dynamic size, and its own programs accept 1 there too.
  if (const Document& min = bounds.at("min_val"); !min.is_null() && to_integer(min) > 2) range.min = to_integer(min);
  if (const Document& max = bounds.at("max_val"); !max.is_null()) range.max = to_integer(max);
  if (bounds.at("min_val") == bounds.at("max_val") && range.max == 2) range.min = 2;
  return range;
}

}  // namespace

void check_schema_version(const Document& program) {
  const Document& version = program.at("schema_version");
  const std::int64_t major = to_integer(version.at("major")), minor = to_integer(version.at("minor"));
  if (major == kSchemaMajor && minor <= kMaxSchemaMinor) return;
  refuse("has the schema version ", major, '.', minor, ", from ", major < kSchemaMajor ? "an earlier" : "a later",
         " PyTorch; this Flowcurve reads ", kSchemaMajor, ".0 to ", kSchemaMajor, '.', kMaxSchemaMinor, ", so ",
         kExportAdvice);
}

Variant::Variant(const Document& object)
    : value(object.is_object() && object.size() == 1
                ? object.front()
                : throw InputError("is damaged: a union in its graph is not an object with one member")) {
  tag = object.begin().key();
}

const std::string& to_string(const Document& value) { return value.get_ref<const std::string&>(); }

std::int64_t to_integer(const Document& value) {
  if (!value.is_number_integer()) refuse("is damaged: its graph has a ", value.type_name(), " in place of an integer");
  return value.get<std::int64_t>();
}

const Document::array_t& to_array(const Document& value) { return value.get_ref<const Document::array_t&>(); }

at::ScalarType to_scalar_type(const Document& value) {
  static const std::map<std::int64_t, at::ScalarType> kTypes{{1, at::kByte},
                                                             {2, at::kChar},
                                                             {3, at::kShort},
                                                             {4, at::kInt},
                                                             {5, at::kLong},
                                                             {6, at::kHalf},
                                                             {7, at::kFloat},
                                                             {8, at::kDouble},
                                                             {9, at::kComplexHalf},
                                                             {10, at::kComplexFloat},
                                                             {11, at::kComplexDouble},
                                                             {12, at::kBool},
                                                             {13, at::kBFloat16},
                                                             {28, at::kUInt16},
                                                             {29, at::kFloat8_e4m3fn},
                                                             {30, at::kFloat8_e5m2},
                                                             {31, at::kFloat8_e4m3fnuz},
                                                             {32, at::kFloat8_e5m2fnuz},
                                                             {33, at::kFloat8_e8m0fnu},
                                                             {34, at::kUInt32},
                                                             {35, at::kUInt64}};
  return look_up_enum(kTypes, value, "dtype");
}

std::optional<c10::IValue> to_constant(const Variant& argument) {
  const auto& [tag, value] = argument;
  if (tag == "as_none") return c10::IValue();
  if (tag == "as_bool") return to_bool(value);
  if (tag == "as_int") return to_integer(value);
  if (tag == "as_float") return to_double(value);
  if (tag == "as_string") return to_string(value);
  if (tag == "as_complex") return c10::complex<double>(to_double(value.at("real")), to_double(value.at("imag")));
  if (tag == "as_bools") return to_list(value, to_bool);
  if (tag == "as_ints") return to_list(value, to_integer);
  if (tag == "as_floats") return to_list(value, to_double);
  if (tag == "as_scalar_type") return to_scalar_type(value);
  // Loading replaces every device by the selected one.
  if (tag == "as_device") return at::Device(at::kCPU);
  if (tag == "as_layout") return look_up_enum<at::Layout>({{7, at::kStrided}}, value, "tensor layout");
  if (tag != "as_memory_format") return std::nullopt;
  using enum at::MemoryFormat;
  return look_up_enum<at::MemoryFormat>({{1, Contiguous}, {2, ChannelsLast}, {3, ChannelsLast3d}, {4, Preserve}}, value,
                                        "memory format");
}

InputSpec to_input_spec(const std::string& name, const Document& metadata, const Document& range_constraints) {
  InputSpec spec{name, to_scalar_type(metadata.at("dtype"))};
  for (const Document& size : to_array(metadata.at("sizes"))) {
    const SizeRange range = to_size_range(Variant(size), range_constraints);
    if (range.min < 1 || range.max < range.min) refuse("its input ", quote(name), " has an empty dimension");
    spec.sizes.push_back(range);
  }
  return spec;
}

}  // namespace flowcurve::pt2
