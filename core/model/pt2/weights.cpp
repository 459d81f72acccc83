#include "core/model/pt2/weights.h"

#include <ATen/ops/empty.h>
#include <caffe2/serialize/inline_container.h>

#include <format>
#include <set>

#include "core/base/error.h"
#include "core/model/pt2/schema.h"

namespace flowcurve::pt2 {
namespace {

/// Views can repeat their storage, and each is copied when it is converted or moved. These bound the copies' size.
constexpr std::int64_t kMaxViewsPerStoredByte = 16;
constexpr std::int64_t kFreeViewBytes = 256 << 20;
constexpr std::size_t kMaxRank = 64;

std::string get_storage_entry(const std::string& config_entry, const Document& payload) {
  return config_entry.substr(0, config_entry.rfind('/') + 1) + to_string(payload.at("path_name"));
}

std::vector<std::int64_t> to_static_sizes(const Document& sizes) {
  std::vector<std::int64_t> values;
  for (const Document& size : to_array(sizes)) values.push_back(to_integer(size.at("as_int")));
  return values;
}

}  // namespace

StoredTensor WeightReader::read_tensor(const std::string& program, const std::string& name) {
  for (const std::string_view kind : {"weights", "constants"}) {
    const std::string config_entry = std::format("data/{0}/{1}_{0}_config.json", kind, program);
    const Document& config = read_config(config_entry);
    if (!config.contains(name)) continue;
    const Document& payload = config.at(name);
    if (payload.at("use_pickle").get<bool>()) {
      refuse("stores ", quote(name),
             " as a pickle, as PyTorch does for quantized weights and other tensor subclasses. ",
             "Flowcurve unpickles nothing, so export the model with plain tensors");
    }
    const at::Tensor tensor = make_view(get_storage_entry(config_entry, payload), payload.at("tensor_meta"));
    return {tensor, payload.at("is_param").get<bool>(), config_entry, name};
  }
  refuse("is damaged: it has no values for the tensor ", quote(name));
}

const Document& WeightReader::read_config(const std::string& entry) {
  if (!configs_.contains(entry)) {
    if (!archive_.find_size(entry)) refuse("lacks ", quote(entry), ", so it is damaged or too old; ", kExportAdvice);
    configs_[entry] = std::move(archive_.read_document(entry).at("config"));
  }
  return configs_[entry];
}

const at::Tensor& WeightReader::read_storage(const std::string& entry) {
  at::Tensor& bytes = storages_[entry];
  if (!bytes.defined()) {
    bytes = at::empty({static_cast<std::int64_t>(archive_.get_size(entry))}, at::kByte);
    archive_.read_bytes(entry, {static_cast<char*>(bytes.data_ptr()), bytes.nbytes()});
    stored_bytes_ += bytes.numel();
  }
  return bytes;
}

at::Tensor WeightReader::make_view(const std::string& entry, const Document& metadata) {
  const at::ScalarType type = to_scalar_type(metadata.at("dtype"));
  const auto sizes = to_static_sizes(metadata.at("sizes")), strides = to_static_sizes(metadata.at("strides"));
  const std::int64_t offset = to_integer(metadata.at("storage_offset").at("as_int"));
  at::Tensor& view = views_[Document{entry, metadata.at("dtype"), sizes, strides, offset}.dump()];
  if (view.defined()) return view;

  const at::Tensor& bytes = read_storage(entry);
  const auto element_size = static_cast<std::int64_t>(c10::elementSize(type));
  const auto is_negative = [](std::int64_t value) { return value < 0; };
  if (sizes.size() > kMaxRank || sizes.size() != strides.size() || offset < 0 ||
      std::ranges::any_of(sizes, is_negative) || std::ranges::any_of(strides, is_negative))
    refuse("is damaged: the tensor in ", quote(entry), " has invalid sizes or strides");
  // In doubles, which are exact up to any size that passes, and do not overflow.
  double value_count = 1, last_index = static_cast<double>(offset);
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    value_count *= static_cast<double>(sizes[dim]);
    last_index += static_cast<double>(sizes[dim] - 1) * static_cast<double>(strides[dim]);
  }
  if (value_count == 0) return view = at::empty(sizes, type);
  if (bytes.numel() == 0) refuse("has no values in ", quote(entry), "; export the model with its weights loaded");
  const std::int64_t stored_count = bytes.numel() / element_size;
  if (!(last_index < static_cast<double>(stored_count)))
    refuse("is damaged: ", quote(entry), " has ", bytes.numel(), " bytes, too few for its tensor");
  const std::int64_t available_bytes = kMaxViewsPerStoredByte * stored_bytes_ + kFreeViewBytes - view_bytes_;
  if (!(value_count * static_cast<double>(element_size) <= static_cast<double>(available_bytes)))
    refuse("has tensors that repeat their stored values more than ", kMaxViewsPerStoredByte, " times");
  view = at::empty({0}, type).set_(bytes.storage(), offset, sizes, strides);
  view_bytes_ += view.numel() * element_size;
  return view;
}

std::string write_archive(const Archive& archive, const std::vector<StoredTensor>& parameters,
                          const std::string& card) {
  std::string bytes;
  caffe2::serialize::PyTorchStreamWriter writer([&](const void* data, std::size_t size) {
    bytes.append(static_cast<const char*>(data), size);
    return size;
  });
  const auto write_entry = [&](const std::string& entry, std::string_view content) {
    writer.writeRecord(entry, content.data(), content.size());
  };
  write_entry("extra/flowcurve.json", card);

  std::map<std::string, Document> configs;
  for (const StoredTensor& parameter : parameters) {
    if (!configs.contains(parameter.config_entry))
      configs[parameter.config_entry] = archive.read_document(parameter.config_entry);
  }
  // Each parameter gets a storage of its own, since those that overlapped may no longer agree.
  std::set<std::string> replaced_entries;
  std::map<const c10::TensorImpl*, std::string> storage_names;
  std::size_t next_index = 0;
  for (const auto& [tensor, is_parameter, config_entry, name] : parameters) {
    Document& payload = configs[config_entry]["config"][name];
    replaced_entries.insert(get_storage_entry(config_entry, payload));
    std::string& storage_name = storage_names[tensor.unsafeGetTensorImpl()];
    const at::Tensor values = tensor.contiguous();
    if (storage_name.empty()) {
      do {
        payload["path_name"] = storage_name = std::format("weight_{}", next_index++);
      } while (archive.find_size(get_storage_entry(config_entry, payload)));
      write_entry(get_storage_entry(config_entry, payload), {static_cast<char*>(values.data_ptr()), values.nbytes()});
    }
    payload["path_name"] = storage_name;
    Document& metadata = payload["tensor_meta"];
    metadata["storage_offset"]["as_int"] = 0;
    for (int dim = 0; dim < values.dim(); ++dim) metadata["strides"][dim]["as_int"] = values.stride(dim);
  }
  for (const auto& [config_entry, config] : configs) {
    for (const Document& payload : config.at("config"))
      replaced_entries.erase(get_storage_entry(config_entry, payload));
    write_entry(config_entry, config.dump());
  }

  // The writer adds these itself.
  replaced_entries.insert({".data/version", ".data/serialization_id", "byteorder"});
  for (const std::string& entry : archive.get_entries()) {
    if (!replaced_entries.contains(entry) && !writer.getAllWrittenRecords().contains(entry))
      write_entry(entry, archive.read_string(entry));
  }
  writer.writeEndOfFile();
  return bytes;
}

}  // namespace flowcurve::pt2
