#pragma once

#include <string>

#include "models/units.hpp"

namespace tutti {

/// The bytes of a file or a pipe. Throws InputError where it cannot be read or holds more than `limit`.
std::string read_file(const std::string& path, Bytes limit);
/// Without the differences that an editor does not show: lines end in LF, spaces are plain, and there is no byte-order
/// mark. Throws InputError about `path` for UTF-16 and binary data.
std::string plain_text(std::string text, const std::string& path);
/// The plain text of a file that is not empty.
std::string read_text_file(const std::string& path, Bytes limit);

/// Replaces the file in one step, so that a failure leaves the old one whole.
void replace_file(const std::string& path, const std::string& text);

}  // namespace tutti
