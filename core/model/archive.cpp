#include "core/model/archive.h"

#include <caffe2/serialize/inline_container.h>
#include <openssl/sha.h>

#include <array>
#include <iomanip>
#include <regex>

#include "core/base/files.h"
#include "core/base/json.h"
#include "core/model/pt2/archive.h"

namespace flowcurve {
namespace {

[[noreturn]] void refuse_weights(const std::filesystem::path& file, std::string_view kind) {
  throw FileError(file, text("is ", kind, ", not a torch.export or TorchScript model. Load it into its network in ",
                             "Python, and write that with flowcurve_export.py"));
}

[[noreturn]] void refuse_other(const std::filesystem::path& file, std::string_view head) {
  if (head.empty()) throw FileError(file, "is empty");
  if (head.starts_with("version https://git-lfs"))
    throw FileError(file, "is a Git LFS pointer, not the model itself. Fetch the model with `git lfs pull`");
  if (head.size() > 8 && head[8] == '{' && head[7] == 0) refuse_weights(file, "a safetensors file of weights");
  if (head.starts_with('\x80')) refuse_weights(file, "a Python pickle");
  if (head.starts_with("GGUF")) refuse_weights(file, "a GGUF file of weights");
  throw FileError(file, "is not a torch.export or TorchScript file. Write one with flowcurve_export.py");
}

/// Names what people give in place of a file: a diffusers directory, or a name on the hub.
void check_not_pipeline(const std::filesystem::path& name) {
  static const std::regex kHubName(R"([\w-]{1,96}/[\w.-]{1,96})");
  static const std::regex kFileName(R"(.*\.(pt2?|pth|ts|jit|torchscript|safetensors|ckpt|json))");
  std::error_code error;
  const std::string_view advice =
      ". Write it as a model file with `python flowcurve_export.py diffusers NAME --out model.pt`";
  if (exists(name / "model_index.json", error))
    throw FileError(name, text("is a diffusers pipeline, not a file", advice));
  if (exists(name / "config.json", error))
    throw FileError(name, text("is one component of a diffusers pipeline; take the pipeline's directory", advice));
  if (!exists(name, error) && std::regex_match(name.string(), kHubName) && !std::regex_match(name.string(), kFileName))
    throw FileError(name, text("is no file here, and looks like a model's name on the Hugging Face hub", advice));
}

}  // namespace

std::optional<std::string> inspect_archive(const std::filesystem::path& file) {
  check_not_pipeline(file);
  std::ifstream in = open_file(file);
  std::string head(32, '\0');
  head.resize(in.readsome(head.data(), std::ssize(head)));
  if (!head.starts_with("PK")) refuse_other(file, head);
  const std::string record = "extra/flowcurve.json";
  if (const auto exported = blaming(file, [&] { return pt2::Archive::open(file); })) {
    if (exported->find_size(record).value_or(0) == 0) return std::nullopt;
    return blaming(file, [&] { return exported->read_string(record, kMaxJsonBytes); });
  }
  try {
    caffe2::serialize::PyTorchStreamReader archive(file.string());
    if (archive.hasRecord("archive_format")) throw FileError(file, "is a damaged torch.export archive");
    if (!archive.hasRecord("constants.pkl")) refuse_weights(file, "a checkpoint from torch.save, such as a state_dict");
    if (!archive.hasRecord(record) || archive.getRecordSize(record) == 0) return std::nullopt;
    if (archive.getRecordSize(record) > kMaxJsonBytes)
      throw FileError(file, text("has a card of more than ", kMaxJsonBytes, " bytes inside"));
    const auto [bytes, size] = archive.getRecord(record);
    return std::string(static_cast<const char*>(bytes.get()), size);
  } catch (const c10::Error&) {
    throw FileError(file,
                    "is cut short, damaged, or an archive of another kind than torch.export and TorchScript write");
  }
}

std::string hash_text(std::string_view bytes) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  std::ostringstream digits;
  for (const int byte : digest) digits << std::hex << std::setfill('0') << std::setw(2) << byte;
  return std::move(digits).str();
}

std::string hash_file(const std::filesystem::path& file) {
  std::ifstream in = open_file(file);
  std::string digests;
  std::string block(4 << 20, '\0');
  while (in.read(block.data(), std::ssize(block)).gcount() > 0)
    digests += hash_text(std::string_view(block).substr(0, in.gcount()));
  return hash_text(digests);
}

std::string brief(const std::exception& error) {
  const auto* torch_error = dynamic_cast<const c10::Error*>(&error);
  std::string cause = torch_error ? torch_error->what_without_backtrace() : error.what();
  // The interpreter puts the cause after its traceback, behind the name of a Python exception.
  if (cause.starts_with("The following operation failed")) {
    const auto mark = cause.find("<--- HERE") == cause.npos ? 0 : cause.rfind("<--- HERE");
    for (const std::string_view label : {"Error: ", "Exception: "}) {
      if (const auto at = cause.find(label, mark); at != cause.npos) {
        cause.erase(0, at + label.size());
        break;
      }
    }
  }
  cause.erase(0, cause.find_first_not_of("\n "));
  return cause.substr(0, std::min<std::size_t>(cause.find('\n'), 300));
}

}  // namespace flowcurve
