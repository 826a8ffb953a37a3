#pragma once

#include <string>
#include <string_view>

// Users' text on its way out.
namespace tutti {

/// With spaces for its control characters, which a terminal would obey.
std::string printable(std::string text);

/// As one word of a command that someone may paste into a shell.
std::string shell_word(std::string_view text);

}  // namespace tutti
