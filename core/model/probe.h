#pragma once

#include <string>
#include <vector>

#include "core/model/network.h"

namespace flowcurve {

/// Tries the network and sets its habits. Returns notes for the user, or throws InputError with why it cannot be used.
std::vector<std::string> probe(Network& network);

/// The shape of one decoded sample. Throws InputError if it cannot be shown as the card's view.
Shape probe_decoder(Network& network);

Gradients probe_gradients(const Network& network);

/// What `run` makes of three samples. Throws FileError unless it takes them and gives each the same in another batch.
at::Tensor probe_rows(const std::function<at::Tensor(const at::Tensor&)>& run, const at::Tensor& three,
                      const std::filesystem::path& file);

/// Fused if that route gives the plain one's result, and else Plain.
Route agreeing_route(const std::function<at::Tensor(Route)>& run, const at::Tensor& plain);

/// The relative error by which routes and batch sizes may differ. On a GPU, convolutions round to TensorFloat-32.
double get_rounding_tolerance(at::Device device);

/// Fixed standard normal values, which leave Torch's global generator alone.
at::Tensor probe_noise(std::int64_t count, const Shape& shape, at::Device device);

}  // namespace flowcurve
