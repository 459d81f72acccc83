#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/exchange/card.h"
#include "core/exchange/model_record.h"

namespace flowcurve {

class Network;

struct LoadOptions {
  std::string device = "auto";  ///< auto, cpu, cuda or cuda:N.
  std::filesystem::path card_file;
  std::optional<Card> card;  ///< Goes before every card in a file.
};

/// The file is a network, but no card was found for it.
struct MissingCard : FileError {
  using FileError::FileError;
};

/// A network with its card, probed and ready on a device. Any number of threads may use it at once.
class Model {
 public:
  /// Runs the file's code. Throws FileError with the cause if it is no model, or the card does not fit it.
  static std::shared_ptr<const Model> load(const std::filesystem::path& file, const LoadOptions& options = {});
  ~Model();

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  /// With what probing added, such as the batch size.
  [[nodiscard]] const Card& card() const { return card_; }
  [[nodiscard]] const Source& source() const { return source_; }
  /// Of the file's bytes.
  [[nodiscard]] const std::string& hash() const { return hash_; }
  [[nodiscard]] ModelRecord record() const { return make_model_record(card_, hash_); }
  /// The same for a schedule that is made at this guidance.
  [[nodiscard]] ModelRecord record(double guidance) const;
  /// Such as "CPU, 8 threads" or "NVIDIA H100".
  [[nodiscard]] std::string device_name() const;
  [[nodiscard]] bool on_gpu() const;
  [[nodiscard]] std::int64_t weight_count() const;
  /// The shape of a sample after `decode`; the card's where there is none.
  [[nodiscard]] const Shape& decoded_shape() const { return decoded_shape_; }
  /// Whether gradients pass through the network, which training needs.
  [[nodiscard]] bool trainable() const;
  /// What loading adapted to or noticed, as sentences for the user.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  /// For code that includes Torch.
  [[nodiscard]] const Network& network() const { return *network_; }

 private:
  Model();

  std::filesystem::path file_;
  Card card_;
  Source source_;
  std::string hash_;
  Shape decoded_shape_;
  std::vector<std::string> notes_;
  std::unique_ptr<Network> network_;
};

using ModelPtr = std::shared_ptr<const Model>;

}  // namespace flowcurve
