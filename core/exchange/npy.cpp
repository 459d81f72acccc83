#include "core/exchange/npy.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <regex>

#include "core/base/files.h"
#include "core/base/memory.h"

namespace flowcurve {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxHeaderBytes = 10'000;  // NumPy's own limit.
constexpr std::size_t kMaxDimensions = 8;

template <class Stored>
void append(std::string_view bytes, bool swapped, std::vector<float>& values) {
  for (std::array<char, sizeof(Stored)> item{}; !bytes.empty(); bytes.remove_prefix(item.size())) {
    bytes.copy(item.data(), item.size());
    if (swapped) std::ranges::reverse(item);
    values.push_back(static_cast<float>(std::bit_cast<Stored>(item)));
  }
}

struct Type {
  void (*append)(std::string_view, bool, std::vector<float>&);
  std::size_t bytes;
  Array::Kind kind;
};

template <class Stored>
constexpr Type kType{append<Stored>, sizeof(Stored),
                     !std::is_integral_v<Stored>            ? Array::Kind::Floats
                     : std::is_same_v<Stored, std::uint8_t> ? Array::Kind::Bytes
                                                            : Array::Kind::Integers};

struct Header {
  Type type;
  bool swapped;
  bool column_major;
  Shape shape;
};

/// The header is a Python dictionary. Repeats are bounded, because std::regex recurses on each character of a match.
std::regex entry(const std::string& key, const std::string& value) {
  return std::regex("['\"]" + key + "['\"] {0,9}: {0,9}" + value);
}

Shape parse_shape(const std::string& sizes, std::int64_t max_values) {
  static const std::regex kSize(R"(\d+)");
  Shape shape;
  double total = 1;
  for (std::sregex_iterator size(sizes.begin(), sizes.end(), kSize), end; size != end; ++size) {
    shape.push_back(std::stoll(size->str()));
    total *= static_cast<double>(shape.back());
  }
  if (total == 0 || shape.empty()) refuse("holds no samples: its shape is ", describe(shape));
  if (shape.size() > kMaxDimensions) refuse("has ", shape.size(), " dimensions; the limit is ", kMaxDimensions);
  if (total > static_cast<double>(max_values))
    refuse("has the shape ", describe(shape), "; the limit is ", max_values, " values");
  return shape;
}

Header parse_header(const std::string& header, std::int64_t max_values) {
  static const std::map<std::string, Type> kTypes{
      {"f2", kType<Eigen::half>},   {"f4", kType<float>},         {"f8", kType<double>},
      {"u1", kType<std::uint8_t>},  {"u2", kType<std::uint16_t>}, {"u4", kType<std::uint32_t>},
      {"u8", kType<std::uint64_t>}, {"i1", kType<std::int8_t>},   {"i2", kType<std::int16_t>},
      {"i4", kType<std::int32_t>},  {"i8", kType<std::int64_t>}};
  static const std::regex kDescr = entry("descr", R"((?:['"]([<>|=]?)(\w{1,20})|\[))");
  static const std::regex kOrder = entry("fortran_order", "(True|False)");
  // Python 2 wrote an L after a size.
  static const std::regex kShape = entry("shape", R"(\(((?: {0,9}\d{1,18}L? {0,9}(?:,|(?=\)))){0,64}) {0,9}\))");
  std::smatch descr;
  std::smatch order;
  std::smatch shape;
  if (!std::regex_search(header, descr, kDescr) || !std::regex_search(header, order, kOrder) ||
      !std::regex_search(header, shape, kShape))
    refuse("is a damaged .npy file: its header gives no type, order or shape");
  const auto type = kTypes.find(descr[2]);
  if (type == kTypes.end()) {
    refuse("holds ", descr[2].matched ? "values of the type '" + descr.str(2) + "'" : "records",
           ", not floating-point numbers or integers; convert it with astype");
  }
  return {type->second, descr[1] == ">", order[1] == "True", parse_shape(shape[1], max_values)};
}

std::vector<float> from_column_major(const std::vector<float>& values, const Shape& shape) {
  std::vector<float> ordered(values.size());
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    std::int64_t rest = i;
    std::int64_t at = 0;
    for (const auto size : shape) {
      at = at * size + rest % size;
      rest /= size;
    }
    ordered[at] = values[i];
  }
  return ordered;
}

std::vector<float> read_values(const ReadBytes& read, const Header& header) try {
  constexpr std::size_t kPieceValues = 1 << 16;
  const std::size_t count = elements(header.shape);
  // Reserved and not filled, so that an archive that lies about its size costs nothing.
  std::vector<float> values;
  values.reserve(count);
  for (std::string piece; values.size() < count;) {
    piece.resize(std::min(count - values.size(), kPieceValues) * header.type.bytes);
    read(piece);
    header.type.append(piece, header.swapped, values);
  }
  if (header.column_major) return from_column_major(values, header.shape);
  return values;
} catch (const std::bad_alloc&) {
  refuse("has the shape ", describe(header.shape), ", which does not fit in memory");
}

Batch floats_of(Array array) {
  if (array.kind != Array::Kind::Floats) refuse("holds integers, not floating-point numbers");
  return std::move(array.batch);
}

}  // namespace

Array read_array(const ReadBytes& read, std::uintmax_t size, std::int64_t max_values) {
  const auto next = [&](std::size_t count) {
    if (count > size) refuse("is cut short inside its header");
    size -= count;
    std::string bytes(count, '\0');
    read(bytes);
    return bytes;
  };
  const std::string magic = next(std::min<std::uintmax_t>(size, kMagic.size()));
  if (magic.starts_with("PK")) refuse("is an archive (.npz or .pt), not a .npy file; save one array with numpy.save");
  if (magic != kMagic) refuse("is not a NumPy .npy file");
  const std::string length_bytes = next(next(2)[0] == 1 ? 2 : 4);
  std::size_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > kMaxHeaderBytes) refuse("has a header of ", length, " bytes; the limit is ", kMaxHeaderBytes);
  const Header header = parse_header(next(length), max_values);
  const std::uintmax_t needed = elements(header.shape) * header.type.bytes;
  if (size < needed) refuse("is cut short: it has too few values for ", describe(header.shape));
  if (size > needed) refuse("goes on for ", size - needed, " bytes after its array; save one array in a file");

  Array array{.kind = header.type.kind};
  Batch& batch = array.batch;
  batch.shape.assign(header.shape.begin() + 1, header.shape.end());
  batch.values = with_memory_context(header.shape[0], batch.shape, [&] { return read_values(read, header); });
  const auto bad = std::ranges::find_if_not(batch.values, [](float value) { return std::isfinite(value); });
  if (bad != batch.values.end())
    refuse("sample ", (bad - batch.values.begin()) / elements(batch.shape), " has a value that is not finite");
  return array;
}

Array read_array(const std::filesystem::path& file) {
  std::ifstream in = open_file(file);
  const auto read = [&](std::span<char> bytes) {
    if (!in.read(bytes.data(), std::ssize(bytes))) refuse("could not be read to its end");
  };
  return blaming(file, [&] { return read_array(read, std::filesystem::file_size(file)); });
}

Batch parse_npy(std::string_view bytes) {
  const auto read = [&](std::span<char> piece) { bytes.remove_prefix(bytes.copy(piece.data(), piece.size())); };
  return floats_of(read_array(read, bytes.size()));
}

Batch read_npy(const std::filesystem::path& file) {
  return blaming(file, [&] { return floats_of(read_array(file)); });
}

std::string format_npy(const Batch& batch) {
  std::string header = text("{'descr': '<f4', 'fortran_order': False, 'shape': (", batch.count(), ",");
  for (const auto size : batch.shape) header += text(" ", size, ",");
  header += "), }";
  // The format pads so that the data starts on a multiple of 64 bytes.
  header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
  std::string bytes(kMagic);
  bytes += {1, 0, static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)};
  bytes += header;
  bytes.append(reinterpret_cast<const char*>(batch.values.data()), batch.values.size() * sizeof(float));
  return bytes;
}

}  // namespace flowcurve
