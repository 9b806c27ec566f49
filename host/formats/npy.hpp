#pragma once
// NumPy's .npy format, versions 1.0 to 3.0.

#include <filesystem>
#include <iosfwd>

#include "host/formats/npy_header.hpp"

namespace catena {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Reads booleans, integers and floats of either byte order and either axis order, as float32.
/// Without `values` it checks the whole file's size but reads only the shape.
Tensor read_npy(const std::filesystem::path& path, bool values = true);
/// The same from the start of a stream that holds `bytes`. Errors name no file.
Tensor read_npy(std::istream& in, std::uint64_t bytes, bool values = true);
/// The two parts of that.
NpyHeader read_npy_header(std::istream& in);
Tensor read_npy_values(std::istream& in, const NpyHeader& header);

void write_npy(std::ostream& out, const Tensor& tensor);
/// The two parts of that, for an array that is written piece by piece.
void write_npy_header(std::ostream& out, const Dimensions& shape);
void write_npy_values(std::ostream& out, std::span<const float> values);

}  // namespace catena
