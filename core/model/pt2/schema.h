#pragma once

#include <ATen/core/ivalue.h>

#include "core/model/input_spec.h"
#include "core/model/pt2/archive.h"

// The values of torch.export's serialization schema, as LibTorch's types. A missing key or a value of another JSON
// type throws Document::exception, and any other fault InputError.
namespace flowcurve::pt2 {

/// Refuses a program of a schema version other than those of PyTorch 2.9 to 2.16.
void check_schema_version(const Document& program);

/// A tagged union, which is stored as an object with one member.
struct Variant {
  explicit Variant(const Document& object);

  std::string_view tag;
  const Document& value;
};

const std::string& to_string(const Document& value);
std::int64_t to_integer(const Document& value);
const Document::array_t& to_array(const Document& value);
at::ScalarType to_scalar_type(const Document& value);

/// The value of an argument that refers to nothing in the graph; nothing for any other.
std::optional<c10::IValue> to_constant(const Variant& argument);

/// From the metadata of an input tensor, and the program's ranges of symbolic sizes.
InputSpec to_input_spec(const std::string& name, const Document& metadata, const Document& range_constraints);

}  // namespace flowcurve::pt2
