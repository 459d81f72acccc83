#pragma once

#include <exception>
#include <filesystem>
#include <optional>
#include <string>

// What can be learnt of a model's file without running it.
namespace flowcurve {

/// The card inside a torch.export or TorchScript file, if it has one. Any other kind of file is refused, and named.
std::optional<std::string> inspect_archive(const std::filesystem::path& file);

std::string hash_file(const std::filesystem::path& file);
std::string hash_text(std::string_view bytes);

/// The cause in one line, out of the page of code and stack that LibTorch puts in an error.
std::string brief(const std::exception& error);

}  // namespace flowcurve
