#pragma once

#include <string>

#include "models/units.hpp"

namespace tutti {

/// The bytes of a file or a pipe. Throws InputError where it cannot be read or holds more than `limit`.
std::string read_file(const std::string& path, Bytes limit);
/// Also refuses an empty file, and one that is UTF-16 or binary.
std::string read_text_file(const std::string& path, Bytes limit);

/// Replaces the file in one step, so that a failure leaves the old one whole.
void replace_file(const std::string& path, const std::string& text);

}  // namespace tutti
